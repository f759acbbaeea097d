"""A Gymnasium task's actions, as moves."""

from typing import Any

import numpy as np
from gymnasium import spaces


class ActionEncoder:
    """An action is chosen one dimension at a time, and each dimension has moves of its own: so a head of its own."""

    def __init__(self, space: Any, bins: int) -> None:
        self._space = space
        if isinstance(space, spaces.Box):
            if not space.is_bounded():
                raise ValueError("its actions have no bounds, so they cannot be cut into bins")
            ranges = zip(space.low.ravel(), space.high.ravel(), strict=True)
            self._values = [np.unique(np.linspace(low, high, bins).astype(space.dtype)) for low, high in ranges]
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
            self._values = [a + np.arange(n) for a, n in zip(np.ravel(space.start), np.ravel(counts), strict=True)]
        elif isinstance(space, spaces.MultiBinary):
            self._values = [np.arange(2)] * np.prod(space.shape)
        else:
            raise ValueError(f"its actions are a {type(space).__name__}, which is no list and no box of numbers")
        self.dimensions = len(self._values)
        self._flat = np.concatenate(self._values)
        self._starts = np.cumsum([0, *map(len, self._values)]).tolist()

    def names(self) -> list[str]:
        """`3` is the fourth bin, and `1:3` that of the second dimension."""
        prefixes = [f"{number}:" * (self.dimensions > 1) for number in range(self.dimensions)]
        return [
            f"{prefix}{n}" for prefix, values in zip(prefixes, self._values, strict=True) for n in range(len(values))
        ]

    def legal(self, chosen: tuple[int, ...]) -> range:
        return range(*self._starts[len(chosen) : len(chosen) + 2])

    def action(self, chosen: tuple[int, ...]) -> Any:
        values = self._flat[list(chosen)].astype(self._space.dtype)
        return values.reshape(self._space.shape) if self._space.shape else values.item()

    def so_far(self, chosen: tuple[int, ...]) -> np.ndarray:
        """[dimensions - 1]: 0 until one is chosen, and then its bin's place, above 0 and up to 1."""
        places = [(move - self._starts[n] + 1) / len(self._values[n]) for n, move in enumerate(chosen)]
        return np.array(places + [0] * (self.dimensions - 1 - len(chosen)))
