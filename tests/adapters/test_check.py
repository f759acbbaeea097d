from pathlib import Path

import pytest

from helpers import EXAMPLES, FIXTURES, zero

FAULTY, COUNTING = f"{FIXTURES}/toys.py:Faulty", f"{FIXTURES}/counting.py:Counting"


def faults(game):
    result = zero("check", game, "--json")
    report = result._replace(status=0).json
    assert result.status == (not report["ok"]) == bool(report["faults"])
    return report["faults"]


@pytest.mark.parametrize(
    "game",
    [FAULTY, f"{COUNTING},fault=declared", *(f"{EXAMPLES}/{each}" for each in ("nim.py:Nim", "boxes_jax.py:Boxes"))],
)
def test_sound_rules_pass(game):
    assert faults(game) == []


@pytest.mark.parametrize(
    ("game", "kind", "words", "plies"),
    [
        (f"{FAULTY},fault=legal", "error", "`play` returns legal of shape (3,), expected (4,)", 0),
        (f"{FAULTY},fault=board", "error", "`play` changes board[0] from float32 of shape (4,)", 0),
        (f"{FAULTY},fault=flat", "error", "`observe` returns shape ()", 0),
        (f"{FAULTY},fault=key", "error", "search would see the future", 0),
        (f"{FAULTY},fault=raises", "error", "in play: ValueError: planted", 0),
        (f"{FAULTY},fault=first", "seat", "Seat 0 must move first", 0),
        (f"{FAULTY},fault=stuck", "no-move", "no legal move", 2),
        (f"{FAULTY},fault=infinite", "observation", "not finite", 1),
        (f"{FAULTY},fault=uneven", "rewards", "zero_sum", 4),
        (f"{FAULTY},fault=large", "rewards", "max_return", 4),
        (f"{FAULTY},fault=symmetry", "symmetry", "Symmetry 1 does not commute", 1),
        (f"{FAULTY},fault=dice", "randomness", "`chance` is False", 4),
        (f"{FAULTY},fault=deck", "randomness", "something unseen", 4),
        (f"{FAULTY},fault=endless", "endless", "64 of 64 games reached max_plies = 4", 4),
        (f"{COUNTING},fault=stuck", "error", "`legal_moves` returns no legal move", 2),
        (f"{COUNTING},fault=shape", "error", "`observe` returns shape (2,), expected (1,)", 1),
        (f"{COUNTING},fault=dice", "randomness", "chance", None),
        (f"{COUNTING},fault=own", "randomness", "other seeds give the same games", None),
    ],
)
def test_each_planted_fault_is_found_with_a_shortest_line(game, kind, words, plies):
    (fault,) = faults(game)
    assert fault["kind"] == kind and words in fault["problem"]
    assert plies in (None, len([word for word in fault["position"].split() if word.isalpha()]))


def test_the_line_that_it_prints_reproduces_the_fault():
    said = zero("check", f"{FAULTY},fault=stuck").out
    Path("line").write_text(said.rpartition("led there: ")[2])
    (view,) = zero("analyze", "random", "--game", f"{FAULTY},fault=stuck", "--positions", "line", "--json").json
    assert (view["legal"], view["result"]) == ([], None)


def test_the_line_of_a_failure_with_dice_has_its_seed():
    (fault,) = faults(game := f"{COUNTING},fault=unlucky")
    Path("line").write_text(fault["position"])
    assert "KeyError: 'planted'" in zero("analyze", "random", "--game", game, "--positions", "line").err


def test_training_refuses_broken_rules_and_stores_nothing(home):
    result = zero("train", f"{FAULTY},fault=uneven")
    assert result.status == 1 and "do not add up to 0" in result.err and not home.exists()


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("class Mine:\n  x = (", 1, "mine.py, line 2"),
        ("import nowhere", 1, "line 1, in <module>: ModuleNotFoundError"),
        ("class Mind: pass", 2, "Did you mean 'Mind'"),
        ("class Mine: pass", 1, "Mine lacks reset, legal_moves"),
        ((FIXTURES / "counting.py").read_text().replace("Counting", "Mine").replace('"one"', '"=A1"'), 1, "move_names"),
    ],
)
def test_a_file_that_is_no_game(text, status, words):
    Path("mine.py").write_text(text)
    result = zero("check", "mine.py:Mine")
    assert result.status == status and words in result.out + result.err
