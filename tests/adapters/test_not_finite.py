"""A number that is not finite is refused where it arises, and nothing of it is stored."""

from pathlib import Path

import pytest

from helpers import flags, snapshot, stored_games, tiny, zero
from zero.errors import ZeroError
from zero.games.checker import Report
from zero.registry.records import PlayedGame, RatingListKey

PILE = """
import jax.numpy as jnp
from zero.games.game import Game, State

class Pile(Game):
    move_names, max_plies = ("1", "2", "3"), 9

    def init(self, key):
        return State(0, jnp.ones(3, bool), jnp.zeros(2), False, 0, jnp.array([9, 0]))

    def play(self, state, move, key):
        stones = state.board[0] - move - 1
        rewards = (stones == 0) * jnp.where(state.seat == jnp.arange(2), 1.0, -1.0)
        rewards = rewards.at[1].set(jnp.where((stones == 0) & (move == 2), {reward}, rewards[1]))
        return State(1 - state.seat, jnp.arange(3) < stones, rewards, stones == 0, 0, jnp.stack([stones, move]))

    def observe(self, state):
        return jnp.where((state.board[0] == 2) & (state.board[1] == 2), {seen}, state.board / 9)
"""


def write_game(reward="rewards[1]", seen="state.board / 9"):
    Path("pile.py").write_text(PILE.format(reward=reward, seen=seen))


@pytest.mark.parametrize(("opponent", "reward"), [("random", "jnp.nan"), ("rollout:4", "jnp.inf")])
def test_a_match_names_the_moves_and_leaves_the_home_sound(registry, opponent, reward):
    write_game(reward=reward)
    refused = zero("match", "random", opponent, "--game", "pile.py:Pile", "--games", 200, "--seed", 0)
    assert refused.status == 1 and "A reward is not finite" in refused.err
    moves = refused.err.rpartition(": ")[2].split()
    assert moves[-1] == "3" and sum(map(int, moves)) == 9
    assert all(sorted(game.returns) == [-1, 1] for game in stored_games(registry)) and zero("doctor").status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "slip", "cause"),
    [
        ("alphazero", {"reward": "jnp.nan"}, "A reward is not finite"),
        ("dqn", {"reward": "jnp.nan"}, "A reward is not finite"),
        ("ppo", {"seen": "jnp.inf"}, "observation holds a number that is not finite"),
    ],
)
def test_training_blames_the_game_and_keeps_its_last_checkpoint(registry, monkeypatch, algorithm, slip, cause):
    # The slip is taken to be so rare that no check meets it.
    monkeypatch.setattr("zero.trainer.plan.check_game", lambda game, **_: Report(game.name, True, []))
    monkeypatch.setattr("zero.players.rules.seeded_play", lambda game: ("0" * 8, 0.0))
    write_game()
    words = ["train", "pile.py:Pile", "--name=run", f"--algo={algorithm}", "--no-rate", *flags(tiny(algorithm))]
    assert zero(*words, "--iterations=1").status == 0
    before = snapshot(registry.home / "runs")
    write_game(**slip)
    refused = zero(*words, "--iterations=3")
    assert refused.status == 1 and cause in refused.err and "learning_rate" not in refused.err
    assert snapshot(registry.home / "runs") == before and zero("doctor").status == 0
    if "seen" in slip:
        refused = zero("match", "run", "random", "--games=64", "--seed=0")
        assert refused.status == 1 and "An observation is not finite" in refused.err


def test_the_registry_takes_no_such_game(registry):
    list_id = registry.results.open_list(RatingListKey("connect4", 1, "none"))
    with pytest.raises(ZeroError, match="not finite"):
        registry.results.add_games(list_id, [PlayedGame((1, 2), 0, "", "", (float("nan"), 0.0), "rules")])
    assert stored_games(registry) == []
