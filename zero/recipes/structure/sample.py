"""The seeded random games in which a game's structure is looked for."""

from typing import NamedTuple

import numpy as np

from zero.games.batch import GameBatch, observe_states
from zero.games.game import Game

GAMES = 128
_MOST_PLIES, _MOST_BYTES = 300, 200e6
_EXPLORING_SHARE = 0.3  # of the moves, for which the legal move that has been played least is chosen


class Sample(NamedTuple):
    """Every array starts with [plies, games], and describes a position and the move that was made in it."""

    seen: np.ndarray  # [..., cells, planes]
    legal: np.ndarray  # [..., moves]
    seat: np.ndarray
    live: np.ndarray  # the game was not over. Where it was, the other arrays mean nothing.
    move: np.ndarray
    rewards: np.ndarray  # [..., seats]
    ends: np.ndarray  # the move ended the game

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The plies and the games of all moves after which the position was seen too."""
        plies, games = np.nonzero(self.live[1:])
        return plies, games


def observe_cells(batch: GameBatch) -> np.ndarray:
    """[games, cells, planes]"""
    return observe_states(batch.game, batch.states).reshape(len(batch.moves), batch.game.cells, -1)


def play_sample(game: Game) -> Sample:
    batch, rng, spec = GameBatch(game, GAMES), np.random.default_rng(0), game.observation_spec
    played, plies = np.zeros((game.seats, game.num_moves), np.float32), []
    for _ in range(min(_MOST_PLIES, int(_MOST_BYTES / GAMES / (spec.size * spec.dtype.itemsize + game.num_moves)) + 2)):
        legal, seat = batch.states.legal.copy(), batch.states.seat.clip(0, game.seats - 1)
        if not len(rows := np.flatnonzero(live := ~batch.states.done & legal.any(axis=1))):
            break
        explores = rng.random((GAMES, 1)) < _EXPLORING_SHARE
        preference = rng.random(legal.shape, np.float32) - explores * played[seat]
        moves, seen = np.where(legal, preference, -np.inf).argmax(axis=1), observe_cells(batch)
        np.add.at(played, (seat[rows], moves[rows]), 1)
        batch.play(rows, moves[rows])
        plies.append((seen, legal, seat, live, moves, batch.states.rewards.copy(), live & batch.states.done))
    return Sample(*map(np.stack, zip(*plies, strict=True)))
