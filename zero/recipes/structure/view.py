"""The mover's view: how to turn the board and exchange the pieces so that seat 1's game looks like seat 0's.

A view only rearranges what the network sees, and the network still sees whose turn it is. So a poor one loses nothing.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from zero.games.batch import GameBatch
from zero.games.game import Game, Symmetries
from zero.games.grid import reflections
from zero.recipes.structure.pieces import Pieces
from zero.recipes.structure.sample import Sample
from zero.storage.structure import Groups

_EXCHANGED_GAMES = 24
_CLEAR_LEAD = 0.2  # in the share of those games, over leaving the board as it is


def find_view(
    game: Game, sample: Sample, pieces: Pieces, targets: np.ndarray, symmetries: Symmetries, groups: Groups | None
) -> tuple[np.ndarray, np.ndarray]:
    """The tables of cells and of features."""
    orders = reflections(*sample.shape)
    if groups and len(groups.neighbours) == 6:  # a mirror of the rows or of the columns would give other neighbours
        orders = np.delete(orders, (1, 2), axis=0)
    orders = orders[[(symmetries.cells[:, each] == each[symmetries.cells]).all() for each in orders]]  # they commute
    marks, (own, other) = pieces.marks(sample.seen), (np.flatnonzero(each > 0) for each in pieces.owners)
    # [cells, own features]: where each seat's pieces usually are
    usual = [marks[sample.live & (sample.seat == n)][..., each].mean(axis=0) for n, each in enumerate((own, other))]
    if marks[0, 0][:, pieces.owners[0] != 0].any():
        cells = orders[np.argmin([np.abs(usual[0].sum(1) - usual[1].sum(1)[each]).sum() for each in orders])]
    else:
        shares = np.array([_exchanged_results(game, sample, targets, each) for each in orders])
        cells = orders[np.argmax(shares - _CLEAR_LEAD * (np.arange(len(orders)) > 0))]

    features = np.arange(marks.shape[-1])
    if not np.intersect1d(own, other).size:  # each seat's pieces have planes of their own
        first, second = linear_sum_assignment(np.abs(usual[0][:, :, None] - usual[1][cells, None]).sum(axis=0))
        features[own[first]], features[other[second]] = other[second], own[first]
    return cells, features


def _exchanged_results(game: Game, sample: Sample, targets: np.ndarray, cells: np.ndarray) -> float:
    """On an empty board only the results tell the seats apart, as in Hex. So games that seat 1 ended are played again,
    with each seat making the other's moves on the turned board. This is the share whose result is exchanged too."""
    move_at = {cell: move for move, cell in enumerate(targets[0].tolist())}
    lines, results = list[list[int]](), list[np.ndarray]()
    for ply, row in zip(*np.nonzero(sample.ends & (sample.seat == 1)), strict=True):
        played = targets[1, sample.move[: ply + 1, row]]
        if ply % 2 and played.min() >= 0 and len(lines) < _EXCHANGED_GAMES:
            lines.append([move_at.get(cell, 0) for cell in cells[played].reshape(-1, 2)[:, ::-1].ravel().tolist()])
            results.append(sample.rewards[ply, row, ::-1])
    if not lines:
        return 0
    (batch := GameBatch(game, len(lines))).replay(lines)
    return float((batch.states.done & np.isclose(batch.returns, results).all(axis=1)).mean())
