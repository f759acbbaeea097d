"""Returns as distributions over fixed points, which a network learns at one pace whatever their size."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.game import Game

_SLOPE = 0.001  # keeps the transform's inverse from growing without bound


def compress(x: Array) -> Array:
    """The transform of "Observe and Look Further" (Pohlen et al., 2018): sign(x) (sqrt(|x| + 1) - 1) + 0.001 x."""
    return x / (jnp.sqrt(jnp.abs(x) + 1) + 1) + _SLOPE * x


def expand(y: Array) -> Array:
    """The inverse of `compress`. The textbook form subtracts nearly equal numbers, which float32 cannot bear."""
    b = 1 + 2 * _SLOPE
    root = 2 * y / (b + jnp.sqrt(b * b + 4 * _SLOPE * jnp.abs(y)))  # sign(x) (sqrt(|x| + 1) - 1)
    return root * (jnp.abs(root) + 2)


@dataclass(frozen=True)
class Support:
    """`points` evenly spaced compressed values, from -`reach` to `reach`."""

    reach: float
    points: int

    @staticmethod
    def of(game: Game) -> "Support":
        """The support for a game. With no known bound, it is the whole numbers up to 50, or returns up to 2,360."""
        if math.isinf(bound := game.max_return):
            return Support(50, 101)
        return Support(math.sqrt(bound + 1) - 1 + _SLOPE * bound, 21)

    def encode(self, returns: Array) -> Array:
        """[..., points]: the two-hot encoding of each return. Returns beyond the support are clipped."""
        place = (jnp.clip(compress(returns) / self.reach, -1, 1) + 1) * (self.points - 1) / 2
        points = jax.lax.broadcast(jnp.arange(self.points, dtype=place.dtype), place.shape)
        return jnp.maximum(0, 1 - jnp.abs(points - place[..., None]))

    def decode(self, shares: Array) -> Array:
        return expand(shares @ jnp.linspace(-self.reach, self.reach, self.points))
