from pathlib import Path

import numpy as np
import pytest

import zero as api
from helpers import FIXTURES, flags, request, tiny, zero
from zero.games.batch import GameBatch, observe_states
from zero.games.catalog import make_game
from zero.networks.network import predict
from zero.players.loading import load_network
from zero.trainer.plan.settings import gather
from zero.trainer.saving.store import RunStore
from zero.trainer.teams.runner import TeamRunner
from zero.trainer.train import make_plans

pytestmark = pytest.mark.slow

SETTINGS = tiny("ppo") | tiny("dqn")


def train(name, *more, algo="ppo+dqn"):
    return zero("train", "tictactoe", "--algo", algo, "--name", name, "--iterations", 4, *flags(SETTINGS), *more)


def test_each_is_a_run_and_they_resume_together_exactly(registry, monkeypatch):
    ppo, dqn = train("calm", "--json").json
    assert [(row["run"], row["algorithm"]) for row in (ppo, dqn)] == [("calm-ppo", "ppo"), ("calm-dqn", "dqn")]
    assert ppo["rated_games"] and dqn["rated_games"] and ppo["train_games"] == dqn["train_games"]
    assert api.show_run("calm-dqn").metrics[-1].keys() & {"q_loss", "policy_loss"} == {"q_loss"}
    real = RunStore.save_checkpoints

    def killed_between_two(self, snapshots, cost):
        if (self.run.name, cost.iteration) in dying:
            dying.remove((self.run.name, cost.iteration))
            raise SystemExit(9)
        return real(self, snapshots, cost)

    dying = [("cut-dqn", 1), ("cut-dqn", 4)]
    monkeypatch.setattr(RunStore, "save_checkpoints", killed_between_two)
    assert train("cut", "--no-rate").status == train("cut", "--no-rate").status == 9
    assert zero("mv", "cut-dqn", "other").status == 0
    assert zero("train", "tictactoe", "--name", "other", "--no-rate").status == 0
    last = {each.run.name: each.sha256 for each in registry.runs.checkpoints() if each.cost.iteration == 4}
    assert (last["cut-ppo"], last["other"]) == (last["calm-ppo"], last["calm-dqn"])

    assert "is trained by ppo+dqn" in train("cut", algo="dqn+ppo").err
    assert zero("rm", "other", "--yes").status == 0 and "a run of dqn, which is not here" in train("cut").err


def test_their_shares_add_up_to_the_time_that_was_spent():
    seen = []
    api.train("tictactoe", algo="ppo+dqn", iterations=1, settings=SETTINGS, rate=False, callback=seen.append)
    first, second = (api.show_run(f"tictactoe-1-{label}").metrics[-1]["train_seconds"] for label in ("ppo", "dqn"))
    assert first == second == pytest.approx(seen[-1].train_seconds / 2)


def test_each_move_teaches_only_the_learner_that_made_it_and_seats_rotate(registry):
    plans = make_plans(registry, request(algorithm="ppo+dqn", settings=SETTINGS))
    runner = TeamRunner([each.compiled for each in plans], ["ppo", "dqn"])
    runner.begin()
    runner.step(0, 0)
    ppo, dqn = (each.buffer for each in runner._states)
    by_dqn, seats = np.asarray(dqn.by_learner)[:, :8], np.asarray(dqn.seat)[:, :8]
    mask = np.asarray(ppo.mask) > 0
    assert not (mask & by_dqn).any() and (~mask & ~by_dqn).sum(axis=1).max() == 1  # one is only bootstrapped from
    assert (np.asarray(ppo.move) == np.asarray(dqn.move)[:, :8]).all()
    assert (by_dqn == (seats != np.arange(16)[:, None] % 2)).all()


def test_two_of_a_kind_learn_a_game_of_three_seats(registry):
    game = f"{FIXTURES / 'probes.py'}:Trio"
    settings = tiny("a2c") | {"learning_rate": 0.01, "blocks": 0, "a2c_2.n_step": 4}
    api.train(game, algo="a2c+a2c", name="pair", iterations=150, settings=settings, rate=False, quiet=True)
    rules = make_game(game)
    for checkpoint in registry.runs.newest_checkpoints():
        logits = predict(rules, load_network(registry, rules, checkpoint)[1], np.eye(len(rules.rules.nodes))).logits
        best = [each for each in dict(rules.rules.probes).values() if each.move is not None]
        assert best and [int(logits[each.node].argmax()) for each in best] == [each.move for each in best]


def test_settings_are_for_all_or_for_one(registry):
    Path("team.toml").write_text("channels = 32\nclip = 0.1\n[dqn]\nchannels = 8\nn_step = 2\n")
    given = gather(Path("team.toml"), ["PPO.learning-rate=0.5", "dqn.n_step=3"])
    ppo, dqn = (each.info.config for each in make_plans(registry, request(algorithm="ppo+dqn", settings=given)))
    assert (ppo["channels"], ppo["clip"], ppo["learning_rate"], dqn["channels"], dqn["n_step"]) == (32, 0.1, 0.5, 8, 3)


def test_copies_of_a_task_are_independent_and_end_one_by_one():
    game = make_game("gym:CartPole-v1,copies=3,max_episode_steps=12")
    batch, moves = GameBatch(game, 1), [0] * 3
    while not batch.states.done[0]:
        seat, last = int(batch.states.seat[0]), observe_states(game, batch.states)[0]
        moves[seat] += 1
        batch.play([0], [moves[seat] % 2 if seat == 1 else 0])  # the others push one way, and soon fall
    assert batch.returns[0].tolist() == moves and max(moves[::2]) < moves[1] == 12 and not last[4:].any()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--algo", "ppo+alphazero"], "These can: ppo, a2c, dqn."),
        (["--algo", "ppo+dqn+a2c"], "needs 3 seats"),
        (["--algo", "ppo+dqn", "--set", "a2c.n_step=3"], "no learner 'a2c'"),
        (["--algo", "ppo+dqn", "--set", "sims=3"], "Unknown setting 'sims'"),
        (["--algo", "ppo+dqn", "--set", "ppo.parallel_games=8"], "for all"),
        (["--algo", "ppo+dqn", "--opponent", "random"], "for one learner"),
    ],
)
def test_what_cannot_work_is_refused(words, cause, home):
    assert cause in zero("train", "tictactoe", *words).err and not home.exists()
