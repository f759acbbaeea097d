import pytest

from helpers import add_run
from zero.errors import UsageError
from zero.players.exports import parse_player_or_game
from zero.players.parse import parse_player, parse_players, parse_pool
from zero.registry.identities import PlayerIdentity
from zero.registry.names import checked_name, nearest_name
from zero.registry.records import Rating, RatingListKey
from zero.registry.standings import standings


@pytest.fixture(autouse=True)
def runs(registry):
    old = add_run(registry, "Old")
    add_run(registry, "komi", "go9,komi=7", iterations=[1])
    add_run(registry, "new", "go9", iterations=[1, 2])
    pool = registry.results.open_list(RatingListKey("connect4", 1, "none"))
    players = registry.results.enter(pool, [PlayerIdentity(each.id, 32, None, 1) for each in old])
    ratings = [Rating(100, 50, 150, 90), Rating(500, 450, 550, 90), Rating(600, 300, 900, 4)]
    registry.results.save_ratings(dict(zip(players, ratings, strict=True)))


@pytest.mark.parametrize(
    ("reference", "game", "name"),
    [
        ("old", None, "Old@4"),
        ("OLD@2", "Connect4", "Old@2"),
        ("latest", None, "new@2"),
        ("latest", "connect4", "Old@4"),
        ("best", "connect4", "Old@2"),  # not the highest estimate, which rests on four games
        ("best", None, "new@2"),
        ("Rollout:064", None, "rollout:64"),
        ("old@2,sims=256", None, "Old@2 (256 sims)"),
        (" Best , Sims=0", "connect4", "Old@2 (0 sims)"),
        ("old,sims=32", None, "Old@4"),
        ("Old@2 (256 sims)", None, "Old@2 (256 sims)"),
        ("gtp:engine  -x a,sims=4", None, "gtp:engine (1035a2ff)"),
    ],
)
def test_references(registry, reference, game, name):
    assert parse_player(registry, reference, game).name == name


@pytest.mark.parametrize(
    ("selectors", "names"),
    [
        (["latest:2"], ["Old@4", "Old@2"]),
        (["latest:5"], ["Old@4", "Old@2", "Old@1"]),
        (["best:1", "old@2", "random"], ["Old@2", "random"]),
        (["latest:1,sims=8", "old", "old,sims=8"], ["Old@4 (8 sims)", "Old@4"]),
        (["old@*,sims=0"], ["Old@1 (0 sims)", "Old@2 (0 sims)", "Old@4 (0 sims)"]),
        (["old@*"], ["Old@1", "Old@2", "Old@4"]),
        (["ALL"], ["Old@4", "Old@2", "Old@1"]),
    ],
)
def test_pools(registry, selectors, names):
    assert [agent.name for agent in parse_pool(registry, selectors, "connect4")] == names


def test_a_game_means_the_best_agent_for_it_or_else_the_one_that_comes_with_zero(registry):
    names = [parse_player_or_game(registry, text).spec.name for text in ("Connect4", "connect4,sims=8", "caro")]
    assert names == ["Old@2", "Old@2 (8 sims)", "caro-reference-v2"]


def test_best_is_of_the_game_that_the_other_agent_plays(registry):
    game, agents = parse_players(registry, ["best", "old@1"])
    assert (game, [agent.name for agent in agents]) == ("connect4", ["Old@2", "Old@1"])
    with pytest.raises(UsageError, match="--game"):
        parse_players(registry, ["random", "rollout:4"])


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("olde", "Did you mean 'Old'"),
        ("old@5", "nearest is Old@4"),
        ("old@x", "nearest is Old@4"),
        ("olde@*", "Did you mean 'Old'"),
        ("new", "plays go9, not connect4"),
        ("latest:0", "as in latest:5"),
        ("old,sims=4097", "from 0 .* to 4096"),
        ("all,sims=1.5", "whole number"),
        ("old,sims", "whole number"),
        ("old,sims=4,sims=8", "given twice"),
        ("latest:2,simms=4", "Did you mean 'sims'"),
        ("random,sims=4", "takes no sims"),
        ("rollout", "as in rollout:64"),
        ("rollout:" + "9" * 5000, "from 1 to"),
        ("'; DROP TABLE runs; --", "Unknown agent"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_selectors(registry, selector, message):
    with pytest.raises(UsageError, match=message):
        parse_pool(registry, [selector], "connect4")


def test_variants_are_listed_together_but_never_pooled(registry):
    assert [row.agent for row in standings(registry, "go9")] == ["komi@1", "new@2"]
    assert [row.agent for row in standings(registry, "go9,komi=7.0")] == ["komi@1"]
    assert [agent.name for agent in parse_pool(registry, ["all"], "go9")] == ["new@2", "new@1"]


@pytest.mark.parametrize(
    "name", ["../up", "/tmp/x", "a\\b", "..", "", "a@1", "a:b", "two words", "Best", "x" * 49, "a\n"]
)
def test_bad_names_are_refused_with_a_good_one(name):
    with pytest.raises(UsageError, match=f"Try '{nearest_name(name)}'"):
        checked_name(name)
    assert checked_name(nearest_name(name))


def test_names_may_have_accents_however_they_are_encoded(registry):
    add_run(registry, "Cờ-ca-rô")
    assert parse_player(registry, "co\u031b\u0300-ca-ro\u0302").name == "Cờ-ca-rô@4"
