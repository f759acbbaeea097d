"""Which cells are neighbours, in a game whose rules depend on groups of neighbouring pieces.

Two such rules are looked for: a game ends when a group joins some edges, as in Hex; and a group cannot stay without an
empty neighbour, as in Go. The neighbours are those under which the sampled games keep to the rule.
"""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import ndimage

from zero.games.grid import SIDES
from zero.recipes.structure.sample import Sample
from zero.recipes.structure.tables import MOST_GROUP_CELLS, Steps, packed
from zero.storage.structure import Groups

_RISING, _FALLING = ((1, 1), (-1, -1)), ((1, -1), (-1, 1))
NEIGHBOURHOODS = (SIDES, SIDES + _FALLING, SIDES + _RISING, SIDES + _RISING + _FALLING)
_MOST_CELLS = 400_000  # of all the positions that are looked at
_FEWEST_CASES, _FEWEST_ATARIS = 12, 500
_RELIABLE = 0.95


def find_groups(sample: Sample, holders: np.ndarray, origins: np.ndarray, targets: np.ndarray) -> Groups | None:
    """`holders` are those of `Pieces`."""
    if (cells := holders.shape[-1]) > MOST_GROUP_CELLS:
        return None
    chance = _MOST_CELLS / cells / sample.live.sum()
    chosen = sample.live & (sample.ends | (np.random.default_rng(0).random(sample.live.shape) < chance))
    boards, seats, ends = holders[chosen], sample.seat[chosen], sample.ends[chosen]
    on_board = (holders[sample.live] != 0).any(axis=0)
    left, arrived = (each[seats, sample.move[chosen], None] == np.arange(cells) for each in (origins, targets))
    after = ((boards > 0) & ~left | arrived).reshape(-1, *sample.shape)
    for steps in NEIGHBOURHOODS:
        edges = _edges(on_board.reshape(sample.shape), steps)
        labels = _labelled(after, steps).reshape(boards.shape)
        moved = (labels == (labels * arrived).max(axis=1, keepdims=True)) & (labels > 0)
        touches = (moved[:, None] & edges[None]).any(axis=2)
        goals = [edges[_goal(touches[seats == seat], ends[seats == seat])] for seat in (0, 1)]
        has_goals = len(goals[0]) == len(goals[1]) > 0
        need_liberties = _need_liberties(boards.reshape(after.shape), on_board.reshape(sample.shape), steps)
        if has_goals or need_liberties:
            return Groups(steps, packed(on_board), packed(goals if has_goals else []), need_liberties)
    return None


def _edges(on_board: np.ndarray, steps: Steps) -> np.ndarray:
    """[edges, cells]: the outermost lines of the board. One of hexagons has a third direction."""
    row, column = np.indices(on_board.shape)
    lines: list[Any] = [row, column, row - column * steps[-1][0] * steps[-1][1]][: 3 if len(steps) == 6 else 2]
    edges = np.array([on_board & (line == end(line[on_board])) for line in lines for end in (np.min, np.max)])
    return edges[edges.sum(axis=(1, 2)) > 2].reshape(-1, on_board.size)


def _goal(touches: np.ndarray, ends: np.ndarray) -> list[int]:
    """The two or three edges that the moved piece's group touches at the end of most games, and never before."""
    for count in (2, 3):
        for edges in map(list, combinations(range(touches.shape[1]), count)):
            joined = touches[:, edges].all(axis=1)
            if (joined & ends).sum() >= max(_FEWEST_CASES, ends.sum() / 2, _RELIABLE * joined.sum()):
                return edges
    return []


def _need_liberties(boards: np.ndarray, on_board: np.ndarray, steps: Steps) -> bool:
    """Whether no group is without them, though so many are in atari, with only one, that it cannot be by chance."""
    empty, counts = np.argwhere((boards == 0) & on_board[None]), []
    for side in (1, -1):
        labels = np.pad(_labelled(boards == side, steps), ((0, 0), (1, 1), (1, 1)))
        beside = np.sort([labels[*np.add(empty, (0, 1 + up, 1 + right)).T] for up, right in steps], axis=0)
        once_each = beside[np.diff(beside, axis=0, prepend=0) > 0]
        counts.append(np.bincount(once_each, minlength=labels.max() + 1)[1:])
    liberties = np.concatenate(counts)
    return bool(liberties.all() and (liberties == 1).sum() >= _FEWEST_ATARIS)


def _labelled(pieces: np.ndarray, steps: Steps) -> np.ndarray:
    """A number from 1 for each group of [positions, rows, columns]."""
    return ndimage.label(pieces, _neighbourhood(steps))[0]


def _neighbourhood(steps: Steps) -> np.ndarray:
    (mask := np.zeros((3, 3, 3), bool))[1, *np.transpose([(0, 0), *steps]) + 1] = True
    return mask
