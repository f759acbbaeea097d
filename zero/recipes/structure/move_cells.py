"""Which cells each move concerns: its origin, which a piece leaves, and its target, where one arrives."""

from typing import Literal

import numpy as np

from zero.recipes.structure.sample import Sample
from zero.storage.structure import NEVER_LEGAL, NO_CELL

_AXES: tuple[Literal[0, 1], ...] = (0, 1)
_RELIABLE = 0.9  # the share of a move's occurrences in which its cell must change


def find_move_cells(
    sample: Sample, holders: np.ndarray, turn_cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Literal[0, 1] | None]:
    """The origins and the targets, each [2, moves], and the `drop_axis`. `holders` are those of `Pieces`."""
    plies, games = sample.steps()
    seats, before, after = sample.seat[plies, games], holders[plies, games], holders[plies + 1, games]
    after = np.where((seats != sample.seat[plies + 1, games])[:, None], -after[:, turn_cells], after)
    which, shape = (seats, sample.move[plies, games]), (2, sample.legal.shape[-1])
    np.add.at(counts := np.zeros(shape), which, 1)

    def totals(changed: np.ndarray) -> np.ndarray:
        np.add.at(by_move := np.zeros((*shape, changed.shape[1]), np.float32), which, changed)
        return by_move

    def usual_cell(by_move: np.ndarray) -> np.ndarray:
        return np.where(by_move.max(axis=2) > _RELIABLE * counts, by_move.argmax(axis=2), NO_CELL)

    origins = usual_cell(totals((before > 0) & (after <= 0)))
    # A move may also turn over the opponent's pieces, so an empty cell counts a little more.
    arrivals = totals(((before <= 0) & (after > 0)) * np.where(before == 0, 1.01, 1))
    targets, drop_axis = usual_cell(arrivals), None
    pieces_move = (origins >= 0).sum() > (targets >= 0).sum() / 2
    if pieces_move:
        targets = np.where((origins >= 0) & (targets < 0), _nearest_on_a_ray(origins, arrivals, sample.shape), targets)
    for axis in _AXES:
        line = usual_cell(arrivals.reshape(*shape, *sample.shape).sum(axis=2 + axis))
        if not pieces_move and (line >= 0).sum() > 2 * (targets >= 0).sum():
            targets, drop_axis = np.where(line < 0, line, line * (sample.shape[1] if axis else 1)), axis
    for seat in (0, 1):
        legal, own = (each[sample.live & (sample.seat == seat)] for each in (sample.legal, holders > 0))
        if pieces_move:
            unseen = np.flatnonzero(legal.any(axis=0) & (counts[seat] == 0))
            origins[seat, unseen] = _needed_piece(legal[:, unseen], own)
        origins[seat, ~legal.any(axis=0)] = targets[seat, ~legal.any(axis=0)] = NEVER_LEGAL
    return *_pooled(origins, targets, turn_cells), drop_axis


def move_along_lines(origins: np.ndarray, targets: np.ndarray, columns: int) -> bool:
    """Whether pieces move, and nearly always straight, diagonally or as a knight does."""
    known = (origins >= 0) & (targets >= 0)
    short, long = np.sort(abs(np.subtract(divmod(targets[known], columns), divmod(origins[known], columns))), axis=0)
    return bool(known.any() and ((short == 0) | (short == long) | (long == 2)).mean() > (1 + _RELIABLE) / 2)


def _nearest_on_a_ray(origins: np.ndarray, arrivals: np.ndarray, board: tuple[int, int]) -> np.ndarray:
    """For a move that is a direction, and so may be a step or a jump: the nearest cell at which it has arrived."""
    targets = np.full_like(origins, NO_CELL)
    for move in zip(*np.nonzero((origins >= 0) & arrivals.any(axis=2)), strict=True):
        cells = np.flatnonzero(arrivals[move])
        steps = np.transpose(np.unravel_index(cells, board)) - np.unravel_index(origins[move], board)
        if (np.sign(steps) == np.sign(steps[0])).all():
            targets[move] = cells[abs(steps).sum(axis=1).argmin()]
    return targets


def _needed_piece(legal: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For moves whose effect was never seen, as when they end the game: the rarest piece that they always had."""
    is_needed = legal.T.astype(np.float32) @ (~own).astype(np.float32) == 0
    rarity = np.where(is_needed, 2 - own.mean(axis=0)[None], 0)
    return np.where(is_needed.any(axis=1), rarity.argmax(axis=1), NO_CELL)


def _pooled(origins: np.ndarray, targets: np.ndarray, turn_cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a move means the same to both seats, each takes the cells that only the other was seen to use."""
    cells, shared = np.stack([origins, targets], axis=1), (targets >= 0).all(axis=0)
    for order in (np.arange(len(turn_cells)), turn_cells):
        theirs = np.where(cells < 0, cells, order[cells.clip(min=0)])[::-1]
        if not shared.any() or (cells == theirs)[..., shared].mean() > _RELIABLE:
            is_better = (targets[::-1] >= 0) & (targets < 0) | (targets == NEVER_LEGAL)
            cells = np.where(is_better[:, None] & (shared.any() or order is turn_cells), theirs, cells)
            if shared.any():
                break
    return cells[:, 0], cells[:, 1]
