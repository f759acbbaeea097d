"""The optimiser and its schedule."""

from typing import Any

import jax
import optax

_WARM_UP_UPDATES = 30
_FINAL_SHARE = 0.05
_ADAM_SHARE = 0.3


def make_optimiser(name: str, weight_decay: float) -> optax.GradientTransformation:
    """Updates at a learning rate of 1. The rate follows the clock, so the caller scales them."""
    if name == "adamw":
        return optax.chain(optax.clip_by_global_norm(2.0), optax.adamw(1.0, b2=0.99, weight_decay=weight_decay))
    parts = {"muon": optax.contrib.muon(1.0, weight_decay=weight_decay), "adam": optax.adam(_ADAM_SHARE, b2=0.99)}
    return optax.chain(optax.clip_by_global_norm(2.0), optax.partition(parts, _labels))


def _labels(network: Any) -> Any:
    """Muon orthogonalises hidden matrices. Biases and narrow heads have too few directions for that."""
    return jax.tree.map(lambda x: "muon" if x.ndim == 2 and min(x.shape) >= 16 else "adam", network)


def decayed_rate(peak: float, update: int, progress: float) -> float:
    """Level for half the budget, then falling. A larger budget raises it again, so a run can be extended."""
    return peak * min(1.0, (update + 1) / _WARM_UP_UPDATES) * min(1.0, max(_FINAL_SHARE, 2 * (1 - progress)))
