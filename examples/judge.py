"""A judge that teaches a pendulum to stand upright, from the clips' observations alone.

zero train gym:Pendulum-v1 --judge examples/judge.py:prefer --for 5m
"""

import zero


def prefer(a: zero.Clip, b: zero.Clip) -> float:
    """The chance that `b` is better. An observation starts with the height of the pendulum's tip."""
    lead = b.observations[:, 0].mean() - a.observations[:, 0].mean()
    return 0.5 if abs(lead) < 0.001 else float(lead > 0)
