"""An agent keeps the recipe that it was trained with, and agents with different recipes meet."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from helpers import EXAMPLES, FIXTURES, TINY_FLAGS, zero
from zero import networks
from zero.games.catalog import GAMES, make_game
from zero.players import shipped
from zero.recipes import encoders
from zero.runtime.plugins import classes_by_kind
from zero.storage.archive import read_export, write_archive
from zero.storage.recipe import RAW, NetworkSpec, Recipe, earlier_settings
from zero.trainer.like import repeating
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request

RAW_RECIPE = ("--set", "encoder=raw", "--set", "tactics=raw")

ENCODER = """
from zero.recipes.encoders import Encoder

class Signs(Encoder):
    kind, state_layout = "signs", "k_in_a_row"

    def observe(self, state):
        seen = self.game.observe(state).astype(int)
        return seen[..., :1] - seen[..., 1:2]
"""
NETWORK = """
from typing import ClassVar
from zero.networks.layers import Linear
from zero.networks.network import Network, Prediction

class OneLayer(Network):
    layer: Linear
    kind: ClassVar = "one_layer"

    def __init__(self, game, blocks, channels, key):
        self.layer = Linear(game.observation_spec.size, game.num_moves + 2, key, 0.1)

    def __call__(self, observation):
        outputs = self.layer(observation.ravel())
        return Prediction(outputs[2:], outputs[:2])
"""


def train(name, *more):
    return zero("train", "tictactoe", "--name", name, "--iterations=1", "--no-rate", *TINY_FLAGS, *more)


def stored_recipe(registry, run):
    return json.loads(max(registry.home.glob(f"runs/{run}/checkpoints/*/manifest.json")).read_text())["recipe"]


def test_agents_with_different_recipes_play_each_other_and_train_against_each_other(trained):
    assert train("bare", *RAW_RECIPE, "--opponent", "first", "--set", "opponent_sims=2").status == 0
    network = {"kind": "dense", "blocks": 2, "channels": 16, "model": False}
    recipe = {"encoder": RAW, "tactics": RAW, "network": network, "search_version": 2, "structure": None}
    assert stored_recipe(trained, "bare") == recipe | {"samples": False}
    assert stored_recipe(trained, "first")["encoder"] == stored_recipe(trained, "first")["tactics"] == "k_in_a_row"
    assert zero("match", "bare", "first", "--games=4", "--json").json["games"] == 4

    Path("threat").write_text("a1 b1 a2")  # only a3 does not lose at once
    (with_tactics,), (without,) = (zero("analyze", n, "--positions=threat", "--json").json for n in ("first", "bare"))
    assert [each["move"] for each in with_tactics["candidates"]] == ["a3"] and len(without["candidates"]) > 1


@pytest.mark.slow
def test_weights_bring_their_encoder_to_a_new_run_and_to_a_bot(registry):
    assert train("bare", *RAW_RECIPE).status == train("child", "--from", "bare").status == 0
    assert stored_recipe(registry, "child")["encoder"] == RAW
    assert "bare@1 has encoder = raw" in train("other", "--from=bare", "--set=encoder=k_in_a_row").err
    assert zero("export", "bare", "-o", "bare.html").status == 0 and Path("bare.html").exists()

    assert zero("export", "bare", "-o", "bare.onnx").status == 0
    Path("positions").write_text("-\nb2\nb2 a1\nb2 a1 c3")
    players = (["bare,sims=0"], [f"{EXAMPLES}/onnx_bot.py:OnnxBot,model=bare.onnx", "--game=tictactoe"])
    own, bots = (zero("analyze", *each, "--positions=positions", "--json").json for each in players)
    assert [each["move"] for each in own] == [each["move"] for each in bots]


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    """Adds a file to a package, as if it lay in that package's folder."""

    def add(package, name, text):
        (folder := tmp_path / name).mkdir()
        (folder / f"{name}.py").write_text(text)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        classes_by_kind.cache_clear()

    yield add
    classes_by_kind.cache_clear()


def test_an_encoder_and_a_network_are_one_new_file_each(trained, add_file):
    add_file(encoders, "signs", ENCODER)
    add_file(networks, "one_layer", NETWORK)
    assert train("new", "--set=encoder=signs", "--set=network=one_layer").status == 0
    recipe = stored_recipe(trained, "new")
    assert (recipe["encoder"], recipe["tactics"], recipe["network"]["kind"]) == ("signs", "k_in_a_row", "one_layer")
    assert zero("match", "new", "first", "--games=2", "--sims=0", "--json").json["games"] == 2


@pytest.mark.parametrize("setting", ["encoder=go", "tactics=go", "encoder=k_in_a_rov"])
def test_a_part_that_does_not_fit_the_game_is_refused_before_a_run_exists(registry, setting):
    refused = train("run", "--set", setting)
    assert refused.status == 2 and "tictactoe has no" in refused.err and "k_in_a_row" in refused.err
    assert not registry.runs.all()


def test_an_export_with_an_encoder_that_this_zero_lacks_is_refused(registry):
    contents, weights = read_export(FIXTURES / "format-1" / "tictactoe.zero")
    recipe = replace(contents.checkpoint.recipe, encoder="later")
    manifest = replace(contents.checkpoint, stored_recipe=recipe)
    write_archive(Path("later.zero"), replace(contents, checkpoint=manifest), weights, "")
    refused = zero("import", "later.zero")
    assert refused.status == 1 and "has no encoder 'later' in this zero" in refused.err and not registry.runs.all()


def test_agents_that_were_stored_without_a_recipe_get_the_one_that_they_had():
    for name in GAMES:
        assert earlier_settings(name)["encoder"] == (make_game(name).state_layout or RAW)
    assert [earlier_settings(name)["tactics"] for name in ("go9,komi=7", "go9.py:Go")] == ["go", RAW]
    manifest = read_export(shipped.file_of("go9-reference-v2"))[0].checkpoint
    assert manifest.recipe == Recipe("go", "go", NetworkSpec("rings", 5, 32), search_version=1)


@pytest.mark.slow
def test_a_run_from_before_recipes_differs_in_no_setting_from_a_new_one():
    shutil.unpack_archive(FIXTURES / "release-0.2.0" / "home.zip", "old")
    assert zero("train", "--like=grown", "--name=new", "--iterations=1", "--no-rate", "--home=old").status == 0
    assert not {"encoder", "tactics"} & {*zero("compare", "grown", "new", "--json", "--home=old").json["differences"]}


def test_a_run_that_is_repeated_on_another_game_gets_that_game_s_encoder(trained):
    assert plan_run(trained, repeating(trained, "first", Request("go5"))).info.config["encoder"] == "go"
