"""Each built-in network learns a real game, with the optimiser and the settings that its preset gives it."""

import jax
import numpy as np
import pytest

from helpers import EXAMPLES, compiled_learner, preset
from zero.arena.matches import ScheduledGame, play_games
from zero.players.anchors import anchor_player
from zero.players.network import network_player
from zero.players.spec import AnchorSpec
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request

GAMES = 256


def score_against_random(compiled, network):
    """Of the network without search, which gets no help from the game's candidates."""
    game, rng, devices = compiled.game, np.random.default_rng(0), compiled.devices
    players = {0: network_player(game, devices, network, sims=0), 1: anchor_player(devices, AnchorSpec())}
    fixtures = [ScheduledGame(seats, ()) for seats in [(0, 1), (1, 0)] * (GAMES // 2)]
    ended = (each for some in play_games(game, players, fixtures, rng) for each in some)
    return np.mean([(1 + each.returns[each.scheduled_game % 2]) / 2 for each in ended])


@pytest.mark.parametrize(
    ("game", "given", "optimiser"),
    [
        ("go9", {}, "shampoo"),
        ("go9", {"network": "resnet", "channels": 128}, "muon"),
        ("caro", {"network": "resnet"}, "muon"),
        ("pgx:tic_tac_toe", {"network": "rings"}, "shampoo"),
    ],
)
def test_the_optimiser_suits_the_network_that_was_set(devices, game, given, optimiser):
    assert preset(game, devices, **given)["optimiser"] == optimiser


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "algorithm", "changes", "network", "optimiser", "steps"),
    [
        ("caro", "alphazero", {"parallel_games": 32, "blocks": 1}, "windows2", "shampoo", 80),
        ("go5", "alphazero", {"blocks": 2}, "rings2", "shampoo", 180),
        ("pgx:tic_tac_toe", "alphazero", {"parallel_games": 64, "network": "resnet"}, "resnet", "muon", 80),
        ("tictactoe", "muzero", {}, "dense", "muon", 300),
        ("tictactoe", "ppo", {"network": "conv"}, "conv", "adamw", 20),
    ],
)
def test_it_learns_to_beat_random(devices, name, algorithm, changes, network, optimiser, steps):
    with jax.numpy_rank_promotion("allow" if name.startswith("pgx:") else "raise"):
        compiled = compiled_learner(algorithm, name, devices, 120, **changes)
        assert (compiled.settings.network, compiled.settings.optimiser) == (network, optimiser)
        state = compiled.init()
        untrained = score_against_random(compiled, state.network)
        for step in range(steps):
            state, _ = compiled.step(state, step, step / steps)
        trained = score_against_random(compiled, state.network)
    assert trained > 0.85 and 1 - trained < (1 - untrained) / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "steps"), [("openspiel:hex,board_size=5", 150), (f"{EXAMPLES}/pawns.py:Pawns", 100)], ids=["hex", "pawns"]
)
def test_the_general_recipe_learns_a_connection_game_and_a_game_of_moving_pieces(registry, name, steps):
    compiled = plan_run(registry, Request(name, settings={"parallel_games": 64, "blocks": 2})).compiled
    assert (compiled.settings.encoder, compiled.settings.network) == ("general", "board")
    state = compiled.init()
    for step in range(steps):
        state, _ = compiled.step(state, step, step / steps)
    assert score_against_random(compiled, state.network) > 0.9
