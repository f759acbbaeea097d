"""What the translators of traced functions have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_CALLS = {"jit": "jaxpr", "pjit": "jaxpr", "custom_jvp_call": "call_jaxpr", "custom_vjp_call": "call_jaxpr"}


def called_by(step: Any) -> Any:
    """The closed jaxpr that an equation calls, or None if it is no call."""
    key = _CALLS.get(step.primitive.name)
    return key and step.params[key]


def evaluated(step: Any, inputs: Sequence[Any]) -> list[np.ndarray]:
    result = step.primitive.bind(*inputs, **step.params)
    return [np.asarray(each) for each in (result if step.primitive.multiple_results else [result])]
