import jax
import numpy as np
import pytest

from helpers import FIXTURES, compiled_learner, tiny
from zero.networks.network import predict
from zero.trainer.algorithms import LEARNERS

BRISK = {"learning_rate": 0.01, "random_early": 0.3, "target_moves": 8, "value_scale": 1}


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Alone", "Duel", "Trio"])
@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "a3c"])  # its functions are A2C's
def test_it_learns_the_known_values_and_moves(name, task, devices):
    changes = tiny(name) | {"optimiser": "adamw", "blocks": 0} | BRISK
    game = (learner := compiled_learner(name, f"{FIXTURES / 'probes.py'}:{task}", devices, **changes)).game
    state, steps = learner.init(), round(600 / max(1, learner.learner.updates_per_step / 2))
    for step in range(steps):
        state, _ = learner.step(state, step, step / steps)

    logits, values, *_ = jax.jit(predict, static_argnums=0)(game, state.network, np.eye(len(game.rules.nodes)))
    probes = dict(game.rules.probes)
    found = {title: float(values[each.node, 0]) for title, each in probes.items()}
    assert found == pytest.approx({title: each.value for title, each in probes.items()}, abs=0.15)
    best = {title: each.move for title, each in probes.items() if each.move is not None}
    assert {title: int(logits[probes[title].node].argmax()) for title in best} == best
