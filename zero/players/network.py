"""Players that use a network, with search or without."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.game import State
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Network, evaluate
from zero.players.compiled import CompiledPlayer
from zero.players.player import Choice, Player
from zero.recipes.encoded import EncodedGame
from zero.registry.records import RATED_SIMS
from zero.runtime.devices import Devices
from zero.search.gumbel import PolicyOutput, mask_logits, search, tree_bytes
from zero.search.halving import Halving, sequential_halving
from zero.search.muzero import search_in_model


def network_player(game: EncodedGame, devices: Devices, network: Network, sims: int) -> Player:
    """Agents with one recipe share one compiled search at all budgets up to the usual one, as a ladder's rungs do."""
    halving = sequential_halving(sims, room=RATED_SIMS) if sims else None
    return CompiledPlayer(devices, _choose, (network, halving), game.samples, tree_bytes(game, sims), game)


def _choose(game: EncodedGame, parameters: tuple[Network, Halving | None], states: State, key: Array) -> Choice:
    network, halving = parameters
    return choose_by_network(game, network, states, key, halving or 0)


def choose_by_network(game: EncodedGame, network: Network, states: State, key: Array, sims: int | Halving) -> Choice:
    """With 0 simulations, the policy's most probable legal move, or one that is drawn from it."""
    if sims and isinstance(network, MuZeroNetwork):
        output = search_in_model(game, network, states, key, sims)
    elif sims:
        output = search(game, partial(evaluate, game, network), states, key, sims)
    else:
        logits, values, *_ = evaluate(game, network, states)
        policy = jax.nn.softmax(logits := mask_logits(logits, states.legal))
        move = jax.random.categorical(key, logits) if game.samples else jnp.argmax(policy, axis=1)
        output = PolicyOutput(move, policy, values, None)
    return Choice(output.move, output.values[:, 0], output.policy, output.tree)
