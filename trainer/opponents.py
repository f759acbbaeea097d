"""The agents of `--opponent` within a learner's step. Their weights are part of its state."""

from collections.abc import Sequence
from functools import partial

import jax

from zero.errors import UsageError
from zero.games.game import Game
from zero.networks.architectures import make_network
from zero.networks.network import Network
from zero.players.anchors import anchor_policy
from zero.players.network import choose_by_network
from zero.players.parse import parse_anchor, split_budget
from zero.storage.manifest import Opponent
from zero.trainer.selfplay import OpponentPolicy


def untrained(game: Game, against: Sequence[Opponent]) -> tuple[Network | None, ...]:
    return tuple(make_network(game, each.network, jax.random.key(0)) if each.network else None for each in against)


def most_devices(game: Game, opponents: int, parallel_games: int, hosts: int) -> int:
    """Each must have slots enough to meet every opponent from every seat."""
    each = max(1, opponents * game.seats)
    if opponents and parallel_games < each * hosts:
        raise UsageError(f"To meet each opponent from each seat, parallel_games must be at least {each * hosts}.")
    return parallel_games // each


def seat_opponents(
    game: Game, against: Sequence[Opponent], networks: Sequence[Network | None], slots: int, share: float, sims: int
) -> list[OpponentPolicy]:
    """They divide that share of one device's slots evenly. `sims` is for those that have no budget of their own."""
    policies, total = [], max(round(share * slots), len(against) * game.seats)
    for number, (each, network) in enumerate(zip(against, networks, strict=True)):
        if network is None:
            policy, playouts = anchor_policy(parse_anchor(each.agent))
            choose = partial(policy, game, playouts)
        else:
            _, own = split_budget(each.agent)
            choose = partial(choose_by_network, game, network, sims=(sims if own is None else own) * each.searches)
        policies.append(OpponentPolicy(choose, (total + number) // len(against)))
    return policies
