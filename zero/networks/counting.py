"""How large a network is, without making one."""

from functools import cache, partial
from typing import Any

import jax

from zero.games.game import Game
from zero.networks.architectures import make_network
from zero.networks.network import Network, predict
from zero.storage.manifest import NetworkSpec


def weight_shapes(game: Game, spec: NetworkSpec) -> Network:
    return jax.eval_shape(lambda: make_network(game, spec, jax.random.key(0)))


@cache
def count_weights(game: Game, spec: NetworkSpec) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(weight_shapes(game, spec)))


@cache
def count_flops(game: Game, spec: NetworkSpec) -> float:
    """The FLOPs of one evaluation. Only the CPU's compiler is sure to count them."""
    one = jax.ShapeDtypeStruct((1, *game.observation_spec.shape), game.observation_spec.dtype)
    with jax.default_device(jax.local_devices(backend="cpu")[0]):
        costs: Any = jax.jit(partial(predict, game)).lower(weight_shapes(game, spec), one).cost_analysis()
    return costs["flops"]
