import itertools
import re
import threading

import numpy as np
import psutil
import pytest

from helpers import EXAMPLES, FIXTURES, played, random_legal
from zero.errors import BrokenCode
from zero.games.adapters.object_cache import ObjectCache
from zero.games.batch import GameBatch
from zero.games.catalog import make_game

FILE = FIXTURES / "counting.py"


def line_of(text):
    return next(number for number, line in enumerate(FILE.read_text().splitlines(), 1) if text in line)


@pytest.mark.parametrize(
    ("fault", "text", "cause"),
    [
        ("raise", "raise KeyError", "KeyError: 'planted'"),
        ("crash", "string_at", "crashed"),
        ("hang", "sleep(", "no answer"),
    ],
)
def test_a_failure_names_the_line_and_the_moves(fault, text, cause):
    game = make_game(f"{FILE}:Counting,fault={fault}")
    with pytest.raises(BrokenCode, match=re.escape(f"{FILE}, line {line_of(text)}, in strike") + f".*{cause}") as error:
        played(game, "one one one", "one one two", "one two one")
    assert error.value.position == "one one two"
    assert played(game, "one two one two").returns.tolist() == [[-1, 1]]  # and the game can be used again


def test_ctrl_c_during_a_call_of_the_rules_is_raised_after_it(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    game = make_game(f"{FILE}:Counting")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("zero.games.adapters.python_game.ask_together", interrupt)
        played(game, "one")
    assert played(game, "one two one two").returns.tolist() == [[-1, 1]]


def test_uncopied_games_that_go_on_alike_are_not_replayed():
    moves = []

    class Uncopied:
        instances, max_plies = 8, 99
        reset, is_over, play = staticmethod(list), staticmethod(bool), moves.append

        def __init__(self):
            self.lock = threading.Lock()

    objects = ObjectCache(Uncopied(), Uncopied, lambda plies: None)
    for plies, _ in itertools.product(range(20), range(3)):
        objects.reach(bytes(4 * plies))
    assert len(moves) == 3 * 19


def test_a_process_that_just_leaves():
    with pytest.raises(BrokenCode, match=r"counting.py: its process left with status 3.\nThe moves .*: two two"):
        played(make_game(f"{FILE}:Counting,fault=exit"), "two two")


def test_what_the_rules_print_stays_out_of_standard_output(capfd):
    played(make_game(f"{FILE}:Counting,fault=print"), "two two")
    out, err = capfd.readouterr()
    assert (out, set(err.split())) == ("", {"chatter"})


def test_a_move_whose_result_is_known_is_played_again_only_by_the_check(capfd):
    game = make_game(f"{FILE}:Counting,fault=print,ballast=1")
    played(game, "two two")
    capfd.readouterr()
    played(game, "two two")
    assert capfd.readouterr().err == ""
    with game.playing_anew():
        played(game, "two two")
    assert "chatter" in capfd.readouterr().err


@pytest.mark.parametrize("options", ["", ",size=2,seats=3"])
def test_the_python_example_and_its_jax_twin_agree(options):
    rng = np.random.default_rng(0)
    twins = [GameBatch(make_game(f"{EXAMPLES}/{file}:Boxes{options}"), 32) for file in ("boxes.py", "boxes_jax.py")]
    rows, kept_turn = np.arange(32), False
    for _ in range(twins[0].game.max_plies):
        np.testing.assert_array_equal(*(each.states.seat for each in twins))
        np.testing.assert_array_equal(*(each.states.legal for each in twins))
        moves, before = random_legal(twins[0].states, rows, rng), twins[0].states.seat.copy()
        for each in twins:
            each.play(rows, moves)
        kept_turn |= (twins[0].states.seat == before).any()
    np.testing.assert_array_equal(*(each.returns for each in twins))
    assert kept_turn and twins[0].returns.any() and twins[0].states.done.all()


def test_a_state_outlives_the_workers_and_keeps_its_rolls():
    game = make_game(f"{FILE}:Counting,fault=declared")
    lines = [f"seed={seed} one one" for seed in range(16)]
    first, second = played(game, *lines), played(game, *lines)
    first.play(range(16), [0] * 16)
    for worker in game.rules.workers:
        worker.stop()
    second.play(range(16), [0] * 16)
    seen = [each.states.board.own.observation.ravel().tolist() for each in (first, second)]
    assert seen[0] == seen[1] and len(set(seen[0])) > 2


def test_heavy_objects_do_not_pile_up():
    """These 4,000 positions would hold 2 GB."""
    game = make_game(f"{FILE}:Counting,ballast=500000,fault=declared")
    played(game, *(f"seed={seed} one" for seed in range(2000)))
    assert max(psutil.Process(each._process.pid).memory_info().rss for each in game.rules.workers) < 450e6
    for worker in game.rules.workers:
        worker.stop()


def test_a_game_in_another_program_needs_only_a_few_of_it_and_ends_them():
    game = make_game(f"{EXAMPLES}/nim.py:Nim")
    batch = played(game, *(f"a{a} b{b} c5 a{3 - a} b{4 - b}" for a in (1, 2) for b in (1, 2, 3)), "a3 b4 c4 c1")
    assert batch.returns[:, 0].tolist() == [1] * 6 + [-1]
    referees = [
        child for each in game.rules.workers if each._running for child in psutil.Process(each._process.pid).children()
    ]
    assert 0 < len(referees) <= 4 * len(game.rules.workers)
    for worker in game.rules.workers:
        worker.stop()
    _, alive = psutil.wait_procs(referees, timeout=2)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
