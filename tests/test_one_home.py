"""Several commands at once, as real processes."""

import subprocess
import time
from contextlib import ExitStack

import pytest

from helpers import TINY_FLAGS, ZERO, stored_games, zero


@pytest.mark.slow
def test_two_trainers_an_arena_and_a_loop_of_ls_lose_no_row(trained):
    games = len(stored_games(trained))
    commands = [["train", "tictactoe", "--name", name, "--iterations", "60", "--no-rate", *TINY_FLAGS] for name in "ab"]
    commands.append(["arena", "tictactoe", "--pool", "first@*", "--games", "200"])
    with ExitStack() as stack:
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        processes = [stack.enter_context(subprocess.Popen([*ZERO, *words], **options)) for words in commands]
        while any(process.poll() is None for process in processes):
            assert zero("ls", "--all", "--json").json
            time.sleep(0.1)
        said = [process.stderr.read() for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], said
    assert f"Played {len(stored_games(trained)) - games} new games" in said[-1]
    for run in map(trained.runs.named, "ab"):
        assert list(trained.runs.metrics(run)) == list(range(1, 61))
        assert len(trained.runs.checkpoints(run)) == len(list((trained.home / run.checkpoints_folder).iterdir())) == 9


def test_a_killed_arena_keeps_its_finished_games(trained):
    before = len(stored_games(trained))
    with subprocess.Popen([*ZERO, "arena", "tictactoe", "--pool", "rollout:16", "--games", "100000"]) as arena:
        while len(seen := stored_games(trained)) == before:
            assert arena.poll() is None
            time.sleep(0.02)
        arena.kill()
    assert stored_games(trained)[: len(seen)] == seen
    rated = sum(row["rated_games"] for row in zero("arena", "tictactoe", "--pool", "all", "--games", 2, "--json").json)
    assert rated > 0 and zero("doctor").status == 0
