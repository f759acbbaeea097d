"""What a game can do follows from what it declares, so a copy of a built-in game's file can do all that it can."""

import inspect
import itertools
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import FIXTURES, ROOT, TINY_FLAGS, add_run, flags, preset, tiny, zero
from pages import ask
from zero.arena.rating.anchors import anchors_of
from zero.games.adapters.checked import CheckedGame
from zero.games.catalog import canonical_name, make_game
from zero.games.game import Game
from zero.games.standards import SGF_GOMOKU, sgf_game_type
from zero.games.traits import Traits
from zero.playing.agent import load_agent
from zero.playing.web import make_app
from zero.registry import Registry
from zero.trainer.algorithms import LEARNERS
from zero.trainer.plan.settings import default_budget

pytestmark = pytest.mark.slow

BUILT_IN = ROOT / "zero" / "games" / "builtin"
COPIES = {
    "tictactoe": "k_in_a_row.py:KInARow,rows=3,columns=3,k=3,opening_plies=1",
    "connect4": "k_in_a_row.py:KInARow,rows=6,columns=7,k=4,gravity=true",
    "caro": "k_in_a_row.py:KInARow,rows=9,columns=9,k=5,pro_distance=3",
    "go5": "go.py:Go,size=5",
    "nothanks": "no_thanks.py:NoThanks,players=3",
}


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = shutil.copytree(BUILT_IN, tmp_path_factory.mktemp("mine"), dirs_exist_ok=True)
    return {name: f"{folder}/{copy}" for name, copy in COPIES.items()}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_has_every_trait_and_gets_the_same_presets_and_anchors(name, copies, devices):
    original, copy = make_game(name), make_game(copies[name])
    traits = [trait for trait in dir(Traits) if not trait.startswith("_") and trait != "fingerprint"]
    np.testing.assert_equal(*({trait: getattr(game, trait) for trait in traits} for game in (copy, original)))
    assert anchors_of(copy) == anchors_of(original)
    for kind, seconds in itertools.product(LEARNERS, (60, 10**5)):
        assert preset(copies[name], devices, kind, seconds) == preset(name, devices, kind, seconds)


def test_the_wrapper_leaves_no_method_of_a_game_to_its_default():
    methods = {name for name, member in vars(Game).items() if inspect.isfunction(member) and not name.startswith("_")}
    assert methods - set(vars(CheckedGame)) == {"step"}  # which calls `play`


@pytest.mark.parametrize("name", ["connect4", "go5", "caro"])
def test_a_copy_trains_to_the_same_weights(name, copies, registry):
    for game in (name, copies[name]):
        assert (
            zero("train", game, "--iterations=1", "--no-rate", *TINY_FLAGS, "--set=blocks=1", "--set=channels=8").status
            == 0
        )
    original, copy = registry.runs.checkpoints()
    assert copy.run.info.config == original.run.info.config and copy.sha256 == original.sha256


@pytest.mark.parametrize("name", ["tictactoe", "go5"])
def test_a_copy_has_the_same_games_records_and_report(name, copies):
    def views(game, home):
        def run(*words):
            result = zero(*words, "--home", home)
            assert result.status == 0, result.err
            return result.out

        run("match", "rollout:4", "random", "--game", game, "--games=4", "--seed=0")
        add_run_of_the_rated_game(Registry(home))
        Path("game.sgf").write_text(sgf := run("records", canonical_name(game), "--format=sgf"))
        replays = json.loads(run("report", "--json"))[0]["games"]
        assert all(each["positions"][-1]["pieces"] for each in replays) and replays
        reviewed = [
            each["played"]
            for each in json.loads(run("analyze", "random", "--game", game, "--positions=game.sgf", "--json"))
        ]
        return sgf, run("records", game, "--format=csv"), replays, reviewed

    assert views(copies[name], "copy") == views(name, "original")


@pytest.mark.parametrize(("name", "position"), [("connect4", "1 2 1 2 1 2 1"), ("go5", "C3 pass pass")])
def test_a_copy_gets_the_same_play_page(name, position, copies, registry):
    def page(game):
        app = make_app(load_agent(registry, "random", game))
        shown = ask(app, "board", seat=0, position=position)
        assert shown["pieces"] and shown["result"]
        return ask(app, "game") | {"game": None, "rungs": None}, shown  # a ladder goes by name

    assert page(copies[name]) == page(name)


def test_a_copy_speaks_gtp_and_gomocup_from_both_sides(copies):
    typed = "play b c3\nplay b c4\nkomi 0.5\nplay w c4\nfinal_score\nshowboard\n"
    said = [zero("gtp", "random", "--game", game, typed=typed).out for game in (copies["go5"], "go5")]
    assert said[0] == said[1] and "B+24.5" in said[0]
    assert zero("gomocup", "random", "--game", copies["caro"], typed="START 9\nBEGIN\n").out == "OK\n4,4\n"
    for protocol, game in (("gtp", "go5"), ("gomocup", "caro")):
        engine = f"{protocol}:{sys.executable} {FIXTURES}/engine.py {protocol} none"
        assert zero("match", engine, "random", "--game", copies[game], "--games=2", "--json").json["games"] == 2


def test_a_python_game_can_declare_the_same(registry):
    game = f"{FIXTURES}/pictured.py:Row"
    assert zero("train", game, "--no-rate", "--iterations=1", *TINY_FLAGS).status == 0
    rules = make_game(game)
    assert default_budget(rules).seconds == 120 and registry.runs.all()[0].info.config["learning_rate"] == 0.002
    assert [each.name for each in anchors_of(rules)] == ["random", "rollout:2"]
    shown = zero("play", "pictured.py:Row,sims=0", typed="left\nmiddle\nright\n").out  # a game's name: its best agent
    assert "against row-1@1" in shown and " X " in shown and "(O)" in shown and "a full row, 2 to 1" in shown
    assert zero("match", "row-1", "random", "--games=2", "--sims=0").status == 0
    assert {line.rpartition(",")[2] for line in zero("records", game, "--format=csv").out.splitlines()[1:]} == {
        "'=full row"
    }
    assert sorted(zero("report", "--json").json[0]["games"][0]["positions"][-1]["pieces"]) == [0, 0, 1]
    app = make_app(load_agent(registry, "random", game))
    assert ask(app, "board", seat=0, position="middle")["pieces"] == [-1, 0, -1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"minutes": 2', '"minutes": -2', "its training_preset.minutes is wrong"),
        ('"learning_rate"', '"learning_rat"', "training_preset is wrong. Unknown setting 'learning_rat'"),
    ],
)
def test_a_wrong_declaration_is_named(old, new, cause):
    Path("mine.py").write_text((FIXTURES / "pictured.py").read_text().replace(old, new))
    result = zero("train", "mine.py:Row") if "preset" in cause else zero("check", "mine.py:Row", "--games=2")
    assert result.status == 1 and cause in result.out + result.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[self.cells]", "[[7, 7, 7]]", "`picture` returns [[7, 7, 7]], expected rows of cells"),
        ("[self.cells]", "self.cels", "in picture: AttributeError"),
        ('"=full row"', "True", "`ending` returns True"),  # a helper that only shares the name
    ],
)
def test_a_display_method_that_fails_gets_one_warning_and_stops_nothing(old, new, cause):
    Path("mine.py").write_text((FIXTURES / "pictured.py").read_text().replace(old, new))
    checked = zero("check", "mine.py:Row", "--games=4")
    assert checked.status == 0 and checked.err.count(cause) == 1
    assert zero("match", "random", "rollout:2", "--game", "mine.py:Row", "--games=4", "--json").json["games"] == 4
    assert "You " in zero("play", "random", "--game", "mine.py:Row", typed="left\nmiddle\nright\n").out


def test_an_oblong_board_works_but_has_no_sgf_though_its_cells_would_make_a_square(copies):
    file = copies["caro"].partition(",")[0]
    kinds = [sgf_game_type(make_game(f"{file},rows={rows},columns={36 // rows},k=4")) for rows in (6, 4)]
    assert kinds == [SGF_GOMOKU, None] and zero("check", f"{file},rows=4,columns=9,k=4", "--games=8").status == 0


def test_a_report_does_without_boards_when_the_file_has_gone(registry):
    shutil.copy(FIXTURES / "pictured.py", "mine.py")
    assert zero("match", "random", "rollout:2", "--game", "mine.py:Row", "--games=2").status == 0
    add_run_of_the_rated_game(registry)
    Path("mine.py").unlink()
    report = zero("report", "--json")
    assert report.json[0]["games"][0]["positions"] == [] and "without boards" in report.err


def add_run_of_the_rated_game(registry):
    (key,) = registry.results.rating_lists().values()
    registry.runs.set_rules_digest(add_run(registry, "run", key.game)[0].run, key.rules_digest)


TASK = """
import gymnasium
open({mark!r}, "w").close()

class Walk(gymnasium.Env):
    action_space, observation_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(6)

    def reset(self, seed=None, options=None):
        self.place = 0
        return 0, {{}}

    def step(self, action):
        self.place += action
        return self.place, float(action), False, False, {{}}

gymnasium.register("me/Walk-v0", Walk, max_episode_steps=5)
"""


@pytest.mark.parametrize("place", ["walk_task", "walk_task.py"])
def test_an_own_gymnasium_task_runs_only_once_the_user_has_named_it(place, tmp_path):
    game, mark = f"gym:{place}:me/Walk-v0", tmp_path / "ran"
    Path("walk_task.py").write_text(TASK.format(mark=str(mark)))
    row = zero("train", game, "--algo=a2c", "--iterations=1", "--no-rate", "--json", *flags(tiny("a2c"))).json
    assert row["game"] == game and zero("export", "-o", "walker.zero").status == 0
    mark.unlink()
    there = ("--home", "other")
    assert "has not been given" in zero("import", "walker.zero", *there).err
    assert "has not been given" in zero("match", "latest", "random", *there).err
    assert zero("report", *there).status == 0 and "YOUR_GAME" in zero("ls", *there).out and not mark.exists()
    assert zero("import", "walker.zero", "--game", game, *there).status == 0
    assert zero("match", "latest", "random", "--games=8", "--json", *there).json["scale"] == "return"
