"""The planes about groups, against plain searches of the board."""

from functools import partial

import jax
import numpy as np
import onnxruntime
import pytest
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra

from zero.games.catalog import make_game
from zero.games.grid import SIDES
from zero.networks.architectures import make_network
from zero.networks.groups import connection_planes, liberty_planes
from zero.recipes.encoded import encode
from zero.recipes.structure.finding import find_structure
from zero.sharing.onnx_model import to_onnx
from zero.storage.recipe import GENERAL, NetworkSpec

ROWS, COLUMNS, BOARDS = 6, 7, 20
HOLDERS = np.random.default_rng(0).integers(-1, 2, (ROWS, COLUMNS, BOARDS))
SIDES_AND_EMPTY = np.stack([HOLDERS == 1, HOLDERS == -1]), HOLDERS[None] == 0


def test_liberties():
    planes = np.asarray(jax.jit(partial(liberty_planes, SIDES))(*SIDES_AND_EMPTY))
    for board in range(BOARDS):
        for side, holder in enumerate((1, -1)):
            labels, count = ndimage.label(HOLDERS[..., board] == holder)
            beside = (ndimage.binary_dilation(labels == n) & (HOLDERS[..., board] == 0) for n in range(1, count + 1))
            liberties = np.array([0, *map(np.sum, beside)])[labels]
            np.testing.assert_array_equal(planes[side:6:2, ..., board], [liberties == n for n in (1, 2, 3)])


def test_how_many_pieces_a_side_needs_to_join_its_edges():
    steps, (row, column) = (*SIDES, (1, -1), (-1, 1)), np.indices((ROWS, COLUMNS)).reshape(2, -1)
    goals = np.array([[row == 0, row == ROWS - 1], [column == 0, column == COLUMNS - 1]])
    planes = jax.jit(partial(connection_planes, steps))(*SIDES_AND_EMPTY, goals.reshape(2, 2, ROWS, COLUMNS, 1))
    needed = 3 / np.asarray(planes)[6:, 0, 0] - 3
    touch = sum((row[:, None] + up == row) & (column[:, None] + right == column) for up, right in steps)
    for board in range(BOARDS):
        for side, holder in enumerate((1, -1)):
            costs = np.choose(1 + holder * HOLDERS[..., board].ravel(), [1000, 1, 1e-6])
            paths = costs[:, None] + dijkstra(touch * costs)
            assert min(needed[side, board], 50) == pytest.approx(
                min(paths[goals[side, 0]][:, goals[side, 1]].min(), 50), abs=1e-3
            )
    assert needed.min() < 1 and needed.max() > 50


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "edges", "need_liberties"), [("go5", 0, True), ("openspiel:y,board_size=7", 3, False)]
)
def test_the_rule_is_found_and_its_planes_are_part_of_an_onnx_export(name, edges, need_liberties):
    game = encode(make_game(name), GENERAL, "raw", True, find_structure(make_game(name)))
    groups = game.encoder.structure.groups
    assert (groups.goals.shape[1], groups.need_liberties) == (edges, need_liberties)
    network = jax.jit(make_network, static_argnums=(0, 1))(game, NetworkSpec("board", 1, 8), jax.random.key(0))
    session = onnxruntime.InferenceSession(to_onnx(game, network, ""))  # which has been compared with JAX
    assert [each.name for each in session.get_inputs()] == ["observations", "legal", "seat"]
