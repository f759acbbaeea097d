"""Making the network that a recipe names."""

from typing import Any

import jax
import numpy as np
from jax import Array

from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Network
from zero.networks.own import OwnNetwork
from zero.runtime import usercode
from zero.runtime.plugins import classes_by_kind
from zero.storage.recipe import NetworkSpec


def architecture(kind: str) -> Any:
    """The class of a built-in network."""
    known = classes_by_kind("zero.networks", Network)
    if kind not in known:
        raise UsageError(f"network cannot be {kind!r}. {suggest(kind, known)} Your own is my_net.py:MyNet.")
    return known[kind]


def can_grow(kind: str) -> bool:
    return not usercode.split(kind) and architecture(kind).can_grow


def make_network(game: Game, spec: NetworkSpec, key: Array) -> Network:
    """For a user's class, `spec.kind` must be a reference that may be run: see `usercode`."""
    if spec.model and spec.kind not in ("dense", "conv"):
        raise UsageError(f"A learned model's network is dense or conv, not {spec.kind!r}.")
    if usercode.split(spec.kind):
        return OwnNetwork(spec.kind, game, spec.blocks, spec.channels, key)
    if problem := (kind := architecture(spec.kind)).why_unsuitable(game):
        raise UsageError(f"network = {spec.kind} is {problem}")
    if spec.model:
        return MuZeroNetwork(game, spec.blocks, spec.channels, key, kind.convolves)
    return kind(game, spec.blocks, spec.channels, key)


def toward_untrained(game: Game, spec: NetworkSpec, network: Network, share: float) -> Network:
    """Interpolates between `network` and random weights. The result plays much as an earlier checkpoint would."""
    untrained = jax.jit(make_network, static_argnums=(0, 1))(game, spec, jax.random.key(2**31 - 1))
    return jax.tree.map(lambda a, b: (1 - share) * np.asarray(a) + share * np.asarray(b), network, untrained)
