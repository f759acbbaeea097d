import numpy as np
import pytest
from gymnasium import spaces

from helpers import flags, tiny, zero
from zero.games.adapters.gym import Gym
from zero.games.adapters.gym_spaces import ActionEncoder, ObservationEncoder


def test_each_dimension_of_an_action_has_bins_and_moves_of_its_own():
    actions = ActionEncoder(spaces.Box(np.array([-1, 0], np.float32), np.array([1, 8], np.float32)), bins=3)
    assert actions.names() == ["0:0", "0:1", "0:2", "1:0", "1:1", "1:2"]
    assert (list(actions.legal(())), list(actions.legal((2,)))) == ([0, 1, 2], [3, 4, 5])
    assert actions.action((2, 4)).tolist() == [1, 4]
    assert [actions.so_far(chosen)[0] for chosen in ((), (0,), (2,))] == [0, 1 / 3, 1]


@pytest.mark.parametrize(
    "space",
    [spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2), spaces.Box(0, 1, (2, 2))],
)
def test_the_first_and_the_last_choice_are_different_actions_of_the_space(space):
    actions, made = ActionEncoder(space, bins=4), []
    for pick in (0, -1):
        chosen = ()
        while len(chosen) < actions.dimensions:
            chosen += (actions.legal(chosen)[pick],)
        made.append(actions.action(chosen))
    assert all(each in space for each in made) and np.all(made[0] != made[1])


def test_the_parts_of_a_tuple_or_a_dict_are_chosen_one_after_another():
    aim = spaces.Tuple([spaces.Discrete(2, start=5), spaces.Box(-1, 1, (2,))])
    actions = ActionEncoder(space := spaces.Dict([("aim", aim), ("fire", spaces.MultiBinary(1))]), bins=3)
    made = actions.action(tuple(map(actions.names().index, ["0:1", "1:0", "2:2", "3:1"])))
    assert made in space and (made["aim"][0], made["aim"][1].tolist(), made["fire"].tolist()) == (6, [-1, 1], [1])
    mask = {"fire": np.array([1, 0]), "aim": (np.array([0, 1]), np.ones(6))}
    assert np.flatnonzero(~actions.allowed(mask)).tolist() == [0, 9]


def test_actions_without_bounds_are_refused():
    with pytest.raises(ValueError, match="no bounds"):
        ActionEncoder(spaces.Box(-np.inf, np.inf, (1,)), bins=3)


def test_a_picture_is_made_small_without_losing_a_single_pixel():
    picture = np.zeros((210, 160, 3), np.uint8)
    encode = ObservationEncoder(spaces.Box(0, 255, picture.shape, np.uint8), picture)
    for row, column in ((0, 0), (101, 77), (209, 159)):
        picture[row, column] = 255
    assert encode(picture).shape == (84, 84, 1) and np.count_nonzero(encode(picture)) == 3


def test_frames_are_stacked_with_the_newest_last():
    task = Gym("ALE/Pong-v5", {"frames": 3})
    task.reset()
    for _ in range(20):
        before = task.observe()
        task.play(2)
    after = task.observe()
    assert after.shape == (84, 84, 3) and (after[..., :2] == before[..., 1:]).all() and (after != before).any()


@pytest.mark.slow
def test_a_continuous_task_trains_and_reports_its_return():
    game = "gym:Pendulum-v1,bins=5,max_plies=10"
    assert zero("train", game, "--algo", "a2c", "--iterations", 2, "--no-rate", *flags(tiny("a2c"))).status == 0
    metrics = zero("show", "latest", "--json").json["metrics"][-1]
    assert -163 < metrics["mean_return"] < 0 and metrics["capped_share"] == 1  # a step costs at most 16.3


@pytest.mark.slow
def test_an_atari_game_starts_saves_and_resumes(registry):
    small = tiny("a2c") | {"parallel_games": 2, "moves_per_iteration": 4, "n_step": 4}
    words = ["train", "gym:ALE/Pong-v5", "--algo", "a2c", "--name", "pong", "--no-rate", *flags(small), "--iterations"]
    assert zero(*words, 1).status == 0
    assert "Continuing pong from iteration 1" in zero(*words, 2).err
    first, second = registry.runs.checkpoints()
    assert first.sha256 != second.sha256 and second.run.info.config["network"] == "conv"
    assert "These can, with --algo: muzero, mmd, ppo" in zero("train", "gym:ALE/Pong-v5", "--algo", "alphazero").err
