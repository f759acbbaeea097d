import re
from pathlib import Path

import jax
import numpy as np
import pyspiel
import pytest

from helpers import EXAMPLES, TINY_FLAGS, played, zero
from zero.games.batch import GameBatch
from zero.games.catalog import library_games, make_game
from zero.games.checker import check_game

pytestmark = pytest.mark.slow

EXAMPLE = (EXAMPLES / "hop.ldx").read_text()
GAMES = 16


@pytest.fixture(autouse=True)
def as_ludax_needs():
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        yield


def bundled(name):
    from zero.games.adapters.ludax import bundled_file

    return bundled_file(name).read_text()


def saved(text, name="mine.ldx"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def first_differences(name, theirs, spell):
    """Random games beside OpenSpiel's. For each: None if it is the same to its end, or else OpenSpiel's state where
    they part, the one before it, and the last move."""
    game, rng = make_game(name), np.random.default_rng(0)
    batch, states = GameBatch(game, GAMES), {n: theirs.new_initial_state() for n in range(GAMES)}
    found, last = [], {}
    while states:
        moves = {}
        for row, state in list(states.items()):
            legal = {spell(state, action): action for action in state.legal_actions()}
            own = {game.move_names[move] for move in np.flatnonzero(batch.states.legal[row])}
            if state.is_terminal() and own == {"pass"}:
                moves[row] = game.move_numbers["pass"]
            elif own != set(legal) or state.is_terminal():
                is_same = own == set(legal) and batch.returns[row].tolist() == state.returns()
                found.append(None if is_same else (state, own, last[row]))
                del states[row]
            else:
                last[row] = rng.choice(sorted(own))
                moves[row] = game.move_numbers[last[row]]
                state.apply_action(legal[last[row]])
        if moves:
            batch.play(list(moves), list(moves.values()))
    return found


def flipped(side, cell):
    return f"{'abcdefghijklm'[cell % side]}{side - cell // side}"


@pytest.mark.parametrize("side", [11, 13])
def test_its_hex_is_that_of_openspiel_also_with_more_cells_than_int8_holds(side):
    name = "ludax:hex" if side == 11 else saved(bundled("hex").replace("11 11", f"{side} {side}"))
    theirs = pyspiel.load_game("hex", {"board_size": side})
    assert first_differences(name, theirs, lambda _, cell: flipped(side, cell)) == [None] * GAMES


def test_its_reversi_differs_from_openspiel_only_after_a_pass():
    def spell(_, cell):
        return "pass" if cell == 64 else flipped(8, cell)

    found = first_differences("ludax:reversi", pyspiel.load_game("othello"), spell)
    assert None in found and all(state.is_terminal() or 64 in state.history() for state, *_ in filter(None, found))


def test_its_draughts_differ_from_openspiel_only_in_draws_and_in_jumps_after_a_crowning():
    def spell(state, action):
        a, b = re.findall(r"[a-h][1-8]", state.action_to_string(action))
        return f"{a}-{'n' if b[1] > a[1] else 's'}{'e' if b[0] > a[0] else 'w'}"

    found = first_differences("ludax:english_draughts,max_plies=1000", pyspiel.load_game("checkers"), spell)
    for state, own, last in filter(None, found):
        is_draw = state.is_terminal() and state.returns() == [0, 0]
        assert is_draw or (last[1] + last[3] in ("6n", "3s") and {move[1] for move in own} <= {"1", "8"})
    assert None in found


@pytest.mark.parametrize("name", ["hasami_shogi", "yavalath"])
def test_bundled_games_pass_the_check(name):
    assert f"ludax:{name}" in library_games("ludax")
    assert [each for each in check_game(make_game(f"ludax:{name}"), 4).faults if each.kind != "endless"] == []


def test_a_file_from_windows_is_the_same_game_and_moves_are_named_after_its_cells():
    game = make_game(saved(b"\xef\xbb\xbf" + EXAMPLE.replace("\n", "\r\n").encode(), "Mine.LDX"))
    states = played(game, "b2-n e5-s b3-ne").states
    rows = ["".join(".xo"[seat + 1] for seat in row) for row in game.picture(jax.tree.map(lambda x: x[0], states))]
    assert game.name == "Mine.LDX" and rows == ["xxxxxx", "x.xxxx", "......", "..x.o.", "oooo.o", "oooooo"]


MISTAKES = {
    "(board (square 6))": ("(board (squre 6))", "'squre' cannot stand here. Did you mean 'square'"),
    "(square 6)": ("(square 6000)", "at most 26 cells on a side"),
    "(players 2": ("(players 3", "2 players"),
    "((row 4) (row 5))": ("(30 31 36)", "no cell 36"),
    '(hop "pawn"': ('(hop "pwan"', 'Piece "pwan" not defined'),
    "(no_legal_actions)": ("(passed both)", "Ludax cannot compile this"),
}


@pytest.mark.parametrize("right", MISTAKES)
def test_an_error_names_the_line(right):
    wrong, cause = MISTAKES[right]
    said = zero("check", saved(EXAMPLE.replace(right, wrong)))
    assert said.status == 1 and f"mine.ldx, line {EXAMPLE.partition(right)[0].count(chr(10)) + 1}: " in said.out
    assert cause in said.out


def test_a_description_that_is_cut_short_or_is_no_game():
    assert "A `)` may be missing" in zero("check", saved(EXAMPLE.rstrip()[:-1])).out
    assert "is empty" in zero("check", saved("\n")).err
    assert "limit of 16 KiB" in zero("check", saved("(" * 20_000)).err
    assert "Did you mean 'reversi'" in zero("check", "ludax:reversy").err


def test_a_run_finds_its_file_again_and_an_edit_to_the_rules_is_noticed(registry):
    Path("games").mkdir()
    name = saved(EXAMPLE, "games/hop.ldx")
    assert zero("train", name, "--iterations=1", "--no-rate", *TINY_FLAGS, "--set=blocks=1").status == 0
    assert (info := registry.runs.named("hop-1").info).game == "hop.ldx" and info.config["network"] == "board"
    assert zero("export", "hop-1", "-o", "hop.onnx").status == 0
    bot = f"{EXAMPLES}/onnx_bot.py:OnnxBot,model=hop.onnx"
    assert zero("match", "hop-1,sims=0", bot, "--games=2").status == 0
    saved(EXAMPLE.replace("capture:true", "capture:false"), name)
    assert "rules of hop.ldx have changed" in zero("match", "hop-1", "random", "--games=2").err
