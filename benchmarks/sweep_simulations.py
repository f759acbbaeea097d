"""How often a sweep's verdict is wrong, in made-up sweeps whose truth is known.

PYTHONPATH=tests python benchmarks/sweep_simulations.py
"""

import numpy as np

from simulation import finds_a_winner_by_looking_again, simulated_sweep

SWEEPS = 4000
CASES = [  # each variant's true Elo, the deviation of its seeds, and the number of seeds
    *(([0] * count, [50] * count, seeds) for count, seeds in ((2, 2), (2, 3), (2, 10), (3, 3), (10, 3))),
    ([0, 0], [0, 0], 3),
    ([0, 0], [150, 150], 3),
    ([0, 0], [30, 90], 3),
    ([0, 0, -400], [50] * 3, 3),
    *(([100, 0], [50, 50], seeds) for seeds in (3, 10)),
    ([200, 0, 0], [50] * 3, 3),
]

if __name__ == "__main__":
    for truths, spreads, seeds in CASES:
        rng = np.random.default_rng(0)
        sweeps = [simulated_sweep(rng, truths, spreads, seeds) for _ in range(SWEEPS)]
        named = np.mean([judgement.is_decided for judgement, _, _ in sweeps])
        held = np.mean([abs(means[j.leader] - truths[j.leader]) <= margins[j.leader] for j, means, margins in sweeps])
        print(
            f"{truths}, seeds ±{spreads} x {seeds}: a winner in {named:.1%}; the leader's interval holds in {held:.1%}"
        )
    for spreads in ([50, 50], [30, 90], [50] * 3):
        rng = np.random.default_rng(0)
        named = np.mean([finds_a_winner_by_looking_again(rng, spreads, 30) for _ in range(SWEEPS // 2)])
        print(f"Equals with seeds ±{spreads}, and a look after each seed up to 30: a winner in {named:.1%}")
