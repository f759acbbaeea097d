import shutil
from collections import defaultdict

import jax
import numpy as np
import pytest

from helpers import TINY, encoded, played, stored_games
from zero.arena.head_to_head import run_match
from zero.arena.matches import ScheduledGame, play_games
from zero.arena.openings import draw_openings
from zero.arena.tournament import run_arena
from zero.errors import ZeroError
from zero.games.catalog import make_game
from zero.players import compiled
from zero.players.anchors import anchor_player
from zero.players.network import _choose
from zero.players.player import Player
from zero.players.spec import AnchorSpec, PlayerDefaults
from zero.registry import Registry
from zero.sharing.transfer import export_agent, import_agent
from zero.trainer.plan.request import Request
from zero.trainer.train import train


def test_stored_games_come_in_pairs_and_replay_to_their_results(trained):
    games, game = stored_games(trained), make_game("tictactoe")
    batch = played(game, *(f"{each.opening} {each.moves}" for each in games))
    assert len(games) > 50 and batch.states.done.all()
    assert batch.returns.tolist() == [list(each.returns) for each in games]
    assert {each.ending for each in games} == {"3 in a row", "full board"}
    pairs = defaultdict(list)
    for each in games:
        pairs[each.sample].append(each)
    assert all(one.opening == other.opening and one.players == other.players[::-1] for one, other in pairs.values())


@pytest.mark.parametrize("cap", [0, 1, 7, 50])
def test_games_caps_the_new_games_in_all(trained, cap):
    before = len(stored_games(trained))
    result = run_arena(trained, "tictactoe", ["all"], games=cap, seed=0)
    assert result.new_games == len(stored_games(trained)) - before == cap // 2 * 2


def test_the_same_arena_twice_plays_only_what_is_missing(trained):
    first = run_arena(trained, "tictactoe", ["latest:5"], seed=0)
    assert first.new_games and all(row.rated_games >= 64 for row in first.standings if row.run)
    assert run_arena(trained, "tictactoe", ["latest:5"], seed=1)[:2] == (first.standings, 0)


def test_precision_is_reached_and_then_nothing_is_missing(trained):
    rows = run_arena(trained, "tictactoe", ["latest:2"], precision=45, seed=0).standings
    assert 35 < max(row.elo_high - row.elo for row in rows if row.run) <= 45
    assert run_arena(trained, "tictactoe", ["latest:2"], precision=45).new_games == 0


@pytest.mark.slow
def test_networks_of_different_sizes_meet_and_compile_once_for_each_shape_whatever_their_budgets(trained, devices):
    compiled._compile.cache_clear()
    train(trained, Request("tictactoe", "deep", iterations=1, settings=TINY | {"blocks": 2}, rate=False))
    pool = ["first@*", "deep", "first,sims=9", "deep,sims=32"]
    rows = run_arena(trained, "tictactoe", pool, defaults=PlayerDefaults(3), seed=0).standings
    assert {row.agent for row in rows if row.sims == 3 and row.elo is not None} == {
        "first@1",
        "first@2",
        "first@4",
        "deep@1",
    }
    assert compiled._compile(devices, _choose, encoded("tictactoe"))._cache_size() == 4  # with search and without


def test_an_agent_against_itself_comes_out_even_and_repeats_are_not_evidence(trained):
    few, many = (run_match(trained, "first", "first@4", games=games, seed=0) for games in (18, 180))
    assert many.wins == many.losses and (many.games, many.distinct_games) == (180, 18)
    assert (many.elo, many.elo_high) == pytest.approx((0, few.elo_high), abs=1e-6) and "cannot tell" in many.verdict


@pytest.mark.slow
def test_more_playouts_are_stronger(registry):
    for stronger, weaker in [("rollout:4", "random"), ("rollout:64", "rollout:4")]:
        assert run_match(registry, stronger, weaker, game="connect4", seed=0).verdict == "A is stronger"


def test_batches_are_filled_across_pairings(devices):
    game, sizes = make_game("tictactoe"), []

    class Counting(Player):
        stochastic, batch_size = True, 16

        def act(self, game, states, histories, rng):
            sizes.append(len(histories))
            return anchor_player(devices, AnchorSpec()).act(game, states, histories, rng)

    others = {number: anchor_player(devices, AnchorSpec()) for number in range(1, 5)}
    fixtures = [ScheduledGame(seats, ()) for other in others for seats in [(0, other), (other, 0)] * 2]
    ended = [
        each
        for batch in play_games(game, {0: Counting(), **others}, fixtures, np.random.default_rng(0))
        for each in batch
    ]
    assert sorted(each.scheduled_game for each in ended) == list(range(16))
    assert len(sizes) <= 7 and max(sizes) > 8  # one pairing at a time would take some 30 calls, of 4 games at most


def test_openings_are_distinct_and_keep_off_the_edge():
    rng, go = np.random.default_rng(0), make_game("go9")
    assert sorted(draw_openings(make_game("tictactoe"), rng)) == [(move,) for move in range(9)]
    connect4 = encoded("connect4")
    lines = [" ".join(connect4.move_names[move] for move in opening) for opening in draw_openings(connect4, rng)]
    assert len(np.unique(played(connect4, *lines).states.board.stones, axis=0)) == len(lines) > 700
    assert "4 4 5 5" not in lines and not jax.vmap(connect4.tactics.proven_value)(played(connect4, *lines).states).any()
    openings = draw_openings(go, rng)
    assert len(openings) > 1000
    assert {go.move_names[move] for opening in openings for move in opening} == {
        a + b for a in "CDEFG" for b in "34567"
    }


def test_lost_weights_stop_only_the_games_that_need_them(trained):
    shutil.rmtree(trained.home / "runs" / "first")
    new = train(trained, Request("tictactoe", "new", iterations=1, settings=TINY)).checkpoint
    assert run_arena(trained, "tictactoe", [new.name], games=200, seed=0).new_games == 200
    with pytest.raises(ZeroError, match=r"000004/manifest\.json is missing"):
        run_arena(trained, "tictactoe", ["first"], games=20)


@pytest.mark.slow
def test_an_export_that_cannot_be_a_rung_gets_overlapping_intervals_in_two_homes(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("zero.arena.ladders.self_built.Climber._can_be_rung", lambda *_: False)
    shutil.rmtree(trained.home / "ladders")
    path = export_agent(trained, "first").path
    found = []
    for seed in (1, 2):
        home = Registry(tmp_path / f"home-{seed}")
        import_agent(home, path)
        found += [row for row in run_arena(home, "tictactoe", ["first"], precision=80, seed=seed).standings if row.run]
        assert "first@4 (50% faded)" in home.results.player_names(1).values()
    assert max(row.elo_low for row in found) < min(row.elo_high for row in found) and found[0].elo != found[1].elo
