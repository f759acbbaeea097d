import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import TINY_FLAGS, ZERO, add_run, snapshot, zero
from zero.cli.standings import count, short_device
from zero.games.catalog import GAMES
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Rating, RatingListKey

ROW = "agent run game algorithm iteration train_games train_seconds device device_hours elo elo_low elo_high"
ROW_FIELDS = {*ROW.split(), "rated_games", "status"}


def test_an_empty_registry_says_what_to_type(home):
    assert "zero train connect4" in zero("ls").out and "zero train go9" in zero("ls", "GO9").out
    assert zero("ls", "--json").json == [] and not home.exists()


def test_ls_has_a_row_for_each_run_or_checkpoint(trained):
    (row,) = zero("ls", "--json").json
    assert row.keys() >= ROW_FIELDS and (row["agent"], row["status"], row["device"]) == ("first@4", "finished", "cpu")
    assert row["elo"] is not None and row["mean_return"] is row["mean_return_low"] is row["mean_return_high"] is None
    assert row["device_hours"] == pytest.approx(row["train_seconds"] * len(os.sched_getaffinity(0)) / 3600)
    assert [row["iteration"] for row in zero("ls", "--all", "--json").json] == [1, 2, 4]
    assert zero("ls", "go9", "--json").json == []


def test_ls_fits_80_columns_and_cuts_nothing(registry):
    long = "a-run-with-a-very-long-name-that-someone-liked"
    checkpoints = [*add_run(registry, long, "tictactoe", [12345], "stopped"), *add_run(registry, "go9-1", "go9,komi=7")]
    pool = registry.results.open_list(RatingListKey("tictactoe", 1, "none"))
    players = registry.results.enter(
        pool, [PlayerIdentity(each.id, sims, None, 1) for each in checkpoints for sims in (32, 0)]
    )
    registry.results.save_ratings(dict.fromkeys(players, Rating(2345.2, 2222, 2468.4, 10)))
    text = zero("ls").out
    assert max(len(line) for line in text.splitlines() if ": zero " not in line) <= 80  # a command stays whole
    assert all(word in text for word in (f"{long}@12345", "2345 ±123", "1.23M", "1d10h", "69", "stopped", "go9,komi=7"))


def test_an_unrated_agent_comes_with_the_command_that_rates_it(registry):
    add_run(registry, "one")
    assert "unrated" in zero("ls").out and "zero arena connect4 --pool one@4" in zero("ls").out


@pytest.mark.parametrize(
    ("device", "short"),
    [
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("TPU v5 lite", "TPUv5e"),
        ("Tesla T4+cpu", "T4+cpu"),
        ("NVIDIA A100-SXM4-40GB", "A100"),
    ],
)
def test_short_device_names(device, short):
    assert short_device(device) == short


def test_counts_stay_short():
    assert [count(n) for n in (9999, 10_000, 999_499, 999_999, 1_234_567)] == ["9999", "10k", "999k", "1M", "1.23M"]


def test_home_can_come_before_or_after_the_command(trained, monkeypatch):
    monkeypatch.setenv("ZERO_HOME", "elsewhere")
    assert zero("ls", "--json").json == []
    assert zero("ls", "--json", "--home", trained.home).json == zero("--home", trained.home, "ls", "--json").json != []


def test_printed_commands_reach_the_same_home(tmp_path):
    assert f"--home {tmp_path / 'there'}" in zero("--home", "there", "ls").out and "--home" not in zero("ls").out


def test_games():
    assert [row["game"] for row in zero("games", "--json").json] == list(GAMES)
    assert max(map(len, zero("games").out.splitlines())) <= 80


def test_arena_lists_the_pool_and_the_anchors(trained):
    rows = {row["agent"]: row for row in zero("arena", "TicTacToe", "--pool", "latest:5", "--json").json}
    players = {name for name in rows if not name.startswith("rung:")}
    assert players == {"first@1", "first@2", "first@4", "random", "rollout:4", "rollout:16"} < rows.keys()
    assert all(row.keys() >= ROW_FIELDS and row["elo_low"] <= row["elo"] <= row["elo_high"] for row in rows.values())
    assert (rows["random"]["elo"], rows["random"]["iteration"]) == (0, None) and rows["first@4"]["elo_low"] > 0


def test_match(trained):
    match = zero("match", "first", "random", "--games", 41, "--seed", 0, "--json").json
    assert (match["a"], match["b"], match["games"], match["verdict"]) == ("first@4", "random", 40, "A is stronger")
    assert match["wins"] + match["draws"] + match["losses"] == 40 and match["elo_low"] > 0
    assert "Verdict: B is stronger" in zero("match", "random", "first", "--games", 40, "--seed", 0).out


def test_analyze(trained):
    Path("positions").write_text("-\n\nA1 b1 a2 B2\na1 b1 a2 b2 a3\n")
    start, winning, over = zero("analyze", "first", "--positions", "positions", "--json").json
    assert (start["position"], len(start["legal"]), start["result"]) == ("-", 9, None)
    assert list(start["policy"]) == start["legal"] and sum(start["policy"].values()) == pytest.approx(1)
    assert (winning["position"], winning["move"], winning["value"]) == ("a1 b1 a2 b2", "a3", pytest.approx(1))
    assert (over["move"], over["legal"], over["result"]) == (None, [], [1, -1])
    assert "plays a3" in zero("analyze", "first", "--positions", "positions").out

    Path("windows").write_bytes(b"\xef\xbb\xbf- \r\n\r\nA1\tb1  a2 B2\r\na1 b1 a2 b2 a3")
    assert zero("analyze", "first", "--positions", "windows", "--json").json == [start, winning, over]


def test_settings_come_from_the_preset_then_the_file_then_set(registry):
    Path("my.toml").write_bytes(b"\xef\xbb\xbfsims = 99\r\nLearning-Rate = 1e-3\r\n")
    result = zero("train", "tictactoe", "--iterations", 1, "--no-rate", "--config", "my.toml", *TINY_FLAGS, "--json")
    config = registry.runs.named(result.json["run"]).info.config
    assert (config["sims"], config["learning_rate"], config["network"]) == (4, 0.001, "dense")
    assert "on the CPU" in result.err and "iteration 1," in result.err and "\x1b" not in result.err


def test_with_no_budget_it_uses_the_presets_and_says_so(monkeypatch):
    monkeypatch.setattr("zero.cli.train.STARTED", -(10**6))  # the budget is spent after one step
    assert "for 1m in all.\nThat is the preset's budget" in zero("train", "tictactoe", "--no-rate", *TINY_FLAGS).err


@pytest.mark.slow
def test_a_terminal_gets_a_live_view():
    ours, theirs = pty.openpty()
    command = [*ZERO, "train", "tictactoe", "--iterations", "3", *TINY_FLAGS]
    shown = b""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # noqa: PTH123
            while part := terminal.read(4096):
                shown += part
            raise OSError  # Linux ends a terminal's output with an error, and macOS with nothing
    assert process.returncode == 0
    assert all(word.encode() in shown for word in ("\x1b[2K", "iteration 3", "games/s", "left", "losses: ", "Elo "))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train conect4", "Did you mean 'connect4'"),
        ("train caro --for 10", "90s, 10m"),
        ("train caro --iterations 0", "--iterations must be"),
        ("train caro --seed -1", "--seed must be"),
        ("train caro --name ../out", "Try 'out'"),
        ("train caro --algo alphazer", "Did you mean 'alphazero'"),
        ("train caro --set simms=3", "Did you mean 'sims'"),
        ("train caro --set sims=0", ">= 1"),
        ("train caro --set sims=many", "Expected `int`"),
        ("train caro --set learning_rate=nan", "learning_rate cannot be"),
        ("train caro --set network=resnett", "Did you mean 'resnet'"),
        ("train caro --set sims", "KEY=VALUE"),
        ("train caro --config missing.toml", "Cannot read missing.toml"),
        ("train caro --config illegal", "not valid TOML"),
        ("train caro --config sections", "no sections"),
        ("train caro --config huge", "larger than the limit"),
        ("train caro --cpu --tpu", "only one"),
        ("train tictactoe --name first --set sims=9", "sims = 4, not 9"),
        ("arena go9 --pool latest:5", "zero train go9"),
        ("arena tictactoe --pool frist", "Did you mean 'first'"),
        ("arena tictactoe --games -2", "--games must be"),
        ("arena tictactoe --sims -1", "--sims must be"),
        ("match first first --sims 256 --sims=4", "'RUN,sims=256' 'RUN,sims=4'"),
        ("arena tictactoe --sims 8 --pool first --sims 4", "give it once"),
        ("match first,sims=-1 random", "from 0 (no search) to 4096"),
        ("play connect4,sims=many", "not 'many'"),
        ("rm first,sims=4 --yes", "zero rm first@4"),
        ("match first first@3", "The nearest is first@2"),
        ("match first random --games 1", "at least 2"),
        ("match first random --game go9", "plays tictactoe"),
        ("analyze first --positions illegal", "illegal, line 3: move 2, b2, is illegal. That cell is taken"),
        ("analyze first --positions too-late", "already over"),
        ("analyze first --positions sections", "line 1: '[train]' is not a move"),
        ("analyze first --positions utf16", "not UTF-8"),
        ("ls go8", "Did you mean"),
        ("export -o pipe", "not an ordinary file"),
        ("export random", "no weights"),
        ("export --format onx", "Did you mean 'onnx'"),
        ("export --format dir -o illegal", "is a file"),
        ("import missing.zero", "no file or folder missing.zero"),
        ("import .", "has no manifest.json"),
        ("import http://127.0.0.1:1/a.zero", "not an https address"),
        ("analyze first --positions illegal --tree illegal", "would write over"),
        ("analyze first --positions illegal --tree a.svg --sims 0", "makes none at --sims 0"),
        ("analyze first --positions a.sgf", "Cannot read a.sgf"),
        ("play first --seat 2", "Choose from: first, 0, second, 1."),
        ("play first --port 9000", "Add --web"),
        ("play go7", "zero train go7"),
        ("play connect4 --game go9", "plays connect4, not go9"),
        ("match first go9-reference", "zero import go9-reference"),
        ("gtp first", "GTP is for Go"),
        ("gomocup first", "five in a row"),
    ],
)
def test_a_wrong_call_gets_one_line_and_changes_nothing(trained, tmp_path, words, message):
    Path("illegal").write_text("a1\n\nb2 b2\n")
    Path("too-late").write_text("a1 b1 a2 b2 a3 c3\n")
    Path("sections").write_text("[train]\nsims = 3\n")
    Path("utf16").write_text("a1", "utf-16")
    Path("huge").write_text("#" * (2**20 + 1))
    os.mkfifo("pipe")
    before = snapshot(tmp_path)
    status, out, err = zero(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("flag", "install"), [("--tpu", "jax[tpu]"), ("--gpu", "jax[cuda12]")])
def test_missing_hardware_fails_and_creates_no_run(home, flag, install):
    status, _, err = zero("train", "caro", flag)
    assert status == 1 and install in err and not home.exists()


def test_an_export_that_cannot_be_written_is_named(trained):
    status, _, err = zero("export", "-o", "no/such/folder.zero")
    assert status == 1 and "Cannot write no/such/folder.zero" in err


@pytest.mark.slow
def test_tensorboard_reads_the_log(home):
    row = zero("train", "tictactoe", "--iterations", 2, "--tensorboard", "--json", *TINY_FLAGS).json
    log = EventAccumulator(str(home / "runs" / row["run"] / "tensorboard")).Reload()
    assert [event.step for event in log.Scalars("policy_loss")] == [1, 2]
    assert log.Scalars("elo")[-1].value == pytest.approx(row["elo"])


@pytest.mark.parametrize(
    ("module", "extra", "words"),
    [
        ("tensorboardX", "tensorboard", "train tictactoe --tensorboard"),
        ("onnxruntime", "onnx", "export -o agent.onnx"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(home, monkeypatch, module, extra, words):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in zero(*words.split()).err and not home.exists()
