"""Gymnasium's action and observation spaces, as moves and observations."""

from typing import Any

import numpy as np
from gymnasium import spaces

SIDE = 84  # the most pixels on a side of a picture
_SMALLEST_PICTURE = 16  # a smaller grid of bytes is a board
_WIDEST_BOUND = 1e6  # tasks write huge numbers for "none"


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


class ObservationEncoder:
    """Numbers are brought to [-1, 1] where they have bounds. Pictures are made grey and small."""

    def __init__(self, space: Any) -> None:
        self._space, self._is_box = space, isinstance(space, spaces.Box)
        self.is_picture = self._is_box and space.dtype == np.uint8 and len(space.shape) in (2, 3)
        self.is_picture = self.is_picture and min(space.shape[:2]) >= _SMALLEST_PICTURE
        if self._is_box:
            low, high = space.low.astype(float), space.high.astype(float)
            bounded = (low > -_WIDEST_BOUND) & (low < high) & (high < _WIDEST_BOUND)
            low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
            self._middle, self._reach = (high + low) / 2, (high - low) / 2

    def __call__(self, seen: Any) -> np.ndarray:
        if self.is_picture:
            return _shrunk(np.atleast_3d(seen))
        return (seen - self._middle) / self._reach if self._is_box else np.asarray(spaces.flatten(self._space, seen))


def _shrunk(picture: np.ndarray) -> np.ndarray:
    """Each pixel is the mean of an area, so that nothing thin is lost."""
    grey = picture @ np.full(picture.shape[2], 1 / picture.shape[2], np.float32)
    for _ in range(2):
        starts = np.linspace(0, len(grey), min(SIDE, len(grey)) + 1).astype(int)
        grey = (np.add.reduceat(grey, starts[:-1]) / np.diff(starts)[:, None]).T
    return grey.round().astype(np.uint8)
