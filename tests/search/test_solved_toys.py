"""Search beyond two players who take turns, against answers worked out exactly."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import FIXTURES, encoded
from zero.arena.matches import ScheduledGame, play_games
from zero.games.batch import GameBatch, init_batch, take
from zero.games.game_node import GameNode
from zero.networks.architectures import make_network
from zero.networks.network import Network, Prediction
from zero.players.network import network_player
from zero.recipes.encoded import by_recipe
from zero.search.gumbel import search
from zero.search.leaves import Evaluator
from zero.search.puct import Search
from zero.storage.manifest import NetworkSpec
from zero.storage.recipe import earlier_recipe
from zero.trainer.replay import buffer as replay_buffer
from zero.trainer.selfplay import play_move

KEY = jax.random.key(0)


def toy(name):
    return encoded(f"{FIXTURES}/toys.py:{name}")


def knows_nothing(game):
    return lambda states: Prediction(jnp.zeros(states.legal.shape), jnp.zeros((len(states.seat), game.seats)))


def searched(game, sims, size=1):
    return jax.jit(lambda: search(game, knows_nothing(game), init_batch(game, KEY, size), KEY, sims))()


def minimax(game, line, moves=(0, 1)):
    """Seat 0's return, if seat 0 uses only these moves."""
    batch = GameBatch(game, 1)
    batch.replay([line])
    state = take(batch.states, 0)
    if state.done:
        return batch.returns[0, 0]
    values = [minimax(game, [*line, move], moves) for move in ((0, 1) if state.seat else moves) if state.legal[move]]
    return min(values) if state.seat else max(values)


def test_search_and_value_targets_agree_with_minimax_where_only_an_extra_turn_wins():
    game = toy("Stones")
    assert (minimax(game, []), minimax(game, [], moves=(1,))) == (1, -1)

    def think(states, key):
        return search(game, knows_nothing(game), states, key, 256)

    step = jax.jit(lambda states: play_move(game, think, states, KEY, jnp.zeros(1)))
    states, line, records = init_batch(game, KEY, 1), [], []
    while not (records and records[-1].done[0]):
        states, record = step(states)
        records.append(record)
        line.append(int(record.move[0]))
        assert minimax(game, line) == 1 and record.values[0].tolist() == pytest.approx([1, -1], abs=0.15)
    buffer = replay_buffer.empty(records[0], len(records))
    for number, record in enumerate(records):
        buffer = replay_buffer.add(game, buffer, record, number, 0.9)
    batch = replay_buffer.sample(game, buffer, KEY, 64, len(line) - 1, len(line))
    by_view = {record.observation.tobytes(): 1 - 2 * int(record.seat[0]) for record in records}
    wanted = [by_view[each.astype(bool).tobytes()] for each in batch.observation]
    assert set(wanted) == {1, -1} and batch.values[:, 0].tolist() == pytest.approx(wanted, abs=0.05)


JACKPOTS = ["Jackpot", "JackpotWithDice", "JackpotForThree"]


@pytest.mark.parametrize("name", JACKPOTS)
def test_a_proven_value_counts_once_and_at_the_size_of_the_largest_return(name):
    found = searched(toy(name), 16)
    share = 64 / (found.values.shape[1] - 1)  # the seats that are not proven to lose divide the stake
    assert found.move.tolist() == [1] and found.values[0, :2].tolist() == pytest.approx([share, -64], abs=1)


@pytest.mark.parametrize(
    ("name", "timed", "proves"), [(JACKPOTS[0], 0, 1), (JACKPOTS[1], 0, 0), (JACKPOTS[1], 1, 1), (JACKPOTS[2], 1, 0)]
)
def test_search_version_1_has_proven_values_only_where_it_had_them(name, timed, proves):
    game = by_recipe(toy(name).game, earlier_recipe(name, NetworkSpec("dense", 0, 4)), bool(timed))
    assert searched(game, 2).move.tolist() == [proves]  # too few simulations to reach the end of `wait`


def test_search_prefers_the_better_average_to_a_lucky_roll_and_cannot_call_a_coin_ahead():
    """With one sample for each move, `risk` would be chosen in 30% of these searches, and `guess` in most others."""
    found = searched(toy("Gamble"), 512, size=64)
    assert (found.move == 0).mean() > 0.95 and found.values[:, 0].mean() == pytest.approx(0.2, abs=0.02)


def test_search_does_answer_each_roll_that_it_has_seen():
    found = searched(toy("Peek"), 128, size=64)
    assert (found.move == 2).all() and found.values[:, 0].mean() > 0.8


@pytest.mark.parametrize("rules", ["toys.py:Call", "coin.py:Call"])
def test_the_real_rolls_are_no_input_of_search(rules, devices):
    """One player meets two sets of games that differ only in the tosses to come. If it saw those, as it might in a
    Python game, whose state carries seeds, it would call each set differently, and win them all."""
    game = encoded(f"{FIXTURES}/{rules}")
    network = jax.jit(make_network, static_argnums=(0, 1))(game, NetworkSpec("dense", 0, 4), KEY)
    player = network_player(game, devices, network, sims=4)

    def outcomes(seeds):
        fixtures = [ScheduledGame((0, 0), (), seed) for seed in seeds]
        ended = sorted(
            each for some in play_games(game, {0: player}, fixtures, np.random.default_rng(0)) for each in some
        )
        return [each.moves for each in ended], [each.returns[0] for each in ended]

    (calls, returns), (other_calls, other_returns) = outcomes(range(200)), outcomes(range(200, 400))
    assert calls == other_calls and returns != other_returns and abs(np.mean(returns + other_returns)) < 0.15


def test_each_of_three_seats_looks_after_itself():
    """A search that took the others for a team would fear -1, and settle for 0.1."""
    found = searched(toy("Kingmaker"), 128)
    assert found.move.tolist() == [1] and found.values[0].tolist() == pytest.approx([0.5, 0.5, -1], abs=0.07)


class KnowsNothing(Network):
    shape: tuple = eqx.field(static=True)

    def __call__(self, observation):
        return Prediction(*map(jnp.zeros, self.shape))


@pytest.mark.parametrize(
    ("name", "moves", "value"),
    [
        ("Stones", {0}, 1),
        ("Gamble", {0}, 0.2),
        ("Peek", {2}, 1),
        ("Kingmaker", {1}, 0.5),
        ("Jackpot", {1}, 64),
        ("JackpotForThree", {1}, 32),
    ],
)
def test_the_timed_search_finds_the_same_answers(name, moves, value):
    game = toy(name)
    evaluator = Evaluator(game, KnowsNothing((game.num_moves, game.seats)), 16, np.random.default_rng(0))
    found = Search(evaluator, evaluator.root(GameNode.start(game).state))
    while found.root.visits < 8000:
        found.simulate()
    best = found.ranked()[0]
    assert best.move in moves and found.value(best) == pytest.approx(value, rel=0.25)
    assert sum(edge.visits for edge in found.root.edges) == found.root.visits - 1
    assert not any(edge.pending for edge in found.root.edges)
