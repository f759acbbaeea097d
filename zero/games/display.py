"""For the methods that show a position to a person. They get NumPy arrays, or JAX's tracers when a page is exported."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

# While a text is traced for a page: gives the words that stand in for a choice.
traced_choice: ContextVar[Callable[[Sequence[str], Any], str]] = ContextVar("traced_choice")


def pick(options: Sequence[str], index: Any) -> str:
    """`options[index]`, where `index` is a number or a truth value from the state. An exported page can follow it."""
    return traced_choice.get()(options, index) if is_traced(index) else options[int(index)]


def is_traced(array: Any) -> bool:
    return isinstance(array, jax.core.Tracer)


def numpy_for(array: Any) -> Any:
    """NumPy, which is far quicker on one position, or JAX's for a tracer."""
    return jnp if is_traced(array) else np
