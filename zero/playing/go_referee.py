"""Scoring a game of Go: which stones are dead, who leads, and whether the game is settled or hopeless.

The referee uses the ownership that one of zero's own networks predicts, whoever is playing: a weak agent or a bot would
judge badly. That network has only convolutions, so it fits any board.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import ndimage

from zero.games.builtin.go import EMPTY, Go
from zero.games.game_node import GameNode
from zero.games.standards import go_score, is_go
from zero.networks.network import Network, evaluate
from zero.players import shipped
from zero.players.loading import build_network
from zero.recipes.encoded import EncodedGame, by_recipe
from zero.runtime.devices import in_full_precision
from zero.storage.archive import read_export

AGENT = "go9-reference-v2"
SURE = 0.5  # an ownership that is further from 0 than this counts as decided
LEAST_FILLED = 0.3  # the share of the board to fill before a game can be hopeless, so that a handicap is not


@dataclass(frozen=True, eq=False)
class AreaCount:
    """Area scoring as people do it: dead stones come off, and then stones and territory both count."""

    stones: np.ndarray  # [size, size], a picture
    dead: np.ndarray  # [size, size] bool
    komi: float

    @cached_property
    def area(self) -> np.ndarray:
        """[size, size]: 1 on Black's points, -1 on White's, and 0 on those that both reach."""
        alive = np.where(self.dead, EMPTY, self.stones)
        black, white = (ndimage.binary_propagation(alive == seat, mask=alive != 1 - seat) for seat in (0, 1))
        return black.astype(int) - white

    @property
    def lead(self) -> float:
        """Black's lead in points, after komi."""
        return float(self.area.sum() - self.komi)

    @property
    def score(self) -> str:
        return go_score(self.lead)

    @property
    def returns(self) -> np.ndarray:
        return np.sign([self.lead, -self.lead]) + 0.0


@dataclass(frozen=True, eq=False)
class Assessment:
    count: AreaCount  # with the stones that the referee takes for dead
    ownership: np.ndarray  # [size, size], from -1 where White is sure to hold a point to 1 where Black is

    @property
    def is_settled(self) -> bool:
        """Whether too few points are neutral or in doubt to change the winner."""
        doubtful = int((self.ownership * self.count.area < SURE).sum())
        return not doubtful or doubtful < min(abs(self.count.lead) / 2, len(self.ownership))

    @property
    def is_filled(self) -> bool:
        return bool((self.count.stones != EMPTY).mean() >= LEAST_FILLED)

    def is_hopeless(self, seat: int) -> bool:
        """Whether `seat` would lose even with every point that is in doubt."""
        side = 1 - 2 * seat
        at_best = np.where(side * self.ownership < -SURE, -1, 1).sum() - side * self.count.komi
        return bool(at_best < 0 and self.is_filled)


def assessment_of(node: GameNode) -> Assessment | None:
    """The referee's assessment of a position. None unless the game is Go and has a picture."""
    if (game := node.game).go_komi is None or not is_go(game) or game.hidden_information:
        return None
    if (stones := game.picture(node.state)) is None:
        return None
    return assess(stones, game.go_komi if node.komi is None else node.komi)


def counted_returns(node: GameNode) -> np.ndarray:
    """The returns of a finished game as people count them: in Go, with the dead stones removed."""
    assessment = assessment_of(node)
    return assessment.count.returns * node.game.return_unit if assessment else node.returns


def assess(stones: np.ndarray, komi: float) -> Assessment:
    """Assess a board, given as a `Game.picture`. The first call for each size compiles."""
    ownership = np.asarray(ownership_of(len(stones), stones.ravel().astype(np.int8))).reshape(stones.shape)
    dead = np.zeros(stones.shape, bool)
    for seat, chain in chains(stones):
        dead[chain] = (1 - 2 * seat) * ownership[chain].mean() < 0
    return Assessment(AreaCount(stones, dead, komi), ownership)


def chains(stones: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each chain's seat, and its points as [size, size] bool."""
    for seat in (0, 1):
        labels, count = ndimage.label(stones == seat)
        yield from ((seat, labels == number) for number in range(1, count + 1))


def ownership_of(size: int, stones: Array | np.ndarray) -> Array:
    with jax.ensure_compile_time_eval():  # what is cached must not be a tracer
        go, network = _referee(Go(f"go{size}", size))
    return _ownership(go, network, stones)


@cache
def _referee(go: Go) -> tuple[EncodedGame, Network]:
    contents, weights = read_export(shipped.files()[AGENT])
    manifest = contents.checkpoint
    network = build_network(go, manifest, manifest.recipe.network, weights, AGENT)
    return by_recipe(go, manifest.recipe), jax.device_put(network)


@partial(jax.jit, static_argnums=0)
@in_full_precision
def _ownership(go: EncodedGame, network: Network, stones: Array) -> Array:
    """The predicted ownership of each point for Black, as the mean over both sides to move."""
    owners = evaluate(go, network, jax.vmap(go.set_up, (None, 0))(stones, jnp.arange(2))).owners
    assert owners is not None
    black, white = jnp.tanh(owners / 2)
    return (black - white) / 2
