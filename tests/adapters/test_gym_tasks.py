"""zero must play the task that `gymnasium.make` gives."""

import itertools
import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

from helpers import FIXTURES, flags, tiny, zero
from zero.games.adapters.gym import Gym
from zero.games.adapters.gym_spaces import ObservationEncoder
from zero.games.adapters.object_cache import ObjectCache

TASKS = FIXTURES / "tasks"
_numbers = itertools.count()


def registered(create, **more):
    gymnasium.register(name := f"Test{next(_numbers)}-v0", entry_point=create, **more)
    return name


def started(file, name):
    gymnasium.registry.pop(name, None)
    exec(compile((TASKS / file).read_text(), file, "exec"), {"__name__": "task"})
    (task := Gym(name, {})).reset()
    return task


class Doors(gymnasium.Env):
    """A door that was opened is masked, in the way that `style` says."""

    action_space = spaces.Discrete(3)

    def __init__(self, style):
        self.style, board = style, spaces.Box(0, 1, (3, 1))
        in_dict = spaces.Dict(observation=board, action_mask=spaces.MultiBinary(3))
        self.observation_space = in_dict if style == "observation" else board
        if style == "method":
            self.action_masks = self.closed_doors

    def closed_doors(self):
        return self.closed

    def reset(self, *, seed=None, options=None):
        self.closed = np.ones(3, np.int8)
        return self.see()

    def step(self, action):
        self.closed[action] = 0
        seen, info = self.see()
        return seen, 1.0, not self.closed.any(), False, info

    def see(self):
        board, mask = np.float32(self.closed[:, None]), {"action_mask": self.closed.copy()}
        return {
            "observation": board
        } | mask if self.style == "observation" else board, mask if self.style == "info" else {}


def reads_its_task_through_a_closure():
    env = gymnasium.make("CartPole-v1").unwrapped
    return wrappers.TransformReward(env, lambda reward: float(env.state[0]))


WRAPPED = {
    "reward": lambda: wrappers.TransformReward(gymnasium.make("CartPole-v1"), lambda reward: -2 * reward),
    "observation": lambda: wrappers.TimeAwareObservation(gymnasium.make("MountainCar-v0")),
    "stack": lambda: wrappers.FrameStackObservation(gymnasium.make("CartPole-v1"), 3),
    "action": lambda: wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), np.float32(0), np.float32(1)),
    "limit": lambda: wrappers.ClipReward(wrappers.TimeLimit(gymnasium.make("CartPole-v1").unwrapped, 3), 0, 0.5),
    "closure": reads_its_task_through_a_closure,
    "dice": lambda: gymnasium.make("FrozenLake-v1"),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", WRAPPED)
def test_each_step_is_that_of_gymnasium_make(kind):
    name = registered(WRAPPED[kind], max_episode_steps=12)
    objects, rng = ObjectCache(Gym(name, {}), lambda: Gym(name, {}), lambda plies: None), np.random.default_rng(0)
    for _ in range(3):
        env, seeds = gymnasium.make(name), rng.integers(2**32, size=13, dtype=np.uint32)
        moves, is_over = np.zeros(0, np.int32), False
        seen, _ = env.reset(seed=random.Random(int(seeds[0])).getrandbits(32))
        task, encode = objects.reach(line := seeds[0].tobytes())[0], ObservationEncoder(env.observation_space, seen)
        while not is_over:
            assert not task.is_over() and np.allclose(task.observe(), encode(seen), rtol=0, atol=1e-6)
            moves = np.append(moves, move := rng.choice(task.legal_moves())).astype(np.int32)
            env.np_random = np.random.default_rng(random.Random(int(seeds[len(moves)])).getrandbits(32))
            seen, reward, ended, truncated, _ = env.step(np.float32([move / 10]) if kind == "action" else int(move))
            task, rewards = objects.reach(line := line + np.uint32([move, seeds[len(moves)]]).tobytes())
            assert rewards == pytest.approx([reward])
            is_over = ended or truncated
        assert task.is_over() or len(moves) == task.max_plies


def test_a_wrapper_s_reward_is_the_one_that_is_rated():
    (row,) = zero("arena", f"gym:{TASKS}/wrapped_reward.py:Paid-v0", "--pool", "random", "--games", 8, "--json").json
    assert row["mean_return"] == 5


@pytest.mark.parametrize("style", ["info", "method", "observation"])
def test_a_masked_action_is_no_legal_move(style):
    (task := Gym(registered(Doors, kwargs={"style": style}), {})).reset()
    task.play(1)
    assert task.legal_moves() == [0, 2] and task.observe().shape == (3, 1)


def test_a_task_that_refuses_masked_actions_passes_the_check():
    assert zero("check", f"gym:{TASKS}/masked.py:Tour-v0", "--games", 8, "--json").json["ok"]


def test_a_board_of_bytes_is_no_picture():
    task = started("byte_planes.py", "Walk-v0")
    assert not task.pixels and task.observe().sum(axis=(0, 1)).tolist() == [1, 1, 1]


def test_a_picture_may_have_its_channels_first():
    task = started("channels_first.py", "Task-v0")
    assert task.pixels and task.observe().shape == (64, 64, 4) and (task.observe() == 200).all()


def test_the_numbers_in_a_dict_are_scaled():
    assert started("dict_bounds.py", "Task-v0").observe().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("shape", "planes"), [((4, 20, 20), 4), ((2, 20, 20, 3), 2), ((20, 20, 4), 1), ((1, 20, 20), 1), ((20, 20), 1)]
)
def test_stacked_frames_stay_apart(shape, planes):
    picture = np.full(shape, 99, np.uint8)
    assert ObservationEncoder(spaces.Box(0, 255, shape, np.uint8), picture)(picture).shape == (20, 20, planes)


def test_red_and_green_do_not_become_one_grey():
    picture = np.zeros((20, 20, 3), np.uint8)
    picture[0, 0, 0] = picture[0, 1, 1] = 255
    seen = ObservationEncoder(spaces.Box(0, 255, picture.shape, np.uint8), picture)(picture)
    assert (seen[0, 0] != seen[0, 1]).any()


def test_only_a_task_that_is_now_played_otherwise_has_another_rules_version():
    assert [Gym(name, {}).rules_version for name in ("CartPole-v1", "FrozenLake-v1", "Blackjack-v1")] == [1, 1, 1]
    assert started("wrapped_reward.py", "Paid-v0").rules_version == started("masked.py", "Tour-v0").rules_version == 2


@pytest.mark.slow
def test_a_task_can_declare_hidden_information():
    words = ["train", f"gym:{TASKS}/hidden_start.py:Guess-v0", "--iterations", 2, "--no-rate"]
    assert zero(*words, "--algo", "ppo", *flags(tiny("ppo")), "--json").json["iteration"] == 2
    assert "would see what is hidden" in zero(*words, "--algo", "alphazero").err


def test_a_game_whose_copies_lose_their_state_is_replayed():
    game = f"{TASKS}/rewinds.py:Take"
    report = zero("check", game, "--games", 8, "--json").json
    assert report["ok"] and report["capped_games"] == 0
    Path("positions").write_text("2 2 2 1")
    assert zero("analyze", "random", "--game", game, "--positions", "positions", "--json").json[0]["result"] == [-1, 1]
