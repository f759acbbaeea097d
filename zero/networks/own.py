"""A user's own Equinox module, as a Network."""

import inspect
from functools import cache
from typing import Any, final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from zero.errors import BrokenCode
from zero.games.game import Game
from zero.networks.network import Network, Prediction
from zero.runtime import usercode
from zero.storage.array_names import named_leaves

Arguments = tuple[type, Game, int, int]  # the class, the game, blocks and channels


@final
class OwnNetwork(Network):
    """Holds only the user's module's arrays. The rest, such as activation functions, is made once for the same
    arguments, so that all such networks have the same pytree structure."""

    arrays: dict[str, Array]
    arguments: Arguments = eqx.field(static=True)

    def __init__(self, reference: str, game: Game, blocks: int, channels: int, key: Array) -> None:
        self.arguments = (usercode.load_class(reference), game, blocks, channels)
        _skeleton(self.arguments)
        arrays = named_leaves(eqx.filter(_create(self.arguments, key), eqx.is_array))
        self.arrays = {name: jnp.asarray(array, jnp.float32) for name, array in arrays.items()}

    def __call__(self, observation: Array) -> Prediction:
        shapes, rest = _skeleton(self.arguments)
        arrays = jax.tree.unflatten(jax.tree.structure(shapes), [self.arrays[name] for name in named_leaves(shapes)])
        return Prediction(*eqx.combine(arrays, rest)(observation)[:2])


def _create(arguments: Arguments, key: Array) -> Any:
    kind, game, blocks, channels = arguments
    offered = {"game": game, "blocks": blocks, "channels": channels, "key": key}
    wanted = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
    return kind(**{name: value for name, value in offered.items() if name in wanted})


@cache
def _skeleton(arguments: Arguments) -> tuple[Any, Any]:
    """The shapes of the module's arrays, and all else that it holds. Raises BrokenCode unless it fits the game."""
    kind, game, *_ = arguments
    name, seen = kind.__name__, jax.ShapeDtypeStruct(game.observation_spec.shape, jnp.float32)
    if not issubclass(kind, eqx.Module):
        raise BrokenCode(f"{name} is no equinox.Module, so it cannot be a network.")
    with usercode.blamed(usercode.file_of(kind), f"Creating {name}"):
        module = eqx.filter_eval_shape(lambda: _create(arguments, jax.random.key(0)))
    shapes, rest = eqx.partition(module, lambda leaf: isinstance(leaf, jax.ShapeDtypeStruct))
    weights = named_leaves(shapes)
    odd = [path for path, each in weights.items() if not (jnp.issubdtype(each.dtype, jnp.floating) and each.size)]
    if odd or not weights:
        found = f"{name}.{odd[0]} is empty or does not hold floats" if odd else f"{name} holds no arrays"
        raise BrokenCode(f"{found}. A network's arrays are its weights, and all of them are trained.")

    with usercode.blamed(usercode.file_of(kind), f"Calling {name} on an observation of shape {seen.shape}"):
        result = eqx.filter_eval_shape(lambda module, observation: module(observation), module, seen)
    if not isinstance(result, tuple) or len(result) < 2:
        raise BrokenCode(f"{name} must return a pair, (move logits, values), not {result!r:.80}.")
    heads = (("policy", game.num_moves, "a logit for each move"), ("value", game.seats, "a value for each seat"))
    for output, (head, size, meaning) in zip(result, heads, strict=False):
        if (shape := getattr(output, "shape", None)) != (size,):
            raise BrokenCode(f"{name}: the {head} head returns shape {shape}, expected {(size,)}: {meaning}.")
    return shapes, rest
