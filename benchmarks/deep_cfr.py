"""OpenSpiel's own Deep CFR for a given time, with the settings of its example. It prints the exploitability.

    python benchmarks/deep_cfr.py GAME SECONDS SEED

It needs the extra `openspiel`, and flax. Imports are not timed, nor is the last fit of the average policy.
"""

import sys
import time

import pyspiel
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability
from open_spiel.python.jax.deep_cfr import DeepCFRSolver


class TimedSolver(DeepCFRSolver):
    """Its `solve` makes one iteration, and fits the average policy only once the time is up."""

    deadline: float

    def _learn_strategy_network(self) -> float | None:
        self.is_finished = time.monotonic() >= self.deadline
        return super()._learn_strategy_network() if self.is_finished else None


if __name__ == "__main__":
    game, seconds, seed = pyspiel.load_game(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
    sizes = {"batch_size_advantage": 256, "batch_size_strategy": 256, "memory_capacity": 100_000}
    steps = {"policy_network_train_steps": 2500, "advantage_network_train_steps": 375}
    solver = TimedSolver(game, (64,), (64,), 1, num_traversals=375, learning_rate=1e-3, seed=seed, **sizes, **steps)
    solver.deadline, solver.is_finished = time.monotonic() + seconds, False
    while not solver.is_finished:
        solver.solve()
    average = policy.tabular_policy_from_callable(game, solver.action_probabilities)
    print(f"{exploitability.nash_conv(game, average) / game.num_players():.3f}")
