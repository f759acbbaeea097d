"""A learner that zero does not have, written against the interface alone."""

import jax
import jax.numpy as jnp

from helpers import flags, tiny, zero
from zero.networks.network import predict
from zero.storage.array_names import named_leaves
from zero.trainer.algorithms import LEARNERS
from zero.trainer.algorithms.a2c import A2C
from zero.trainer.algorithms.learner import Parameters
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request
from zero.trainer.runner.shards import Stored


class Twins(A2C):
    """It trains a second network, with an optimiser of its own, to predict the first one's values."""

    def init(self, network):
        twin = jax.tree.map(jnp.negative, network)
        return Parameters(network, (self.optimiser.init(network), self.optimiser.init(twin)), twin)

    def gradients(self, parameters, buffer, key, clock):
        seen = buffer.observation[:, 0]

        def gap(twin):
            return jnp.square(
                predict(self.game, twin, seen).values - predict(self.game, parameters.network, seen).values
            ).mean()

        own, metrics = super().gradients(parameters, buffer, key, clock)
        error, twins = jax.value_and_grad(gap)(parameters.auxiliary)
        return (own, twins), metrics | {"twin_loss": error}

    def apply(self, parameters, gradients, learning_rate):
        pairs = zip((parameters.network, parameters.auxiliary), parameters.optimiser, gradients, strict=True)
        own, twin = (A2C.apply(self, Parameters(*pair, None), each, learning_rate) for *pair, each in pairs)
        return Parameters(own.network, (own.optimiser, twin.optimiser), twin.network)


def test_a_learner_with_two_networks_and_two_optimisers_trains_and_resumes(registry, devices, monkeypatch):
    monkeypatch.setitem(LEARNERS, "twins", Twins)
    words = [
        "train",
        "tictactoe",
        "--algo=twins",
        "--name=run",
        "--no-rate",
        *flags(tiny("a2c") | {"entropy_weight": 0.1}),
    ]

    def state_after(iterations):
        assert zero(*words, "--iterations", iterations).status == 0
        template = plan_run(registry, Request("tictactoe", "run")).compiled.template()
        stored = Stored(max(registry.home.glob("runs/run/resume/*")), template)
        return {name: stored.read(name, 0, like.shape) for name, like in named_leaves(template).items()}

    before, state = state_after(2), state_after(4)
    assert all((before[name] != state[name]).any() for name in ("network.value.weight", "earlier.value.weight"))
    assert [int(array) for name, array in state.items() if name.endswith("count")] == [8, 8]
    assert all("twin_loss" in each for each in zero("show", "run", "--json").json["metrics"])
