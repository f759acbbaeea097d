import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from helpers import FIXTURES, GNUGO, ZERO, needs_gnugo, played, stored_games, survivors, zero
from zero.games.catalog import make_game
from zero.players.engines.process import NoAnswer, Process
from zero.registry.ratings import Ratings

GAME = {"gtp": "go5", "gomocup": "caro"}


def engine(protocol, fault="none", after=0):
    return f"{protocol}:{shlex.join([sys.executable, str(FIXTURES / 'engine.py'), protocol, fault, str(after)])}"


def moves_of(agent, game, *positions):
    Path("positions").write_text("\n".join(positions))
    return [each["move"] for each in zero("analyze", agent, "--game", game, "--positions", "positions", "--json").json]


@pytest.mark.slow
@needs_gnugo
def test_gnu_go_beats_random_in_games_that_replay_under_our_rules(registry):
    match = zero("match", "gnugo:1", "random", "--game", "go7", "--games", 8, "--seed", 0, "--json").json
    assert (match["a"], match["wins"]) == ("gnugo:1", 8)
    assert played(
        make_game("go7"), *(f"{each.opening} {each.moves}" for each in stored_games(registry))
    ).states.done.all()


@needs_gnugo
def test_an_engine_that_would_leave_dead_stones_is_asked_to_capture_them():
    """Black has the whole board, and White's A1 is dead. GNU Go's own answer to `genmove` here is a pass."""
    position = "C1 A1 C2 pass C3 pass C4 pass C5 pass B3 pass A3 pass D3 pass E3 pass"
    commands = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(position.split())]
    program = [GNUGO, "--mode", "gtp"]
    said = subprocess.run(
        program, input="\n".join(["boardsize 5", *commands, "genmove b", ""]), capture_output=True, text=True
    )
    assert said.stdout.split()[-1] == "PASS"
    while (move := moves_of("gtp:gnugo --mode gtp", "go5", position)[0]) != "pass":
        position += f" {move} pass"
    assert not (played(make_game("go5"), position).states.board.stones == 1).any()


def test_without_a_cleanup_command_the_liberties_of_dead_stones_are_filled_for_it():
    # It calls A1 and E5 dead, but only those of the other side are its to capture.
    assert moves_of(engine("gtp", "dead"), "go5", "C3 A1", "C3 A1 B1 pass", "E5 C3") == ["B1", "A2", "pass"]


def test_resignation_is_a_loss(registry):
    match = zero("match", engine("gtp", "resign"), "random", "--game", "go5", "--games", 6, "--json").json
    assert match["losses"] == 6 and {each.ending for each in stored_games(registry)} == {"resignation"}
    assert len(Path("pids").read_text().split()) == min(len(psutil.Process().cpu_affinity()), 6) and not survivors()


@pytest.mark.parametrize("fault", ["none", "old", "drops", "silent"])
def test_gomocup_coordinates_run_from_the_top_left(fault):
    """The `old` engine knows no RESTART, and only suggests its moves. One `drops` the command after each move, and
    one is `silent` at every RESTART."""
    assert moves_of(engine("gomocup", fault), "gomoku", "-", "a15", "a15 b15 c15", "h8 a15") == [
        "a15",
        "b15",
        "d15",
        "b15",
    ]
    assert not survivors()


def test_a_gomocup_engine_is_rated_like_any_player():
    rows = zero("arena", "caro", "--pool", engine("gomocup"), "--games", 24, "--seed", 0, "--json").json
    assert next(row for row in rows if row["agent"].startswith("gomocup:"))["rated_games"] > 0 and not survivors()


@pytest.mark.slow
@pytest.mark.parametrize("protocol", GAME)
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", "exited with status 1, saying 'out of cheese'"),
        ("hang", "hangs: no answer"),
        ("illegal", "played the illegal move"),
        ("nonsense", "no point of this board"),
        ("refuse", "refused"),
    ],
)
def test_a_failing_engine_is_named_counts_for_nothing_and_leaves_no_process(registry, protocol, fault, message):
    name, timeout = engine(protocol, fault), "2s" if fault == "hang" else "60s"
    status, out, err = zero(
        "match", name, "random", "--game", GAME[protocol], "--games", 4, "--engine-timeout", timeout
    )
    assert (status, out) == (1, "") and f"The engine {protocol}:{Path(sys.executable).name} (" in err and message in err
    assert stored_games(registry) == [] and not survivors()


def test_games_finished_before_a_crash_are_kept_and_rated(registry):
    assert (
        zero("match", engine("gomocup", "crash", 400), "random", "--game", "caro", "--games", 4000, "--seed", 0).status
        == 1
    )
    games = stored_games(registry)
    assert games and played(make_game("caro"), *(f"{each.opening} {each.moves}" for each in games)).states.done.all()
    assert Ratings(registry, 1).named("random").games == len(games)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 1), (signal.SIGINT, 130)])
def test_stopping_the_match_ends_its_engines(number, status):
    command = [*ZERO, "match", engine("gtp", "hang"), "random", "--game=go5", "--games=2", "--engine-timeout=5m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not Path("pids").exists() or len(Path("pids").read_text().split()) < 2:
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(number)
        _, said = process.communicate(timeout=120)  # so it was not the engine's deadline that ended it
    assert process.returncode == status and "Traceback" not in said and not survivors()


@pytest.mark.parametrize(
    ("agent", "game", "status", "message"),
    [
        ("gtp:no-such-engine --flag", "go5", 1, "is missing: there is no program 'no-such-engine'"),
        ("gtp:", "go5", 2, "needs a command"),
        ("gtp:'open", "go5", 2, "Cannot read the command"),
        ("gnugo:11", "go5", 2, "from 0 to 10"),
        ("gnugo:1", "caro", 2, "cannot play caro"),
        ("gomocup:brain", "connect4", 2, "cannot play connect4"),
        ("gtp:true; touch made", "go5", 1, "no program 'true;'"),
        ("gtp:true && touch made $(touch made)", "go5", 1, "crashed"),
    ],
)
def test_bad_engines_and_no_shell(agent, game, status, message):
    result = zero("match", agent, "random", "--game", game, "--games", 2)
    assert result.status == status and message in result.err and not Path("made").exists()


@pytest.mark.slow
def test_an_engine_in_the_registry_never_runs_unless_it_is_named_again():
    assert zero("match", engine("gtp"), "random", "--game", "go5", "--games", 8).status == 0
    Path("pids").unlink()
    assert zero("arena", "go5", "--pool", "rollout:1", "--games", 16).status == 0
    assert not Path("pids").exists()


@pytest.mark.slow
def test_an_engine_that_drops_the_command_after_each_move_plays_whole_games_as_a_sound_one_does(tmp_path):
    def games(fault):
        words = ("--game", "caro", "--games", 2, "--seed", 0, "--home", fault, "--json")
        match = zero("match", engine("gomocup", fault), "random", *words)
        assert match.json["games"] == 2 and "hangs" not in match.err  # it never took a whole --engine-timeout
        return [each["moves"] for each in zero("records", "caro", "--home", fault, "--json").json]

    assert games("drops") == games("none") and not survivors()


@pytest.mark.parametrize("protocol", GAME)
@pytest.mark.slow
def test_an_engine_that_hangs_once_is_started_again(protocol):
    Path("positions").write_text("-")
    words = ("--game", GAME[protocol].replace("caro", "gomoku"), "--positions", "positions", "--engine-timeout", "5s")
    result = zero("analyze", engine(protocol, "hang-once"), *words, "--json")
    assert result.json[0]["move"] in ("pass", "a15") and "Starting it again" in result.err and not survivors()


def test_an_engine_that_stops_reading_cannot_block_a_write():
    process = Process("deaf", [sys.executable, "-c", "import time; time.sleep(60)"], timeout=0.2)
    process.send("x" * 2**22 + "\n")  # far more than a pipe holds
    assert process._process.poll() is None  # `send` did not wait for its end
    with pytest.raises(NoAnswer):
        process.read()
    process.close("quit\n")
