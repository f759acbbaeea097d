import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import jax
import pytest

from helpers import EXAMPLES, FIXTURES, ZERO, encoded, flags, played, stored_games, survivors, tiny, zero
from zero import ZeroError, run_match
from zero.registry.ratings import Ratings

SPY, FAULTY = "bots.py:Spy", "bots.py:Faulty"


@pytest.fixture(autouse=True)
def bots(tmp_path):
    return Path(shutil.copy(FIXTURES / "bots.py", tmp_path))


def seen():
    return [json.loads(line) for line in Path("seen").read_text().splitlines()]


def analyze(bot, game, *positions):
    Path("positions").write_text("\n".join(positions))
    return zero("analyze", bot, "--game", game, "--positions", "positions", "--json")


def test_it_is_shown_the_position_and_gets_its_options_in_a_process_of_its_own():
    (view,) = analyze(f"{SPY},depth=3,rate=0.5,book=a/b c.txt,sims=4", "tictactoe", "b2 A1 c3").json
    (shown,), game = seen(), encoded("tictactoe")
    assert (shown["moves"], shown["seat"], shown["legal"]) == (["b2", "a1", "c3"], 1, view["legal"])
    assert shown["observation"] == jax.jit(jax.vmap(game.observe))(played(game, "b2 a1 c3").states)[0].tolist()
    assert (
        shown["options"] == {"depth": 3, "rate": 0.5, "book": "a/b c.txt", "sims": 4} and view["move"] == shown["move"]
    )
    assert str(os.getpid()) not in Path("pids").read_text().split() and not survivors()


def test_hidden_information_stays_hidden():
    assert analyze(SPY, "nothanks", "seed=3 pass").json[0]["move"] and seen()[0]["moves"] is None


def test_a_seed_repeats_its_games_and_its_generator_differs_between_positions(tmp_path):
    def games(seed, home):
        words = ("match", SPY, "random", "--game", "tictactoe", "--games", 8, "--seed", seed, "--home", home, "--json")
        assert zero(*words).json["a_sims"] is None
        return zero("records", "tictactoe", "--home", home, "--json").json

    first = games(0, "a")
    assert len({each["rng"] for each in seen()}) == len(seen()) > 8
    assert first == games(0, "b") != games(1, "c")


def test_what_it_prints_stays_out_of_the_json():
    command = [*ZERO, "match", SPY, "random", "--game", "tictactoe", "--games", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["games"] == 2 and "thinking" in done.stderr


def test_an_edited_bot_is_a_new_player_and_a_moved_or_resaved_one_is_not(bots, tmp_path):
    def row(bot, games):
        rows = zero("arena", "tictactoe", "--pool", bot, "--games", games, "--json").json
        return next((each["agent"], each["rated_games"]) for each in rows if "Spy" in each["agent"])

    name, games = row(f"{SPY},b=1,a=x", 24)
    assert re.fullmatch(r"bots\.py:Spy,a=x,b=1 \([0-9a-f]{8}\)", name) and games > 0
    (elsewhere := tmp_path / "my bots, new").mkdir()
    (elsewhere / "bots.py").write_bytes(bots.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert row(f"{elsewhere}/{SPY}, a=x, b=1", 0) == row(name, 0) == (name, games)
    assert row(f"{SPY},b=2,a=x", 0)[1] == 0
    Path("x").write_text("weights")  # an option that names a file brings that file in
    assert row(f"{SPY},b=1,a=x", 0)[1] == 0
    Path("x").unlink()
    bots.write_text(bots.read_text() + "# edited\n")
    assert row(f"{SPY},b=1,a=x", 0)[1] == 0 and "has been edited" in zero("arena", "tictactoe", "--pool", name).err


def test_its_code_runs_only_when_it_is_named_to_play(trained):
    assert zero("match", SPY, "first", "--games", 18).status == 0
    Path("pids").unlink()
    for words in (
        "arena tictactoe --games 32",
        "report",
        "records tictactoe",
        "show first",
        f"ls --reach {SPY}",
        "doctor",
    ):
        assert zero(*words.split()).status == 0
    assert zero("train", "tictactoe", "--opponent", SPY).status == zero("export", SPY).status == 2
    assert not Path("pids").exists()


def test_a_module_is_found_without_running_its_package_here(bots, monkeypatch):
    (package := bots.parent / "stable").mkdir()
    bots.rename(package / "__init__.py")
    (package / "inner.py").write_text("from stable import Spy\n")
    assert analyze("stable.inner:Spy", "tictactoe", "-").json[0]["move"]
    assert str(os.getpid()) not in Path("pids").read_text().split()
    assert "no module 'stable.outer'" in analyze("stable.outer:Spy", "tictactoe", "-").err


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("illegal", "played the illegal move"),
        ("number", "returned 4, expected the name of a legal move"),
        ("nothing", "returned None"),
        ("raise", "in move: KeyError: 'planted'"),
        ("hang", "in move: no answer for 1 s"),
        ("crash", "in move: its process crashed"),
    ],
)
def test_a_failure_names_the_class_and_the_position_and_keeps_finished_games(registry, fault, cause):
    words = ("--game", "tictactoe", "--games", 32, "--seed", 0, "--engine-timeout", "1s" if fault == "hang" else "60s")
    status, out, err = zero("match", f"{FAULTY},fault={fault},after=8", "random", *words)
    assert (status, out) == (1, "") and FAULTY in err and cause in err and not survivors()
    game, position = encoded("tictactoe"), err.rpartition("led there: ")[2].strip()
    assert len(position.split()) == 8 and not played(game, position).states.done[0]
    games = stored_games(registry)
    assert 0 < len(games) < 32 and played(game, *(f"{each.opening} {each.moves}" for each in games)).states.done.all()
    assert Ratings(registry, 1).named("random").games == len(games)


def test_the_position_is_the_one_that_failed_with_its_seed():
    failed = analyze(
        f"{FAULTY},fault=raise,after=2", f"{EXAMPLES}/pig.py:Pig", "seed=1", "seed=2 roll", "seed=3", "seed=7 roll roll"
    )
    assert failed.status == 1 and failed.err.endswith("led there: seed=7 roll roll\n")


@pytest.mark.parametrize(
    ("bot", "status", "cause"),
    [
        ("nowhere.py:Bot", 2, "Cannot read"),
        ("bots.py", 2, "Name the class too"),
        ("./bots.py:2Spy", 2, "A bot is FILE.py:CLASS"),
        ("bots.py:Spi", 2, "Did you mean 'Spy'"),
        ("bots.py:Spy,depth", 2, "KEY=VALUE"),
        ("bots.py:Mute", 1, "has no method `move(position)`"),
        (f"{FAULTY},depth=1", 1, "unexpected keyword argument 'depth'"),
        (f"{FAULTY},fault=start", 1, "in __init__: ValueError: planted"),
        ("broken.py:Bot", 1, "broken.py, line 1"),
    ],
)
def test_a_bot_that_cannot_start_is_refused_before_it_gets_a_row(registry, bot, status, cause):
    Path("broken.py").write_text("class Bot(:")
    refused = zero("match", bot, "random", "--game", "tictactoe")
    assert refused.status == status and cause in refused.err
    assert not any(".py" in name for name in registry.results.player_names(1).values())


def test_a_file_s_suffix_may_be_in_capitals():
    shutil.copy("bots.py", "BOTS.PY")
    shutil.copy(EXAMPLES / "boxes.py", "BOXES.PY")
    played = zero("match", "BOTS.PY:Spy", "random", "--game", "BOXES.PY:Boxes", "--games", "2", "--json")
    assert json.loads(played.out)["games"] == 2


def test_a_person_and_a_controller_can_play_it():
    shown = zero("play", SPY, "--game", "tictactoe", typed="b2\nquit\n").out
    assert f"O plays {seen()[0]['move']}." in shown and len(seen()) == 1
    answer = zero("gtp", SPY, "--game", "go5", typed="genmove b\n").out
    assert answer == f"= {seen()[-1]['move']}\n\n" and not survivors()


def test_the_alphabeta_example_sees_forced_lines_and_beats_random():
    bot = f"{EXAMPLES}/alphabeta_bot.py:AlphaBeta"
    win, block, fork = (each["move"] for each in analyze(bot, "connect4", "1 2 1 2 1 2", "7 1 7 1 7", "4 4 5 5").json)
    assert (win, block) == ("1", "7") and fork in "36"
    assert zero("match", bot, "random", "--game", "connect4", "--games", 20, "--seed", 0, "--json").json["wins"] >= 19


def test_the_onnx_example_plays_as_the_network_that_it_was_exported_from(trained):
    assert zero("export", "first", "-o", "first.onnx").status == 0
    positions = ("-", "b2", "a1 b2 c3", "a1 a2 b1 b2", "c1 b1 a3")
    ours, theirs = (
        analyze(each, "tictactoe", *positions).json
        for each in ("first,sims=0", f"{EXAMPLES}/onnx_bot.py:OnnxBot,model=first.onnx")
    )
    assert [each["move"] for each in ours] == [each["move"] for each in theirs]


@pytest.mark.slow
def test_the_onnx_example_mixes_its_moves_if_the_agent_does():
    assert zero("train", "openspiel:kuhn_poker", "--iterations=1", "--no-rate", *flags(tiny("mmd"))).status == 0
    assert zero("export", "-o", "kuhn.onnx").status == 0
    bot = f"{EXAMPLES}/onnx_bot.py:OnnxBot,model=kuhn.onnx"
    assert {each["move"] for each in analyze(bot, "openspiel:kuhn_poker", *["seed=1"] * 64).json} == {"0", "1"}


def test_the_manual_s_bot_plays():
    Path("bot.py").write_text(
        (EXAMPLES.parent / "docs" / "own-bot.md").read_text().split("```")[1].removeprefix("python")
    )
    assert zero("match", "bot.py:Bot", "random", "--game", "connect4", "--games", 4, "--json").json["games"] == 4


def test_a_file_s_name_stays_text_in_a_spreadsheet(bots):
    bots.rename("=bots.py")
    assert zero("match", "=bots.py:Spy", "random", "--game", "tictactoe", "--games", 2).status == 0
    assert zero("records", "tictactoe", "--format", "csv").out.count("'=bots.py:Spy") == 2


@pytest.mark.parametrize(("stochastic", "distinct"), [("false", 18), ("true", 40)])
def test_a_repeated_opening_counts_again_only_if_it_declares_that_it_is_stochastic(stochastic, distinct):
    match = zero("match", f"{SPY},stochastic={stochastic}", SPY + ",a=1", "--game=tictactoe", "--games=40", "--json")
    assert match.json["distinct_games"] == distinct


def test_it_may_write_to_a_file_that_an_option_names():
    assert zero("match", f"{SPY},log=log.txt", "random", "--game=tictactoe", "--games=4", "--json").json["games"] == 4


def test_behind_gomocup_it_gets_the_stones_of_a_board_in_turn():
    typed = "START 9\nBOARD\n0,0,1\n1,0,1\n0,8,2\n1,8,2\n2,8,2\nDONE\n"
    assert zero("gomocup", SPY, "--game=caro", "--engine-timeout=2m", typed=typed).status == 0
    assert [(each["moves"], each["seat"]) for each in seen()] == [(["a1", "a9", "b1", "b9", "c1"], 1)]


def test_python_sets_its_deadline_too_and_refuses_a_class_of_the_running_script():
    with pytest.raises(ZeroError, match=r"no answer for 0\.5 s"):
        run_match(f"{FAULTY},fault=hang", "random", game="tictactoe", games=2, engine_timeout="0.5s")
    with pytest.raises(ZeroError, match="Put it in a file of its own"):
        run_match("__main__:Bot", "random", game="tictactoe")
