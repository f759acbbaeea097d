"""Playing many games at once, between any players."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zero.games.batch import GameBatch, take
from zero.games.game import Game
from zero.players.player import RESIGN, Player
from zero.registry.records import RESIGNATION


class ScheduledGame(NamedTuple):
    players: tuple[int, ...]  # by seat
    opening: tuple[int, ...]
    seed: int = 0  # of the rolls, in a game of chance


class Finished(NamedTuple):
    scheduled_game: int  # an index into the scheduled games
    moves: list[int]  # after the opening
    returns: tuple[float, ...]
    ending: str


def seatings(pairing: tuple[int, ...], seats: int) -> list[tuple[int, ...]]:
    """The games of one sample. Each of two players sits alone in every seat in turn, with the other in all the rest."""
    if seats == 1:
        return [(player,) for player in pairing]
    sides = [pairing] if seats == 2 else [pairing, pairing[::-1]]
    return [
        tuple(one if seat == own else other for seat in range(seats)) for one, other in sides for own in range(seats)
    ]


def play_games(
    game: Game,
    players: Mapping[int, Player],
    scheduled: Sequence[ScheduledGame],
    rng: np.random.Generator,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[list[Finished]]:
    """Yields games as they end.

    Each turn goes to the player who has waited longest. By then its games from every pairing have come back to it,
    so it moves in all of them at once.
    """
    batch = GameBatch(game, len(scheduled), [scheduled_game.seed for scheduled_game in scheduled])
    batch.replay([scheduled_game.opening for scheduled_game in scheduled])
    seated = np.array([scheduled_game.players for scheduled_game in scheduled])
    live = np.arange(len(scheduled))
    since = np.zeros(len(scheduled))  # when each game began to wait
    while len(live) and not stop():
        movers = seated[live, batch.states.seat[live]]
        mover = movers[since[live].argmin()]
        rows, player = live[movers == mover], players[mover]
        since[rows] = since.max() + 1
        if len(rows) > player.batch_size:  # leave the remainder for the next full batch
            rows = rows[np.argsort(batch.states.ply[rows], kind="stable")][: len(rows) - len(rows) % player.batch_size]
        moves = player.act(game, take(batch.states, rows), [batch.history(row) for row in rows], rng).move
        if (plays := moves != RESIGN).any():
            batch.play(rows[plays], moves[plays])
        if ended := rows[~plays | batch.states.done[rows]].tolist():
            live = np.setdiff1d(live, ended)
            yield [_finished(batch, row, scheduled[row]) for row in ended]


def _finished(batch: GameBatch, row: int, scheduled_game: ScheduledGame) -> Finished:
    state, moves = take(batch.states, row), batch.moves[row][len(scheduled_game.opening) :]
    if state.done:
        return Finished(row, moves, tuple(batch.returns[row].tolist()), batch.game.ending(state))
    returns = tuple(batch.game.return_unit * (-1 if seat == state.seat else 1) for seat in range(batch.game.seats))
    return Finished(row, moves, returns, RESIGNATION)
