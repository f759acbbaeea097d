"""The agents of `--opponent` within a learner's step. Their weights are part of its state."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import jax
from jax import Array

from zero.errors import UsageError
from zero.games.game import Game, State
from zero.networks.architectures import make_network
from zero.networks.network import Network
from zero.players.anchors import anchor_policy
from zero.players.network import choose_by_network
from zero.players.parse import parse_anchor
from zero.players.player import Choice
from zero.recipes.encoded import EncodedGame, by_recipe
from zero.storage.manifest import Opponent
from zero.trainer.selfplay import OpponentPolicy, explore

# A run stores an opponent's search only in its name.
_REMARKS = (r"\b(\d+) sims\)", r"\((\d+)% random")  # in an opponent's name, as in `rung:3 (25% random, 0 sims)`


def untrained(game: EncodedGame, against: Sequence[Opponent]) -> tuple[Network | None, ...]:
    recipes = (each.recipe_for(game.name) for each in against)
    key = jax.random.key(0)
    return tuple(make_network(by_recipe(game.game, each), each.network, key) if each else None for each in recipes)


def most_devices(game: Game, opponents: int, parallel_games: int, hosts: int) -> int:
    """Each must have slots enough to meet every opponent from every seat."""
    each = max(1, opponents * game.seats)
    if opponents and parallel_games < each * hosts:
        raise UsageError(f"To meet each opponent from each seat, parallel_games must be at least {each * hosts}.")
    return parallel_games // each


def seat_opponents(
    game: EncodedGame,
    against: Sequence[Opponent],
    networks: Sequence[Network | None],
    slots: int,
    share: float,
    sims: int,
) -> list[OpponentPolicy]:
    """They divide that share of one device's slots evenly. `sims` is for those that have no budget of their own."""
    policies, total = [], max(round(share * slots), len(against) * game.seats)
    for number, (each, network) in enumerate(zip(against, networks, strict=True)):
        if network is None or (recipe := each.recipe_for(game.name)) is None:
            policy, playouts = anchor_policy(parse_anchor(each.agent))
            choose = partial(policy, game.game, playouts)
        else:
            own, epsilon = (int(n[1]) if (n := re.search(word, each.agent)) else None for word in _REMARKS)
            budget = (sims if own is None else own) * each.searches
            choose = partial(choose_by_network, by_recipe(game.game, recipe), network, sims=budget)
            if epsilon:
                choose = partial(_epsilon_greedy, choose, epsilon / 100)
        policies.append(OpponentPolicy(choose, (total + number) // len(against)))
    return policies


def _epsilon_greedy(choose: Callable[[State, Array], Choice], epsilon: float, states: State, key: Array) -> Choice:
    own_key, coin_key, move_key = jax.random.split(key, 3)
    choice = choose(states, own_key)
    return choice._replace(move=explore(choice.move, epsilon, states.legal, coin_key, move_key))
