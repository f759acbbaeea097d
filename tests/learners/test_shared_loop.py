"""Every learner gets the one loop, registry, arena and export."""

from functools import partial

import jax
import jax.export
import numpy as np
import pytest

from helpers import compiled_learner, flags, operations, tiny, zero
from zero.games.catalog import make_game
from zero.storage.weights import digest, to_arrays
from zero.trainer.algorithms import LEARNERS
from zero.trainer.algorithms.learner import Counters
from zero.trainer.runner.compiled import CompiledLearner

pytestmark = pytest.mark.slow

OTHERS = [name for name in LEARNERS if name not in ("alphazero", "a3c")]  # that one has workers


def train(algorithm, name, *more, game="tictactoe", iterations=4):
    words = ("--algo", algorithm, "--name", name, "--iterations", iterations, "--no-rate", *flags(tiny(algorithm)))
    return zero("train", game, *words, *more, "--json")


def newest(registry, name):
    return registry.runs.checkpoints(registry.runs.named(name))[-1]


@pytest.mark.parametrize("name", OTHERS)
def test_it_resumes_bit_for_bit_meets_alphazero_in_one_pool_and_travels(name, trained, monkeypatch):
    assert train(name, "calm").json["algorithm"] == name
    real = CompiledLearner.step

    def interrupted(self, state, step, progress):
        if step == 5:
            raise OSError("planted")
        return real(self, state, step, progress)

    with monkeypatch.context() as patch:
        patch.setattr(CompiledLearner, "step", interrupted)
        assert train(name, "cut", "--save-every", "0.001s").status == 1
    assert "Continuing cut" in train(name, "cut").err
    assert newest(trained, "cut").sha256 == newest(trained, "calm").sha256

    rows = zero("arena", "tictactoe", "--pool", "calm", "--pool", "first", "--games", 60, "--json").json
    row = next(row for row in rows if row["run"] == "calm")
    assert row["rated_games"] and row["sims"] == 32 * LEARNERS[name].searches
    listed = zero("ls").out
    assert name in listed and ("never search" in listed) != LEARNERS[name].searches
    assert zero("show", "calm", "--json").json["checkpoints"][-1]["rated_games"] == row["rated_games"]
    assert zero("compare", "calm", "first").status == zero("report", "-o", "page.html").status == 0

    (trained.home / "start.txt").write_text("b2\n")
    view = partial(zero, "analyze", "calm", "--positions", trained.home / "start.txt", "--json")
    assert zero("export", "calm", "-o", "a.zero").status == zero("import", "a.zero", "--home", "other").status == 0
    assert view("--home", "other").json == view().json


@pytest.mark.parametrize("name", OTHERS)
def test_it_lowers_for_tpu_and_cuda(name, devices):
    precision = "bfloat16" if LEARNERS[name].searches else "float32"  # as on an accelerator
    algorithm = compiled_learner(name, "connect4", devices, precision=precision)
    state, clock = algorithm.template(), Counters(algorithm.seed, np.int32(0), np.float32(0))
    for function, arguments in [
        (algorithm.acting, algorithm.act_arguments(state, clock)),
        (algorithm.updating, algorithm.update_arguments(state, clock)),
    ]:
        text = operations(jax.export.export(function, platforms=["tpu", "cuda"])(*arguments))
        products = [line for line in text.splitlines() if "dot_general" in line]
        assert products and all("HIGHEST" in line for line in products)
        assert ("bf16" in text) == (precision == "bfloat16") and "callback" not in text


def test_ppo_s_bank_holds_the_run_s_checkpoints(registry, devices):
    train("ppo", "run", iterations=8)
    algorithm = compiled_learner("ppo", "tictactoe", devices, **tiny("ppo"))
    state, steps = algorithm.init(), 8 * 2
    for step in range(steps + 1):
        state, _ = algorithm.step(state, step, step / steps)
    bank = [digest(to_arrays(jax.tree.map(lambda x, n=n: np.asarray(x)[n], state.auxiliary))) for n in range(4)]
    kept = [each for each in registry.runs.checkpoints() if each.cost.iteration in (1, 2, 4, 8)]
    assert bank == [each.sha256 for each in kept[::-1]]


def test_dqn_explores_by_actor_or_by_schedule(devices):
    def epsilon(exploration, progress):
        dqn = compiled_learner("dqn", "tictactoe", devices, exploration=exploration, epsilon_low=0.01).learner
        return np.concatenate([dqn.epsilon(8, Counters(0, 0, progress, actor=actor)) for actor in range(2)])

    actors = epsilon("actors", 0.9)
    assert len(set(actors)) == 16 and actors.max() == 0.5 and 0.01 <= actors.min() < 0.02
    assert [*(epsilon("schedule", each)[0] for each in (0, 0.15, 0.9))] == pytest.approx([0.5, 0.255, 0.01])


def test_each_of_dqn_s_workers_explores_in_its_own_part_of_the_range(devices):
    dqn = compiled_learner("dqn", "tictactoe", devices).learner
    first, second, third = (dqn.epsilon(8, Counters(0, 0, 0, actor=rank, workers=3)) for rank in range(3))
    assert 0.5 == first.max() > first.min() > second.max() > second.min() > third.max() > third.min() > 0.02


def test_opponents_make_their_own_moves_and_outlive_their_checkpoints(trained, monkeypatch):
    """Half the slots meet `first`, whose network has one favourite first move, and half meet `random`."""
    real, openings = CompiledLearner.step, []

    def watched(self, state, step, progress):
        fresh = np.asarray(state.games.ply) == 0
        state, report = real(self, state, step, progress)
        openings.append(np.where(fresh, report.played[0].moves[0], np.nan))
        return state, report

    monkeypatch.setattr(CompiledLearner, "step", watched)
    assert train("dqn", "pupil", "--opponent", "best", "--opponent", "random").status == 0
    met = zero("show", "pupil", "--json").json["opponents"]
    (trained.home / "start.txt").write_text("-\n")
    favourite = zero("analyze", met[0], "--positions", trained.home / "start.txt", "--sims", 0, "--json").json[0][
        "move"
    ]
    by_first, by_random = (np.array(openings)[:, slots] for slots in ([1, 3, 9, 11], [5, 7, 13, 15]))
    assert set(by_first[by_first >= 0]) == {make_game("tictactoe").move_numbers[favourite]}
    assert len(set(by_random[by_random >= 0])) > 5 and met[1] == "random"

    assert "plays against first@" in train("dqn", "pupil", "--opponent", "rollout:4", iterations=5).err
    assert zero("rm", "first", "--yes").status == 0
    assert train("dqn", "pupil", "--opponent", "best", "--opponent", "random", iterations=5).json["iteration"] == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nothanks", "--algo", "muzero"], "These can, with --algo: mmd, ppo, a2c, a3c, dqn."),
        (["nothanks", "--algo", "ppo", "--opponent", "rollout:4"], "what is hidden"),
        (["tictactoe", "--algo", "ppo", "--set", "sims=4"], "Unknown setting 'sims'"),
        (["tictactoe", "--algo", "muzero", "--set", "network=resnet"], "dense or conv"),
        (["tictactoe", "--algo", "muzero", "--from", "first"], "learned model"),
        (["tictactoe", "--opponent", "gnugo:1"], "outside engine"),
        (["tictactoe", "--opponent", "random", "--set", "parallel_games=1"], "at least 2"),
        (["connect4", "--opponent", "first"], "plays tictactoe"),
        (["pgx:2048", "--opponent", "random"], "one player"),
    ],
)
def test_what_cannot_work_is_refused_before_a_run_exists(trained, words, cause):
    refused = zero("train", *words)
    assert refused.status == 2 and cause in refused.err and len(trained.runs.all()) == 1


def test_a_game_with_hidden_information_is_rated_without_search():
    assert train("ppo", "cards", game="nothanks", iterations=1).status == 0
    match = zero("match", "cards", "random", "--games", 6, "--json").json
    assert (match["games"], match["a_sims"], zero("ls", "--json").json[0]["rated_games"]) == (6, 0, 6)
