"""Which turns and reflections of the board leave the game unchanged.

A candidate counts only if the rules confirm it: every sampled game is played again in mirror image, and must show the
mirrored observations and legal moves, the same seats and the same rewards. No position can be set up. So where a
candidate changes the start, the games begin from two openings whose positions are each other's mirror image.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from zero.games.batch import GameBatch
from zero.games.game import Game, Symmetries
from zero.games.grid import board_transforms
from zero.recipes.structure.sample import GAMES, Sample, games_after, observe_cells, play_sample
from zero.recipes.structure.tables import Layout

_FEWEST_RESULTS = GAMES // 4  # a game's rules may differ only in who wins
_OPENINGS, _OPENING_PLIES = 1024, 10
_UNKNOWN = -1

Openings = dict[tuple[int, bytes], tuple[np.ndarray, list[int]]]  # by the seat to move and the board


def find_symmetries(game: Game, sample: Sample, origins: np.ndarray, targets: np.ndarray) -> Symmetries:
    """None in a game of chance, since rolls of dice cannot be mirrored."""
    start, layout = sample.seen[0, 0], sample.layout
    found, openings = (
        {tuple(range(len(start))): np.arange(game.num_moves)},
        cache(partial(_openings, game, layout, targets)),
    )
    used = (sample.seen[sample.live] != start).any(axis=(0, 2))  # the cells where something happens
    can_check = not game.chance and sample.ends.sum() >= _FEWEST_RESULTS
    for cells in sorted(board_transforms(*sample.shape), key=lambda cells: (start[cells] != start).any()):
        if not can_check or tuple(cells) in found:
            continue
        original, opening = sample, list[int]()
        if (start[cells] != start).any():
            # Pieces that move would take far longer than an opening to reach a mirrored position.
            if (origins >= 0).any() or (used[cells] != used).any() or not (pair := _mirrored_pair(openings(), cells)):
                continue
            original, opening = play_sample(game, pair[0]).laid_out(layout), pair[1]
        images = _confirmed(game, original, opening, cells, _images_by_cells(np.argsort(cells), origins, targets))
        found = found if images is None else _closed(found | {tuple(cells): np.argsort(images)})
    return Symmetries(np.array(list(found), np.int32), np.array(list(found.values()), np.int32))


def _openings(game: Game, layout: Layout, targets: np.ndarray) -> Openings:
    """They keep as near to the centre as they can, where two are likeliest to mirror each other."""
    rows, columns = np.divmod(targets, layout.columns)
    rings = np.maximum(abs(2 * rows + 1 - layout.rows), abs(2 * columns + 1 - layout.columns))
    batch, rng, reached = GameBatch(game, _OPENINGS), np.random.default_rng(0), Openings()
    for _ in range(_OPENING_PLIES):
        if len(live := np.flatnonzero(~batch.states.done)):
            legal, seats = batch.states.legal[live], batch.states.seat[live]
            batch.play(live, np.where(legal, rings[seats] + rng.random(legal.shape), np.inf).argmin(axis=1))
        boards = observe_cells(batch, layout)
        for row in np.flatnonzero(~batch.states.done):
            reached.setdefault((int(batch.states.seat[row]), boards[row].tobytes()), (boards[row], batch.moves[row][:]))
    return reached


def _mirrored_pair(openings: Openings, cells: np.ndarray) -> tuple[list[int], list[int]] | None:
    for (seat, _), (board, moves) in openings.items():
        if twin := openings.get((seat, board[cells].tobytes())):
            return moves, twin[1]
    return None


def _images_by_cells(cell_images: np.ndarray, origins: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each move's mirror image, where its cells show that. Moves with the same cells keep their order."""
    images = np.full(targets.shape[1], _UNKNOWN)
    for seat in (0, 1):
        by_cells = defaultdict[tuple[int, int], list[int]](list)
        for move in np.flatnonzero(targets[seat] >= 0).tolist():
            by_cells[origins[seat, move], targets[seat, move]].append(move)
        for (origin, target), moves in by_cells.items():
            mirrored = by_cells.get((origin if origin < 0 else cell_images[origin], cell_images[target]), [])
            if len(mirrored) == len(moves):
                images[moves] = mirrored
    return images


def _confirmed(
    game: Game, sample: Sample, opening: Sequence[int], cells: np.ndarray, images: np.ndarray
) -> np.ndarray | None:
    """The image of every move, if the mirrored games are as they should be. A game waits at a move whose image is not
    known, until the others have shown as much as they can."""
    batch, games, plies = games_after(game, opening), np.arange(GAMES), np.zeros(GAMES, int)
    going, arrived = np.ones(GAMES, bool), games
    legal_there, legal_here = list[np.ndarray](), list[np.ndarray]()
    while going.any():
        there = (plies[arrived], arrived)
        is_mirrored = np.allclose(observe_cells(batch, sample.layout)[arrived], sample.seen[there][:, cells], atol=1e-5)
        if not is_mirrored or (batch.states.seat[arrived] != sample.seat[there]).any():
            return None
        legal_there.append(sample.legal[there])
        legal_here.append(np.asarray(batch.states.legal[arrived]))

        moves = sample.move[plies.clip(max=len(sample.move) - 1), games]
        if (images[moves[going]] == _UNKNOWN).all():
            images = _matched(images, np.vstack(legal_there), np.vstack(legal_here))
        rows = np.flatnonzero(going & (images[moves] != _UNKNOWN))
        if not (len(rows) and batch.states.legal[rows, images[moves[rows]]].all()):
            return None
        batch.play(rows, images[moves[rows]])
        there = (plies[rows], rows)
        ends_alike = (batch.states.done[rows] == sample.ends[there]).all()
        if not (ends_alike and np.allclose(batch.states.rewards[rows], sample.rewards[there], atol=1e-5)):
            return None
        plies[rows] += 1
        going[rows] = plies[rows] < sample.live[:, rows].sum(axis=0)
        arrived = rows[going[rows]]
    original, mirrored = np.vstack(legal_there), np.vstack(legal_here)
    images = _matched(images, original, mirrored, also_unused=True)
    is_order = np.array_equal(np.sort(images), np.arange(len(images)))
    return images if is_order and np.array_equal(original, mirrored[:, images]) else None


def _matched(images: np.ndarray, original: np.ndarray, mirrored: np.ndarray, also_unused: bool = False) -> np.ndarray:
    """With more images. A move's image is legal in the mirrors of just those positions where the move is."""
    images, free = images.copy(), defaultdict[bytes, list[int]](list)
    for move in np.setdiff1d(np.arange(len(images)), images).tolist():
        free[mirrored[:, move].tobytes()].append(move)
    unknown = np.flatnonzero((images == _UNKNOWN) & (also_unused | original.any(axis=0))).tolist()
    for move in sorted(unknown, key=lambda move: move not in free[original[:, move].tobytes()]):
        if alike := free[original[:, move].tobytes()]:
            alike.remove(image := move if move in alike else alike[0])
            images[move] = image
    return images


def _closed(found: dict[tuple[int, ...], np.ndarray]) -> dict[tuple[int, ...], np.ndarray]:
    """With every product of these symmetries."""
    pairs = [(np.array(cells), moves) for cells, moves in found.items()]
    products = {tuple(a[b].tolist()): a_moves[b_moves] for a, a_moves in pairs for b, b_moves in pairs}
    more = {cells: moves for cells, moves in products.items() if cells not in found}
    return _closed(found | more) if more else found


def orbits_of_steps(shape: tuple[int, ...], symmetries: Symmetries) -> tuple[tuple[tuple[int, int], ...], ...]:
    """The nine steps from a cell to itself and its neighbours, grouped where symmetries map one onto another."""
    known = {tuple(each) for each in symmetries.cells.tolist()}
    of_steps = board_transforms(3, 3)[: len(board_transforms(*shape))]
    kept = of_steps[[tuple(each) in known for each in board_transforms(*shape).tolist()]]
    orbits = dict.fromkeys(tuple(sorted(set(images))) for images in kept.T.tolist())
    return tuple(tuple((step // 3 - 1, step % 3 - 1) for step in orbit) for orbit in orbits)
