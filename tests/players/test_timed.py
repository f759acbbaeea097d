"""`AGENT,time=0.5s`. How much search fits into a time is for the benchmarks."""

import itertools
from types import SimpleNamespace

import pytest

from helpers import EXAMPLES, TINY_FLAGS, zero
from zero.errors import UsageError
from zero.games.game_node import GameNode
from zero.players.parse import parse_player
from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, PlayOptions

TIMED = "first@4 (0.01s a move)"


@pytest.mark.parametrize("typed", ["first,time=0.01s", " First@4 , TIME = 10ms", TIMED])
def test_it_has_one_name_which_can_be_typed_back(trained, typed):
    assert parse_player(trained, typed).name == TIMED


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("first,time=0.5", "Give a number and a unit"),
        ("first,time=2h", "from 0.01s to 3600s"),
        ("first,time=1s,sims=8", "one budget"),
        ("first,tim=1s", "Did you mean 'time'"),
        ("random,time=1s", "takes no time"),
    ],
)
def test_a_wrong_time_is_refused(trained, typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_player(trained, typed)


def test_it_is_a_player_of_its_own_whose_rating_follows_its_run(trained):
    before = zero("ls", "--json").json
    match = zero("match", "first,time=0.01s", "random", "--games=16", "--json").json
    assert (match["a"], match["a_sims"], match["games"]) == (TIMED, None, 16) and match["wins"] > match["losses"]
    assert [row["rated_games"] for row in zero("ls", "--json").json] == [row["rated_games"] for row in before]
    assert zero("mv", "first", "moved").status == zero("export", "moved", "--format=run", "-o", "run.zero").status == 0
    assert zero("import", "run.zero", "--home=other").status == 0
    rows = zero("arena", "tictactoe", "--pool=moved,time=0.01s", "--games=0", "--home=other", "--json").json
    (row,) = (row for row in rows if row["run"])
    assert (row["agent"], row["sims"], row["rated_games"]) == ("moved@4 (0.01s a move)", None, 16)
    assert zero("ls", "--anchor=moved,time=0.01s", "--json").json[0]["anchor"] == row["agent"]


@pytest.mark.parametrize(
    "words", [("train", "tictactoe", "--algo=ppo", "--opponent"), ("ladder", "tictactoe", "--build")], ids=str
)
def test_what_must_be_alike_on_every_machine_takes_no_time(trained, words):
    refused = zero(*words, "first,time=1s")
    assert refused.status == 2 and "Give it sims" in refused.err


@pytest.mark.parametrize("as_engine", [False, True])
def test_it_stops_at_its_time_and_goes_on_from_its_tree_after_the_reply(trained, monkeypatch, as_engine):
    """On a clock that takes a millisecond each time that it is read."""
    agent, ticks = load_agent(trained, "first,time=0.1s"), itertools.count()
    for module in ("players.timed", "playing.competitor"):
        monkeypatch.setattr(f"zero.{module}.time", SimpleNamespace(monotonic=lambda: next(ticks) / 1000))
    choose, start = (Competitor(agent, PlayOptions()) if as_engine else agent).choose, GameNode.start(agent.rules)

    def visits(node):
        tree = choose(node).tree
        return tree.visits[tree.children(0)].sum()

    choice = choose(start)
    assert 90 < next(ticks) <= 102
    node = start.after(int(choice.move)).after(int(choice.tree.move[choice.tree.main_line(choice.move)[1]]))
    continued = visits(node)
    agent.close()  # which forgets its trees
    assert continued > visits(node)


@pytest.mark.parametrize(("game", "algorithm"), [(f"{EXAMPLES}/pig.py:Pig", "alphazero"), ("tictactoe", "muzero")])
@pytest.mark.slow
def test_it_searches_python_games_with_dice_and_learned_models(game, algorithm):
    assert zero("train", game, "--algo", algorithm, "--iterations=1", "--no-rate", *TINY_FLAGS).status == 0
    assert zero("play", "latest,time=0.01s", "--seat=1", "--seed=1", typed="hint\n").out.count("Main line: ") == 1
