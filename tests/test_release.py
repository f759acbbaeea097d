"""What release 0.1.0 stored. `record.py`, beside the fixtures, says how that release made them."""

import json
import shutil

import jax
import pytest

from helpers import FIXTURES, as_listed_now, assert_plays_as, part_of, zero
from zero.runtime import fingerprints

pytestmark = pytest.mark.slow

RELEASE = FIXTURES / "release-0.1.0"
RUNS, VIEWS = (json.loads((RELEASE / f"{name}.json").read_bytes()) for name in ("runs", "views"))
ENGINE = "gomocup:python3 engine.py gomocup none"
# The runs that compile much of their own are left to `make test-slow`.


@pytest.fixture(autouse=True)
def users_files(tmp_path):
    shutil.copytree(RELEASE / "code", tmp_path, dirs_exist_ok=True)
    drop = tmp_path / "drop.py"  # the changelog's upgrade step
    drop.write_text(drop.read_text().replace("zero.agents.layers", "zero.networks.layers"))
    with jax.numpy_rank_promotion("allow"):  # pgx does not write for the strict setting
        yield


@pytest.fixture
def old_home(home):
    shutil.unpack_archive(RELEASE / "home.zip", home)


def own_code(run):
    return {"--game": run["game"], "--network": run["network"] or ""}


def assert_plays_as_recorded(name, views, tolerance=1e-4):
    assert_plays_as(name, RUNS[name]["positions"], views, tolerance)


def test_the_home_has_all_its_runs_ratings_games_and_tags(old_home):
    for words, recorded in VIEWS.items():
        recorded = list(map(as_listed_now, recorded)) if words == "ls --all" else recorded
        shown = zero(*words.split(), "--json").out.replace("gomocup:python3 (27ee352f)", ENGINE)  # its name is shorter
        assert part_of(json.loads(shown), recorded) == recorded
    assert zero("doctor").status == 0


def test_old_games_count_for_the_same_players(old_home):
    before = {row["agent"]: row for row in VIEWS["ls --all"]}["alphazero@2"]
    rows = zero("arena", "tictactoe", "--pool", "alphazero", "--games", 0, "--json").json
    assert (rows := {row["agent"]: row for row in rows})["alphazero@2"]["rated_games"] == before["rated_games"] > 0
    assert rows["alphazero@2"]["elo"] == pytest.approx(before["elo"])
    rows = zero("arena", "caro", "--pool", ENGINE, "--games", 0, "--json").json
    assert next(row["rated_games"] for row in rows if row["agent"].startswith("gomocup:python3 (")) == 4


@pytest.mark.parametrize("name", list(RUNS))
def test_a_run_plays_the_same_moves_and_resumes_to_the_same_network(old_home, name):
    run = RUNS[name]
    train = ["train", run["game"], "--name", name, "--no-rate", "--json"]
    train += ["--set", f"network={run['network']}"] * bool(run["network"])
    assert zero(*train).json["iteration"] == 2  # which also tells the home where the user's files are now
    assert_plays_as_recorded(name, run["views"])
    assert zero(*train, "--iterations", 3).json["train_games"] == run["resumed_games"]
    assert_plays_as_recorded(name, run["resumed_views"], tolerance=1e-3)


@pytest.mark.parametrize("name", list(RUNS))
def test_an_export_plays_the_same_moves(name):
    shutil.unpack_archive(RELEASE / "exports.zip", "exports")
    supplied = [f"{flag}={code}" for flag, code in own_code(RUNS[name]).items() if ".py:" in code]
    assert zero("import", f"exports/{name}.zero", *supplied, "--json").json["agent"] == f"{name}@2"
    assert_plays_as_recorded(name, {"0": RUNS[name]["views"]["0"]})


def test_a_network_is_the_same_player_once_its_import_is_updated(old_home, registry):
    stored = registry.runs.named("own-convolution").info.network_fingerprint
    assert fingerprints.matches(stored, "drop.py:ConvNet") and not fingerprints.matches(stored, "my_net.py:MyNet")
