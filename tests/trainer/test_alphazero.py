import json
import os
import subprocess
from functools import partial
from types import SimpleNamespace

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import EXAMPLES, TINY, TINY_FLAGS, ZERO, compiled_learner, encoded, operations, played, preset, zero
from zero.games.positions import Position
from zero.networks.architectures import make_network
from zero.networks.network import Prediction
from zero.players.analysis import analyze
from zero.players.network import network_player
from zero.runtime.devices import Devices, count_chips
from zero.search.gumbel import PolicyOutput, search
from zero.storage.manifest import NetworkSpec
from zero.trainer.algorithms.alphazero import Iterate, extra_policy_losses
from zero.trainer.algorithms.learner import Counters
from zero.trainer.algorithms.optimiser import decayed_rate
from zero.trainer.algorithms.score_utility import search_for_score
from zero.trainer.selfplay import play_move


def learner(name, devices, **changes):
    return compiled_learner("alphazero", name, devices, **changes)


def test_it_learns_connect2_from_nothing(devices):
    """The network alone ends up knowing that a middle cell wins, and that the reply to one cannot save the game."""
    algorithm = learner("connect2", devices, **TINY | {"learning_rate": 0.02})
    state = algorithm.init()

    def view():
        player = network_player(algorithm.game, devices, state.network, sims=0)
        return analyze(algorithm.game, player, [Position("", []), Position("", [1])])

    assert abs(view()[0].value) < 0.3
    games = 0
    for step in range(200):
        state, report = algorithm.step(state, step, step / 200)
        games += report.games
    start, reply = view()
    assert start.policy["2"] + start.policy["3"] > 0.95 and start.value > 0.8 and reply.value < -0.8
    assert games >= 16 * 200 // 4  # no slot ever idled


@pytest.mark.parametrize(("name", "network"), [("pgx:othello", "rings"), ("pgx:connect_four", "resnet")])
def test_a_board_with_no_preset_gets_ring_convolutions_only_if_it_looks_alike_from_every_side(devices, name, network):
    assert preset(name, devices)["network"] == network


@pytest.mark.parametrize(("network", "reason"), [("lines", "won by lines"), ("windows", "won by k in a row")])
def test_a_network_that_cannot_play_the_game_is_refused_before_a_run_exists(registry, network, reason):
    refused = zero("train", "go5", "--set", f"network={network}")
    assert refused.status == 2 and reason in refused.err and not registry.runs.all()


@pytest.mark.parametrize(("updates", "share"), [(0, 1), (199, 1 / 4), (10_000, 1 / 10)])
def test_the_network_that_plays_follows_the_optimised_weights_more_slowly_as_it_ages(devices, updates, share):
    averaging, plain = (learner("connect2", devices, **TINY, average_updates=most).learner for most in (10, 0))
    average, latest, gradients = (make_network(plain.game, plain.network_spec, jax.random.key(n)) for n in range(3))
    before = averaging.init(average)._replace(auxiliary=Iterate(latest, np.int32(updates)))
    after = jax.jit(averaging.apply)(before, gradients, 0.1)
    moved = jax.jit(plain.apply)(plain.init(latest), gradients, 0.1).network
    expected = jax.tree.map(lambda old, new: (1 - share) * old + share * new, average, moved)
    close = partial(np.testing.assert_allclose, atol=1e-5)
    jax.tree.map(close, (after.network, after.auxiliary), (expected, Iterate(moved, updates + 1)))


@pytest.mark.parametrize(("rate", "share"), [(0.1, 1 / 100), (0.05, 1 / 50), (0.001, 1 / 10)])
def test_checkpoints_hold_a_longer_average_until_the_learning_rate_has_fallen(devices, rate, share):
    settings = {"average_updates": 10, "checkpoint_average": 0.1, "learning_rate": 0.1}
    averaging = learner("connect2", devices, **TINY | settings).learner
    old, latest = (make_network(averaging.game, averaging.network_spec, jax.random.key(n)) for n in range(2))
    before = averaging.init(latest)._replace(auxiliary=Iterate(latest, np.int32(999), old))
    after = jax.jit(averaging.apply)(before, latest, rate)
    expected = jax.tree.map(lambda old, new: (1 - share) * old + share * new, old, after.auxiliary.network)
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-5), averaging.agent(after), expected)


def test_the_rate_of_a_long_run_halves_with_four_times_the_updates():
    assert [decayed_rate(1, update, 0.5, 100) for update in (50, 100, 400, 1600)] == [1, 1, 0.5, 0.25]
    assert decayed_rate(1, 1600, 0.5) == 1 and decayed_rate(1, 400, 0.75, 100) == 0.25


def test_with_averaging_the_gradient_is_that_of_the_optimised_weights(devices):
    compiled = learner("connect2", devices, **TINY, average_updates=10)
    state, _ = compiled.step(compiled.init(), 0, 0)
    broken = jax.tree.map(lambda x: np.full(x.shape, np.nan, x.dtype), state.network)
    parameters, *rest = compiled.update_arguments(state, Counters(compiled.seed, np.int32(0), np.float32(0)))
    _, losses = compiled.updating(parameters._replace(network=broken), *rest)
    assert 0 < losses["policy_loss"] < 2


@pytest.mark.parametrize(("share", "chance"), [(0, 1 / 9), (0.7, 1)])
def test_among_moves_of_equal_value_score_utility_teaches_the_one_that_gains_cells(share, chance):
    game = encoded("tictactoe")

    def evaluate(states):
        """Always an even game. The first seat leads in cells, and by a little more once it has a1."""
        lead = (1 + 0.2 * (states.board.stones[:, :1] == 0)) * (1 - 2 * states.seat[:, None])
        return Prediction(jnp.zeros((1, 9)), jnp.zeros((1, 2)), jnp.tile(lead, (1, 9)))

    searching = partial(search, game, states=played(game, "").states, key=jax.random.key(0), sims=36, value_scale=4)
    found = jax.jit(lambda: search_for_score(game, searching, evaluate, share))()
    assert found.policy[0, 0] == pytest.approx(chance, abs=0.01)
    gain = np.tanh(np.tanh(0.6)) - np.tanh(np.tanh(0.5))  # all of the lead that search adds to the root's
    assert found.values[0].tolist() == pytest.approx(np.array([gain, -gain]) * share / (1 - share), abs=0.01)


def test_a_finished_game_records_its_result_and_owners_and_is_replaced():
    game = encoded("tictactoe")
    states = played(game, "b2", "a1 b1 a2 b2").states
    found = PolicyOutput(np.array([0, 6], np.int32), *(np.zeros((2, size), np.float32) for size in (9, 2, 9)))
    after, move = jax.jit(lambda: play_move(game, lambda *_: found, states, jax.random.key(0), np.zeros(2)))()
    assert after.ply.tolist() == [2, 0] and move.done.tolist() == [False, True]
    assert not move.bootstrap.any() and move.rewards[1].tolist() == [1, -1]
    assert move.owners[1].tolist() == [1, -1, 0, 1, -1, 0, 1, 0, 0] and not move.owners[0].any()


def test_a_tenth_of_the_decided_games_end_at_each_move_but_a_quarter_of_the_slots_play_every_game_out():
    game, lead = encoded("tictactoe"), np.repeat(np.float32([0.95, -0.95, 0.85, 0.95]), 1000)
    states = jax.tree.map(lambda x: np.repeat(x, len(lead), axis=0), played(game, "b2").states)
    found = PolicyOutput(np.zeros(4000, np.int32), np.zeros((4000, 9)), np.stack([lead, -lead], 1), np.ones((4000, 9)))
    after, move = jax.jit(lambda: play_move(game, lambda *_: found, states, jax.random.key(0), resign_threshold=0.9))()
    shares = move.done.reshape(4, -1).mean(axis=1).tolist()
    assert shares[:2] == pytest.approx([0.1, 0.1], abs=0.03) and shares[2:] == [0, 0]
    assert (move.bootstrap == move.done).all() and ((after.ply == 0) == move.done).all()
    assert not move.rewards.any() and np.ptp(move.owners) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "optimiser"), [("connect4", "muon"), ("caro", "muon"), ("go9", "muon"), ("go9", "shampoo")]
)
@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_self_play_and_the_update_lower_for_accelerators(name, optimiser, platform, devices, monkeypatch):
    monkeypatch.setattr("zero.runtime.indexing.avoids_gathers", lambda: platform == "tpu")
    algorithm = learner(name, devices, precision="bfloat16", blocks=1, optimiser=optimiser)
    state, clock = algorithm.template(), Counters(algorithm.seed, np.int32(0), np.float32(0))
    for function, arguments in [
        (algorithm.acting, algorithm.act_arguments(state, clock)),
        (algorithm.updating, algorithm.update_arguments(state, clock)),
    ]:
        exported = jax.export.export(function, platforms=[platform])(*arguments)
        text = operations(exported)
        assert exported.nr_devices == 2 and "bf16" in text and "callback" not in text


def test_rated_games_ask_an_accelerator_for_full_precision(devices):
    game = encoded("connect4")
    network = make_network(game, NetworkSpec("lines", 1, 8), jax.random.key(0))
    player = network_player(game, devices, network, 4)
    arguments = (player._parameters, played(game, "-", "4").states, np.zeros(2, np.uint32))
    text = jax.export.export(player._compiled(game), platforms=["tpu", "cuda"])(*arguments).mlir_module()
    products = [line for line in text.splitlines() if "stablehlo.dot_general" in line]
    assert products and all("HIGHEST" in line for line in products)


@pytest.mark.slow
def test_a_run_on_eight_devices_continues_on_two(home):
    command = [*ZERO, "train", "go5", "--name", "wide", "--iterations", "4", "--no-rate", "--json", *TINY_FLAGS]
    command += ["--set", "blocks=1", "--set", "precision=bfloat16"]
    done = subprocess.run(command, env=os.environ | {"JAX_NUM_CPU_DEVICES": "8"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["train_games"] >= 16 and any(home.glob("runs/wide/resume/*/7.safetensors"))
    assert zero("train", "go5", "--name", "wide", "--iterations", "5", "--no-rate", "--json").json["iteration"] == 5


@pytest.mark.parametrize("name", ["tictactoe", pytest.param(f"{EXAMPLES}/pig.py:Pig", marks=pytest.mark.slow)])
def test_it_plays_and_learns_the_same_without_gathers_as_on_a_tpu(devices, name, monkeypatch):
    def after_some_steps():
        algorithm = learner(name, devices, **TINY)
        state = algorithm.init()
        for step in range(6):
            state, _ = algorithm.step(state, step, 0)
        return state.network, state.buffer

    with_gathers = after_some_steps()
    monkeypatch.setattr("zero.runtime.indexing.avoids_gathers", lambda: True)
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-3), after_some_steps(), with_gathers)


def test_an_accelerator_makes_a_steps_updates_in_one_call_and_learns_the_same(devices, monkeypatch):
    """XLA refuses an option that it does not have, so this also checks those for a GPU."""

    def after_two_steps():
        algorithm = learner("connect2", devices, **TINY | {"reuse": 6, "precision": "float32"})
        state, _ = algorithm.step(algorithm.init(), 0, 0)
        state, report = algorithm.step(state, 1, 0)
        return state.network, [each["policy_loss"] for each in report.losses]

    network, losses = after_two_steps()
    monkeypatch.setattr(Devices, "platform", "gpu")
    monkeypatch.setattr("zero.trainer.algorithms.capacity.peak_flops", lambda *_: 1)
    in_a_loop, (mean,) = after_two_steps()
    assert len(losses) > 1 and mean == pytest.approx(np.mean(losses), abs=1e-4)
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-4), in_a_loop, network)


def test_the_extra_outputs_learn_the_next_policy_where_there_is_one_and_a_softer_policy_of_the_cells():
    """Three cells, of which the last is taken, and a pass. The second position ends its game."""
    policy, next_policy = np.float32([[0.729, 0.001, 0, 0.27]] * 2), np.float32([[0, 1, 0, 0]] * 2)
    batch = SimpleNamespace(policy=policy, next_policy=next_policy, legal=policy > 0, has_next=np.array([True, False]))
    gradients = jax.jit(jax.grad(lambda logits: sum(extra_policy_losses(logits, batch).values())))(np.zeros((2, 2, 3)))
    np.testing.assert_allclose(2 * gradients[:, 0], [[1 / 3, -2 / 3, 1 / 3], [0, 0, 0]], atol=1e-5)
    np.testing.assert_allclose(0.5 - 2 * gradients[0, 1], [0.878, 0.122, 0.5], atol=1e-3)


def test_each_device_plays_games_of_its_own(devices):
    algorithm = learner("tictactoe", devices, **TINY)
    state = algorithm.init()
    for step in range(3):
        state, _ = algorithm.step(state, step, 0)
    first, second = (np.asarray(shard.data) for shard in state.games.board.stones.addressable_shards)
    assert first.shape == (8, 9) and (first != second).any()
    np.testing.assert_array_equal(*(shard.data for shard in state.network.stem.weight.addressable_shards))


def test_devices_exchange_one_array_in_an_update(devices):
    algorithm = learner("tictactoe", devices, **TINY)
    arguments = algorithm.update_arguments(algorithm.template(), Counters(algorithm.seed, np.int32(0), np.float32(0)))
    assert algorithm.updating.lower(*arguments).as_text().count("stablehlo.all_reduce") == 1


def test_tpu_hours_count_chips_not_cores():
    cores = [SimpleNamespace(platform="tpu", id=n, coords=[n // 2 % 2, n // 4, 0]) for n in range(8)]
    assert count_chips(cores) == 4
    assert count_chips([SimpleNamespace(platform="gpu", id=n) for n in range(8)]) == 8
