"""Several commands at once, as real processes."""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from helpers import FIXTURES, ROOT, TINY_FLAGS, ZERO, played, stored_games, zero
from zero.games.catalog import make_game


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
        assert len(trained.runs.checkpoints(run)) == len(list((trained.home / run.checkpoints_folder).iterdir())) == 15


@pytest.mark.slow
def test_a_short_soak_of_kills_loses_nothing():
    done = subprocess.run(
        [sys.executable, ROOT / "tests/soak.py", "soak", "--kills=16"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "16 kills" in done.stdout, done.stderr


def test_a_killed_arena_keeps_its_finished_games(registry):
    """The bot stalls in the first round, once a game reaches its last move. By then the short games have ended."""
    bot = f"{FIXTURES}/bots.py:Faulty,fault=hang,after=8"
    with subprocess.Popen(
        [*ZERO, "match", bot, "random", "--game", "tictactoe", "--games", "32", "--seed", "0"]
    ) as arena:
        while not Path("struck").exists():
            assert arena.poll() is None
            time.sleep(0.02)
        arena.kill()
    games = stored_games(registry)
    lines = [f"{each.opening} {each.moves}" for each in games]
    assert 0 < len(games) < 32 and played(make_game("tictactoe"), *lines).states.done.all()
    rows = zero("arena", "tictactoe", "--pool", bot, "--games", 0, "--json").json
    assert [row["rated_games"] for row in rows if "Faulty" in row["agent"]] == [len(games)]
    assert stored_games(registry) == games and zero("doctor").status == 0
