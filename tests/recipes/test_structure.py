"""What is found in a game by playing it, and that the network `board` puts it to the right use."""

from functools import partial
from pathlib import Path

import jax
import numpy as np
import pytest
from msgspec.structs import replace

from helpers import EXAMPLES, TINY_FLAGS, operations, played, zero
from zero.errors import UsageError
from zero.games.batch import observe_states
from zero.games.catalog import make_game
from zero.games.grid import SIDES, board_transforms
from zero.networks.architectures import make_network
from zero.networks.network import predict
from zero.networks.widening import widened
from zero.recipes.encoded import encode
from zero.recipes.structure.finding import find_structure, structure_or_why_none
from zero.recipes.structure.tables import packed, unpacked
from zero.storage.recipe import GENERAL, NetworkSpec
from zero.trainer.algorithms.material import with_material
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request
from zero.trainer.selfplay import Transition

PAWNS = f"{EXAMPLES}/pawns.py:Pawns"
IDENTITY, COLUMNS, ROWS, HALF_TURN, DIAGONAL, OTHER_DIAGONAL = range(6)


def variant(body):
    Path("variant.py").write_text((EXAMPLES / "pawns.py").read_text() + "\n\nclass Variant(Pawns):\n" + body)
    return "variant.py:Variant"


def tables_of(name):
    return unpacked(game := make_game(name), find_structure(game))


def transforms(cells, side):
    return [board_transforms(side, side).tolist().index(each) for each in np.atleast_2d(cells).tolist()]


def cell(name):
    return (int(name[1]) - 1) * 6 + "abcdef".index(name[0])


def test_a_game_of_moving_pieces():
    tables, names = tables_of(PAWNS), make_game(PAWNS).move_names
    assert tables.owners.tolist() == [[1, -1, 0], [-1, 1, 0]] and tables.view_features.tolist() == [1, 0, 2]
    assert transforms(tables.view_cells, 6)[0] in (ROWS, HALF_TURN) and tables.groups is None
    assert transforms(tables.symmetries.cells, 6) == [IDENTITY, COLUMNS]
    mirrored = [name.translate(str.maketrans("abcdef", "fedcba")) for name in names]
    for move, name in enumerate(names):
        assert tables.origins[:, move].tolist() == [cell(name[:2])] * 2
        if name[3] not in "16":  # no position follows a winning move
            assert tables.targets[:, move].tolist() == [cell(name[2:])] * 2
            assert names[tables.symmetries.moves[1, move]] == mirrored[move]


@pytest.mark.slow
def test_hex_keeps_only_the_half_turn_and_exchanges_the_seats_by_a_diagonal():
    """Its legal moves and observations have all eight symmetries. Only who wins tells them apart."""
    with jax.numpy_rank_promotion("allow"):
        tables = tables_of("pgx:hex")
    assert transforms(tables.symmetries.cells, 11) == [IDENTITY, HALF_TURN]
    assert transforms(tables.view_cells, 11)[0] in (DIAGONAL, OTHER_DIAGONAL)
    assert tables.targets[0].tolist() == [*range(121), -1]
    assert set(tables.groups.neighbours) == {*SIDES, (1, -1), (-1, 1)} and not tables.groups.need_liberties
    top_and_bottom, sides = ({*range(11), *range(110, 121)}, {*range(0, 121, 11), *range(10, 121, 11)})
    assert [set(np.flatnonzero(each.any(axis=0))) for each in tables.groups.goals] == [top_and_bottom, sides]


def test_pieces_that_merely_keep_together_need_no_liberties():
    """Random play of Hop never shuts a group in, with eight neighbours, though no rule forbids it."""
    assert tables_of(f"{EXAMPLES}/hop.ldx").groups is None


ALMOST_SYMMETRIC = {
    "one capture is forbidden": """
    def legal_moves(self):
        moves = super().legal_moves()
        return [move for move in moves if not (MOVES[move] == ((2, 1), (3, 2)) and (3, 2) in self.pawns)] or moves
""",
    "one corner only draws": """
    def play(self, move):
        rewards = super().play(move)
        return [0, 0] if MOVES[move][1] == (5, 0) else rewards
""",
    "one capture keeps the turn": """
    def play(self, move):
        again = MOVES[move][1] == (3, 4) and (3, 4) in self.pawns
        rewards = super().play(move)
        self.seat = 1 - self.seat if again else self.seat
        return rewards
""",
}


@pytest.mark.parametrize("body", ALMOST_SYMMETRIC.values(), ids=ALMOST_SYMMETRIC)
def test_a_game_that_is_almost_symmetric_gets_no_symmetry(body):
    assert len(tables_of(variant(body)).symmetries.cells) == 1


def test_pieces_that_are_numbers_in_one_plane_of_a_board_that_turns_with_the_seat():
    body = """
    def observe(self):
        planes = super().observe().astype(float)
        board = (planes[..., 0] - planes[..., 1]) * (1 - 2 * self.seat)
        return np.stack([board[::-1, ::-1] if self.seat else board, planes[..., 2]], -1)
"""
    tables, move = tables_of(variant(body)), make_game(PAWNS).move_numbers["b5c4"]
    assert [tables.indicators[n - 2] for n in np.flatnonzero(tables.owners[1] > 0)] == [(0, 1)]
    assert transforms(tables.turn_cells, 6) == [HALF_TURN] and transforms(tables.view_cells, 6)[0] in (
        IDENTITY,
        COLUMNS,
    )
    assert (tables.origins[1, move], tables.targets[1, move]) == (cell("e2"), cell("d3"))


def test_a_game_without_it_is_told_why():
    assert "no board of 17 cells or more" in structure_or_why_none(make_game(f"{EXAMPLES}/boxes.py:Boxes"))


@pytest.mark.parametrize(
    "seen",
    [
        "planes.transpose(2, 0, 1)",
        "planes[..., :2].ravel()",
        "[self.seat, *(planes[..., 0] * 1.0 - planes[..., 1]).ravel()]",
    ],
    ids=["planes first", "cell after cell", "a number for each cell"],
)
def test_a_board_is_found_in_an_observation_of_another_shape(seen):
    name = variant(f"    def observe(self):\n        planes = super().observe()\n        return {seen}\n")
    tables, plain = tables_of(name), tables_of(PAWNS)
    assert tables.layout[:2] == (6, 6) and transforms(tables.symmetries.cells, 6) == [IDENTITY, COLUMNS]
    np.testing.assert_array_equal(tables.targets, plain.targets)

    game = encode(make_game(name), GENERAL, "raw", True, find_structure(make_game(name)))
    (board,) = observe_states(game, played(game, "a2a3 b5b4 f2f3").states)
    left, arrived, seat = board.reshape(36, -1).T[-3:]
    assert seat.all() and left[cell("b4")] and arrived[cell("a3")] and not (left[cell("a2")] or arrived[cell("b2")])


def test_a_list_in_no_order_is_not_taken_for_a_board():
    body = """
    def observe(self):
        return super().observe().reshape(36, 3)[ORDER].T.ravel()


ORDER = np.random.default_rng(0).permutation(36)
"""
    assert find_structure(make_game(variant(body))) is None


@pytest.mark.slow
def test_a_symmetry_that_changes_the_start_is_confirmed_from_mirrored_openings():
    assert len(tables_of("openspiel:othello").symmetries.cells) == 8


def test_stones_that_fall_into_columns():
    tables = tables_of("openspiel:connect_four")
    assert tables.drop_axis == 0 and tables.symmetries.moves.tolist() == [[*range(7)], [*range(7)][::-1]]


def test_an_observation_that_is_not_finite_is_never_stored_as_a_kind_of_piece():
    body = "    def observe(self):\n        return np.where(len(self.pawns) == 21, np.nan, super().observe())\n"
    assert "not finite" in structure_or_why_none(make_game(variant(body)))


def test_the_check_says_what_was_found():
    said = zero("check", PAWNS, "--games=2").out
    assert "Board: 6 rows of 6." in said and "128 take a piece from one cell to another" in said
    assert "A move costs" in said and "in `legal_moves`" in said
    assert "Symmetries: the mirror of the columns." in said and "the exchange of the seats' planes" in said


def test_the_network_gives_a_move_and_its_twin_for_the_other_seat_one_logit_also_after_growing():
    game = encode(make_game(PAWNS), GENERAL, "raw", True, find_structure(make_game(PAWNS)))
    tables, make = game.encoder.structure, jax.jit(make_network, static_argnums=(0, 1))
    small = make(game, NetworkSpec("board", 1, 8), jax.random.key(0))
    small = jax.tree.map(lambda x: x + 0.1, small)
    large = widened(small, make(game, NetworkSpec("board", 2, 12), jax.random.key(1)), 8, 12)
    first = observe_states(game, played(game, "a2a3 c5c4 a3b4 c4d3").states)[0]
    second = first.reshape(36, 6)[tables.view_cells][:, [*tables.view_features, 3, 4, 5]].reshape(6, 6, 6)
    second[..., [2, 5]] = True
    blind = jax.tree.map(np.array, small)
    blind.stem.weight[[2, 5]] = 0  # to whose turn it is

    def run(*arguments):
        return jax.device_get(jax.jit(predict, static_argnums=0)(*arguments))

    logits, values, owners, next_legal, _ = run(game, blind, both := np.stack([first, second]))
    names, turned = game.move_names, np.argsort(tables.view_cells)
    by_cells = {(cell(name[:2]), cell(name[2:])): move for move, name in enumerate(names)}
    for name in ("b4a5", "b4c5", "e2d3", "f2f3"):
        twin = by_cells[turned[cell(name[:2])], turned[cell(name[2:])]]
        assert logits[0, names.index(name)] == pytest.approx(logits[1, twin], abs=1e-4)
    assert len(set(np.round(logits[0], 3).tolist())) > 50
    np.testing.assert_allclose(values[0], values[1], atol=1e-5)
    np.testing.assert_allclose(owners[0], owners[1][tables.view_cells], atol=1e-4)
    np.testing.assert_allclose(next_legal[0], next_legal[1][tables.view_cells], atol=1e-4)
    close = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-4)
    jax.tree.map(close, run(game, small, both), run(game, large, both))


def test_material_counts_for_the_seat_that_has_it_and_fades_out():
    game = encode(make_game(PAWNS), GENERAL, "raw", True, find_structure(make_game(PAWNS)))
    states = played(game, "a2a3 b5b4 a3b4", "a2a3 b5b4 f2f3 b4a3").states
    move = Transition(*[None] * 11)._replace(
        observation=observe_states(game, states), seat=states.seat, values=np.zeros((2, 2), np.float32)
    )
    blend = jax.jit(partial(with_material, game, move, 0.5))
    np.testing.assert_allclose(blend(0.0, 0.0).values, 0.5 * np.tanh(0.25) * np.array([[1, -1], [-1, 1]]), atol=1e-6)
    assert not blend(0.0, 0.9).values.any() and not blend(2e6, 0.0).values.any()


@pytest.mark.slow
def test_the_general_recipe_lowers_for_tpu_and_cuda(registry):
    settings = {"encoder": GENERAL, "tactics": "raw", "network": "board", "blocks": 1, "precision": "bfloat16"}
    compiled = plan_run(registry, Request("go5", settings=settings)).compiled
    state, counters = compiled.template(), compiled.counters(0, 0)
    for function, arguments in (
        (compiled.acting, compiled.act_arguments),
        (compiled.updating, compiled.update_arguments),
    ):
        text = operations(jax.export.export(function, platforms=["tpu", "cuda"])(*arguments(state, counters)))
        assert "bf16" in text and "callback" not in text


@pytest.mark.slow
def test_a_run_stores_it_and_a_variant_keeps_only_the_symmetries_that_hold_there(registry):
    options = """
    def __init__(self, corner=False):
        self.corner = corner

    def play(self, move):
        rewards = super().play(move)
        return [0, 0] if self.corner and MOVES[move][1] == (5, 0) else rewards
"""
    words = ("train", name := variant(options), "--name=run", "--no-rate", *TINY_FLAGS, "--set=blocks=1")
    assert zero(*words, "--iterations=1").status == zero(*words, "--iterations=2").status == 0
    info = registry.runs.named("run").info
    assert (info.config["encoder"], info.config["network"]) == (GENERAL, "board")
    assert zero("export", "run", "-o", "run.onnx").status == zero("export", "run", "-o", "run.zero").status == 0
    assert zero("import", "run.zero", "--game", name, "--home=other").status == 0

    child = plan_run(registry, Request(f"{name},corner=true", start_from="run"))
    assert len(child.compiled.game.symmetries.cells) == 1 and child.info.structure.orbits == info.structure.orbits
    assert plan_run(registry, Request(name, settings={"network": "resnet"})).info.structure is None


@pytest.mark.parametrize(
    "change",
    [{"targets": packed([99] * 320)}, {"view_cells": packed([0] * 36)}, {"origins": b"1"}, {"rows": 4, "columns": 9}],
    ids=lambda change: next(iter(change)),
)
def test_a_stored_structure_that_does_not_fit_is_refused(change):
    with pytest.raises(UsageError, match="another board"):
        unpacked(game := make_game(PAWNS), replace(find_structure(game), **change))
