import json
import zipfile

import numpy as np
import pytest
import safetensors.numpy

from helpers import TINY_FLAGS, add_run, snapshot, zero
from zero.errors import ZeroError
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.records import Rating
from zero.sharing.transfer import export_agent, import_agent
from zero.storage import archive
from zero.storage.weights import digest

COST = ("game", "algorithm", "iteration", "train_games", "train_seconds", "device", "device_hours")


@pytest.fixture
def exported(trained, tmp_path):
    return export_agent(trained, "first@4", tmp_path / "agent.zero").path


@pytest.fixture
def other(tmp_path):
    return Registry(tmp_path / "other")


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def rewrite(path, change):
    """`change(manifest, files)` edits the export in place."""
    files = members(path)
    manifest = json.loads(files.pop("manifest.json"))
    change(manifest, files)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in ({"manifest.json": json.dumps(manifest)} | files).items():
            file.writestr(name, data)


def test_an_import_plays_identically_keeps_its_cost_and_can_be_rated_and_trained(exported, other, tmp_path):
    assert zero("import", exported, "--home", other.home, "--json").json["new"]
    (tmp_path / "positions").write_text("-\nb2\na1 b2 c3\n")
    here, there = (
        zero("analyze", "first@4", "--positions", "positions", "--json", *home).json
        for home in ([], ["--home", other.home])
    )
    assert here == there
    (here,), (there,) = zero("ls", "--json").json, zero("ls", "--json", "--home", other.home).json
    assert [here[key] for key in COST] == [there[key] for key in COST]
    assert (there["status"], there["elo"]) == ("imported", None)

    rows = zero("arena", "tictactoe", "--pool", "first", "--games", 16, "--json", "--home", other.home).json
    assert next(row for row in rows if row["run"])["rated_games"] > 0
    train = ("train", "tictactoe", "--iterations", 1, "--no-rate", "--json", "--home", other.home, *TINY_FLAGS)
    assert zero(*train, "--from", "first").json["parent"] == "first@4"
    assert "already spent that budget" in zero(*train, "--name", "first").err


def test_the_file_holds_weights_manifest_history_and_card(exported, trained):
    files = members(exported)
    contents, card = json.loads(files["manifest.json"]), files["README.md"].decode()
    assert digest(safetensors.numpy.load(files["weights.safetensors"])) == trained.runs.checkpoints()[-1].sha256
    assert contents["checkpoint"]["run"]["config"]["sims"] == 4
    rated = {(past["cost"]["iteration"], past["sims"]) for past in contents["ratings"]}
    assert rated >= {(1, 32), (2, 32), (4, 0), (4, 32)}  # and the budgets that its ladder has tried as rungs
    assert card.startswith("# first@4") and "With 32 simulations: Elo " in card and "4 iterations" in card


def test_with_no_argument_it_prefers_a_run_that_was_trained_here(trained, tmp_path):
    own = export_agent(trained, path=tmp_path).agent
    only_imports = Registry(tmp_path / "other")
    for home in (trained, only_imports):
        import_agent(home, "connect4-reference")
    assert export_agent(trained, path=tmp_path).agent == own
    assert export_agent(only_imports, path=tmp_path).agent.startswith("connect4-reference@")


def test_a_games_name_means_its_best_agent_or_else_the_one_that_comes_with_zero(trained):
    assert zero("export", "tictactoe", "--json").json["agent"] == zero("export", "best", "--json").json["agent"]
    assert zero("export", "connect4", "--json").json["agent"].startswith("connect4-reference-v3@")
    assert "plays connect4, not caro" in zero("export", "connect4", "--game", "caro").err


def test_with_no_argument_it_takes_the_best_of_the_newest_run(trained, tmp_path):
    assert zero("train", "tictactoe", "--name=newer", "--iterations=2", "--no-rate", *TINY_FLAGS).status == 0
    elos = {"first@1": 9000, "newer@1": 8000, "newer@2": 7000}
    checkpoints = [each for each in trained.runs.checkpoints() if each.name in elos]
    ids = trained.results.enter(
        trained.results.list_of("tictactoe"), [CheckpointSpec(each).identity for each in checkpoints]
    )
    ratings = (Rating(elos[each.name], elos[each.name] - 50, elos[each.name] + 50, 90) for each in checkpoints)
    trained.results.save_ratings(dict(zip(ids, ratings, strict=True)))
    assert zero("export", "--json").json["agent"] == "newer@1" and (tmp_path / "newer-1.zero").exists()


def test_importing_twice_or_at_home_adds_nothing(exported, trained, other):
    import_agent(other, exported)
    for registry in (other, trained):
        before = snapshot(registry.home)
        assert not import_agent(registry, exported).new
        assert snapshot(registry.home) == before


def test_checkpoints_of_one_run_meet_again_and_a_taken_name_is_left_alone(exported, trained, other, tmp_path):
    add_run(other, "FIRST")
    earlier = export_agent(trained, "first@1", tmp_path).path
    names = [import_agent(other, path).checkpoint.name for path in (exported, earlier)]
    assert names == ["first-imported-1@4", "first-imported-1@1"]
    again = export_agent(other, "first-imported-1", tmp_path / "again.zero").path
    assert members(again) == members(exported)


def test_names_in_the_file_never_become_paths(exported, other, tmp_path):
    def change(manifest, files):
        manifest["checkpoint"]["run"]["name"] = "../../escaped"
        files["../escaped"] = b"x"

    rewrite(exported, change)
    before = snapshot(tmp_path)
    assert import_agent(other, exported).checkpoint.name == "escaped@4"
    assert {path: data for path, data in snapshot(tmp_path).items() if not path.is_relative_to(other.home)} == before


def other_weights(manifest, files, rehash, value=0.0):
    weights = {
        name: np.full_like(array, value) for name, array in safetensors.numpy.load(files[archive.WEIGHTS]).items()
    }
    files[archive.WEIGHTS] = safetensors.numpy.save(weights)
    if rehash:
        manifest["checkpoint"]["sha256"] = digest(weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(format=99, checkpoint="anything"), "format 99.*Upgrade"),
        (lambda manifest, _: manifest["checkpoint"].update(format=99), "format 99.*Upgrade"),
        (lambda manifest, _: manifest["checkpoint"]["run"].update(rules_version=2), "rules version 2"),
        (lambda manifest, _: manifest["checkpoint"]["run"].update(game="draughts"), "does not have"),
        (lambda manifest, _: manifest["checkpoint"]["run"].update(game="/tmp/a.py:A"), "spells a name"),
        (lambda manifest, _: manifest["checkpoint"]["recipe"]["network"].update(kind="../a.py:A"), "spells a name"),
        (lambda manifest, _: manifest["checkpoint"]["run"].update(algorithm="\x1b[2J"), "manifest is not valid"),
        (lambda manifest, _: manifest["checkpoint"]["recipe"]["network"].update(channels=17), "damaged: the array"),
        (lambda manifest, _: manifest["checkpoint"]["recipe"]["network"].update(blocks=10**9), "manifest is not valid"),
        (lambda manifest, _: manifest["checkpoint"]["cost"].update(games=-1), "manifest is not valid"),
        (lambda manifest, files: other_weights(manifest, files, rehash=False), "SHA-256"),
        (lambda manifest, files: other_weights(manifest, files, rehash=True, value=np.nan), "not finite"),
        (lambda _, files: files.pop(archive.WEIGHTS), "damaged"),
        (lambda _, files: files.update({archive.WEIGHTS: b"\x80\x04K\x01."}), "damaged"),
        (lambda _, files: files.update({"manifest.json": b"[" * 10**5}), "damaged"),
        (lambda _, files: files.update({"manifest.json": b" " * 2**24}), "too large"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_leaves_nothing(exported, other, change, message):
    rewrite(exported, change)
    with pytest.raises(ZeroError, match=rf"agent\.zero.*{message}"):
        import_agent(other, exported)
    assert not other.home.exists()


def test_an_oversized_file_is_refused_unread(other, tmp_path):
    with (tmp_path / "big.zero").open("wb") as file:
        file.truncate(archive.MAX_BYTES + 2**20)
    with pytest.raises(ZeroError, match=r"big\.zero is too large"):
        import_agent(other, tmp_path / "big.zero")


def test_any_cut_or_flipped_bit_is_refused_or_harmless(exported):
    whole, (contents, weights) = exported.read_bytes(), archive.read_export(exported)
    rng, refused = np.random.default_rng(0), 0
    for place in [*rng.integers(len(whole), size=100), *range(len(whole) - 220, len(whole))]:
        flipped = whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :]
        for data in (flipped, whole[:place]):
            exported.write_bytes(data)
            try:
                read, read_weights = archive.read_export(exported)
                assert (read, digest(read_weights)) == (contents, digest(weights))
            except ZeroError:
                refused += 1
    assert refused > 400
