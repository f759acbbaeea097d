"""The seeded random games in which a game's structure is looked for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zero.games.batch import GameBatch, observe_states
from zero.games.game import Game
from zero.recipes.structure.tables import Layout

GAMES = 128
_FLAT = Layout(1, 1)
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
    layout: Layout  # by which `seen` was read

    @property
    def shape(self) -> tuple[int, int]:
        return self.layout.rows, self.layout.columns

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The plies and the games of all moves after which the position was seen too."""
        plies, games = np.nonzero(self.live[1:])
        return plies, games

    def laid_out(self, layout: Layout) -> "Sample":
        """For a sample as it was played, whose observations are still flat."""
        return self._replace(seen=_as_boards(layout, self.seen[:, :, 0]), layout=layout)


def observe_cells(batch: GameBatch, layout: Layout) -> np.ndarray:
    """[games, cells, planes]"""
    return _as_boards(layout, observe_states(batch.game, batch.states).reshape(len(batch.moves), -1))


def _as_boards(layout: Layout, flat: np.ndarray) -> np.ndarray:
    return np.moveaxis(layout.board(np.moveaxis(flat, -1, 0)), (0, 1), (-2, -1))


def games_after(game: Game, opening: Sequence[int]) -> GameBatch:
    (batch := GameBatch(game, GAMES)).replay([opening] * GAMES)
    return batch


def play_sample(game: Game, opening: Sequence[int] = ()) -> Sample:
    batch, rng, spec = games_after(game, opening), np.random.default_rng(0), game.observation_spec
    played, plies = np.zeros((game.seats, game.num_moves), np.float32), []
    for _ in range(min(_MOST_PLIES, int(_MOST_BYTES / GAMES / (spec.size * spec.dtype.itemsize + game.num_moves)) + 2)):
        legal, seat = batch.states.legal.copy(), batch.states.seat.clip(0, game.seats - 1)
        if not len(rows := np.flatnonzero(live := ~batch.states.done & legal.any(axis=1))):
            break
        explores = rng.random((GAMES, 1)) < _EXPLORING_SHARE
        preference = rng.random(legal.shape, np.float32) - explores * played[seat]
        moves, seen = np.where(legal, preference, -np.inf).argmax(axis=1), observe_cells(batch, _FLAT)
        np.add.at(played, (seat[rows], moves[rows]), 1)
        batch.play(rows, moves[rows])
        plies.append((seen, legal, seat, live, moves, batch.states.rewards.copy(), live & batch.states.done))
    return Sample._make([*map(np.stack, zip(*plies, strict=True)), _FLAT])
