"""The agents of `--opponent` within a learner's step. Their weights are part of its state."""

from collections.abc import Sequence
from functools import partial

import jax

from zero.agents.architectures import make_network
from zero.agents.networks import Network
from zero.agents.players import choose_by_network
from zero.arena.anchors import anchor_rule
from zero.errors import UsageError
from zero.games.game import Game
from zero.manifest import Opponent
from zero.trainer.selfplay import Rival


def untrained(game: Game, against: Sequence[Opponent]) -> tuple[Network | None, ...]:
    return tuple(make_network(game, each.network, jax.random.key(0)) if each.network else None for each in against)


def most_devices(game: Game, opponents: int, parallel_games: int, hosts: int) -> int:
    """Each must have slots enough to meet every opponent from every seat."""
    each = max(1, opponents * game.seats)
    if opponents and parallel_games < each * hosts:
        raise UsageError(f"To meet each opponent from each seat, parallel_games must be at least {each * hosts}.")
    return parallel_games // each


def seat_rivals(
    game: Game, against: Sequence[Opponent], networks: Sequence[Network | None], slots: int, share: float, sims: int
) -> list[Rival]:
    """They divide that share of one device's slots evenly."""
    found, total = [], max(round(share * slots), len(against) * game.seats)
    for number, (each, network) in enumerate(zip(against, networks, strict=True)):
        if network is None:
            rule, playouts = anchor_rule(each.agent)
            choose = partial(rule, game, playouts)
        else:
            choose = partial(choose_by_network, game, network, sims=sims * each.searches)
        found.append(Rival(choose, (total + number) // len(against)))
    return found
