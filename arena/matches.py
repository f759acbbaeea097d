"""Playing many games at once, between any players."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zero.agents.players import Player
from zero.agents.tables import Tables, take
from zero.games.game import Game


class Fixture(NamedTuple):
    players: tuple[int, ...]  # by seat
    opening: tuple[int, ...]


class Finished(NamedTuple):
    fixture: int  # its place in the list
    moves: list[int]  # after the opening
    returns: tuple[float, ...]
    ending: str


def play_games(
    game: Game,
    players: Mapping[int, Player],
    fixtures: Sequence[Fixture],
    rng: np.random.Generator,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[list[Finished]]:
    """Yields games as they end.

    Each turn goes to the player with the most games waiting, whoever the opponents are. Games then fall into step,
    and batches stay full across pairings.
    """
    tables = Tables(game, len(fixtures), rng)
    tables.replay([fixture.opening for fixture in fixtures])
    seated = np.array([fixture.players for fixture in fixtures])
    live = np.arange(len(fixtures))
    while len(live) and not stop():
        movers = seated[live, tables.states.seat[live]]
        mover = int(np.bincount(movers).argmax())
        rows, player = live[movers == mover], players[mover]
        if len(rows) > player.batch_size:  # the rest can wait for company
            rows = rows[np.argsort(tables.states.ply[rows], kind="stable")][: len(rows) - len(rows) % player.batch_size]
        tables.play(rows, player.act(game, take(tables.states, rows), [tables.moves[row] for row in rows], rng).move)
        ended = rows[tables.states.done[rows]].tolist()
        live = np.setdiff1d(live, ended)
        if ended:
            yield [
                Finished(
                    row,
                    tables.moves[row][len(fixtures[row].opening) :],
                    tuple(tables.returns[row].tolist()),
                    game.ending(take(tables.states, row)),
                )
                for row in ended
            ]
