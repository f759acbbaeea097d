"""Changed rules never pool or resume, and an edit that changes no rule costs nothing."""

import shutil
from pathlib import Path

import pytest

from helpers import FIXTURES, flags, tiny, zero
from zero.games.catalog import make_game
from zero.registry.game_names import game_name
from zero.runtime import fingerprints

GAME = "pile.py:Pile"
PILE = """
from logic import winner

class Pile:
    move_names = ("1", "2")
    max_plies = 30

    def __init__(self, stones=6):
        self.start = stones

    def reset(self):
        self.stones, self.seat, self.ones = self.start, 0, 0

    def legal_moves(self):
        return [move for move in range(2) if move < self.stones]

    def play(self, move):
        self.stones, self.ones = self.stones - move - 1, self.ones + (move == 0)
        if self.is_over():
            return [1, -1] if winner(self) == 0 else [-1, 1]
        self.seat = 1 - self.seat

    def is_over(self):
        return self.stones == 0

    def observe(self):
        return [self.stones / 10]
"""
LAST_WINS, LAST_LOSES = "def winner(game):\n    return game.seat\n", "def winner(game):\n    return 1 - game.seat\n"


@pytest.fixture(autouse=True)
def project():
    Path("pile.py").write_text(PILE)
    Path("logic.py").write_text(LAST_WINS)
    Path("ones.py").write_text("class Ones:\n    def move(self, position):\n        return '1'\n")


def match(game=GAME, a="random", b="ones.py:Ones", *more):
    return zero("match", a, b, "--game", game, "--games", 4, "--json", *more).json


def games_by_list(registry):
    return [len(registry.results.games(each)) for each in registry.results.rating_lists()]


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def train(*more, game=GAME):
    return zero("train", game, "--algo", "a2c", "--no-rate", "--json", *flags(tiny("a2c")), *more)


def test_rules_that_change_in_an_imported_module_get_their_own_rating_list(registry):
    match()
    Path("logic.py").write_text(LAST_LOSES)
    match()
    assert games_by_list(registry) == [4, 4]
    Path("logic.py").write_text(f"# As it was.\n{LAST_WINS}")
    Path("pile.py").write_text(f"{PILE}\n    def describe(self, seat):\n        return 'Some stones.'\n")
    match()
    assert games_by_list(registry) == [8, 4]


def test_a_change_that_random_play_never_meets_shows_in_the_stored_games(registry):
    Path("pile.py").write_text(PILE.replace("stones=6", "stones=24") + "    opening_plies = 0\n")
    match(GAME, "ones.py:Ones", "ones.py:Ones")
    Path("logic.py").write_text("def winner(game):\n    return game.seat ^ (game.ones == 24)\n")
    match(GAME, "ones.py:Ones", "ones.py:Ones")
    first, second = (key.rules_digest for key in registry.results.rating_lists().values())
    assert second.startswith(f"{first}-") and games_by_list(registry) == [4, 4]


@pytest.mark.slow
def test_a_run_goes_on_only_with_its_own_rules_and_observations(registry):
    assert train("--name", "old", "--iterations", 1).status == 0
    Path("logic.py").write_text(LAST_LOSES)
    for refused in (train("--name", "old", "--iterations", 2), zero("match", "old", "random")):
        assert refused.status == 2 and "have changed since old" in refused.err
    assert train("--name", "new", "--from", "old", "--iterations", 1).status == 0
    assert "share no scale" in zero("ls").out and "share no scale" in zero("compare", "old", "new").err

    Path("logic.py").write_text(LAST_WINS)
    assert {row["run"] for row in zero("arena", GAME, "--pool", "all", "--games", 4, "--json").json} == {"old", None}
    assert (again := train("--name", "old", "--iterations", 2)).json["iteration"] == 2 and "Warning" not in again.err
    edit("pile.py", "self.stones / 10", "1 - self.stones / 10")
    assert "observations" in train("--name", "old", "--iterations", 3).err
    assert "other observations" in zero("match", "old", "random").err


def test_an_option_that_repeats_its_default_names_the_same_game(registry):
    assert match(f"{GAME},stones=6")["game"] == match()["game"] == GAME
    assert match(f"{GAME},stones=5")["game"] == f"{GAME},stones=5" and games_by_list(registry) == [8, 4]
    assert len(zero("records", f"{GAME},stones=6", "--json").json) == 8


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("openspiel:breakthrough,rows=8,columns=6", "openspiel:breakthrough,columns=6"),
        ("gym:FrozenLake-v1,bins=11,is_slippery=true,map_name=4x4", "gym:FrozenLake-v1"),
        ("gym:FrozenLake-v1,is_slippery=false", "gym:FrozenLake-v1,is_slippery=false"),
    ],
)
def test_a_library_s_defaults_are_left_out_too(registry, typed, name):
    assert game_name(registry, typed) == name


@pytest.mark.parametrize("game", ["heap/game.py:Heap", "heap.game:Heap"])
def test_a_game_in_a_package(registry, game):
    shutil.copytree(FIXTURES / "tasks" / "heap", "heap")
    match(game)
    edit("heap/logic.py", "START = 7", "START = 8")
    match(game)
    assert games_by_list(registry) == [4, 4]


def test_two_projects_each_get_their_own_module():
    for folder, plies in (("a", 7), ("b", 9)):
        Path(folder).mkdir()
        Path(folder, "limit.py").write_text(f"PLIES = {plies}")
        text = (FIXTURES / "counting.py").read_text() + "\nfrom limit import PLIES\nCounting.max_plies = PLIES\n"
        Path(folder, "game.py").write_text(text)
    assert [make_game(f"{folder}/game.py:Counting").max_plies for folder in "aba"] == [7, 9, 7]


def test_a_class_is_known_by_the_code_that_it_uses():
    text = "import logic\nRATE = 1\ndef used(): return 2\ndef other(): return 3\nclass Net:\n    x = used()\n"
    Path("net.py").write_text(text)
    before = fingerprints.of_reference("net.py:Net")
    for old, new, is_same in (("3", "4  # new", True), ("2", "5", False), ("RATE = 1", "RATE = 0", False)):
        Path("net.py").write_text(text.replace(old, new))
        assert (fingerprints.of_reference("net.py:Net") == before) == is_same
    Path("net.py").write_text(text)
    Path("logic.py").write_text(LAST_LOSES)
    assert fingerprints.of_reference("net.py:Net") != before
