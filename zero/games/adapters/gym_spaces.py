"""Gymnasium's spaces, which PettingZoo has too: actions as moves, and observations as a network sees them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from zero.errors import BrokenCode, UsageError

BINS = 11  # of a continuous action
SIDE = 84  # the most pixels on a side of a picture
MASK = "action_mask"  # the usual key, in an observation and in `info`
_SMALLEST_PICTURE = 16  # a smaller grid of bytes is a board
_DARKEST_PICTURE = 16  # bytes that stay below this are kinds of piece, and not shades
_WIDEST_BOUND = 1e6  # tasks write huge numbers for "none"


class ActionEncoder:
    """An action is chosen one dimension at a time. Each dimension has its own moves, and so its own policy head."""

    def __init__(self, space: Any, bins: int) -> None:
        self._space, self._values = space, _choices(space, bins)
        self.dimensions = len(self._values)
        self._flat = [value for values in self._values for value in values.tolist()]
        self._starts = np.cumsum([0, *map(len, self._values)]).tolist()

    def names(self) -> list[str]:
        """`3` is the fourth bin, and `1:3` that of the second dimension."""
        prefixes = [f"{number}:" * (self.dimensions > 1) for number in range(self.dimensions)]
        return [
            f"{prefix}{n}" for prefix, values in zip(prefixes, self._values, strict=True) for n in range(len(values))
        ]

    def legal(self, chosen: tuple[int, ...]) -> range:
        return range(*self._starts[len(chosen) : len(chosen) + 2])

    def allowed(self, mask: Any) -> np.ndarray:
        """[moves] bool, from the task's action mask."""
        if len(flags := _flat_mask(self._space, mask) != 0) != len(self._flat):
            raise BrokenCode(f"Its action mask has {len(flags)} entries, expected {len(self._flat)}: one a move.")
        return flags

    def action(self, chosen: tuple[int, ...]) -> Any:
        return _assembled(self._space, (self._flat[move] for move in chosen))

    def so_far(self, chosen: tuple[int, ...]) -> np.ndarray:
        """[dimensions - 1]: 0 for a dimension not chosen yet, and otherwise the position of its bin, in (0, 1]."""
        places = [(move - self._starts[n] + 1) / len(self._values[n]) for n, move in enumerate(chosen)]
        return np.array(places + [0] * (self.dimensions - 1 - len(chosen)))


def _choices(space: Any, bins: int) -> list[np.ndarray]:
    """For each dimension, the values that it can take. The parts of a Tuple or a Dict follow each other."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [values for part in parts for values in _choices(part, bins)]
    if isinstance(space, spaces.Box):
        if not space.is_bounded():
            raise ValueError("its actions have no bounds, so they cannot be cut into bins")
        ranges = zip(space.low.ravel(), space.high.ravel(), strict=True)
        return [np.unique(np.linspace(low, high, bins).astype(space.dtype)) for low, high in ranges]
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return [a + np.arange(n) for a, n in zip(np.ravel(space.start), np.ravel(counts), strict=True)]
    if isinstance(space, spaces.MultiBinary):
        return [np.arange(2)] * np.prod(space.shape)
    raise ValueError(f"its actions are a {type(space).__name__}, which is no list and no box of numbers")


def _assembled(space: Any, values: Iterator[Any]) -> Any:
    """An action of that space, from the next values."""
    if isinstance(space, spaces.Dict):
        return {key: _assembled(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assembled(part, values) for part in space)
    own = np.fromiter(values, space.dtype, math.prod(space.shape))
    return own.reshape(space.shape) if space.shape else own.item()


def _flat_mask(space: Any, mask: Any) -> np.ndarray:
    """A mask is one list of flags, or has a part for each dimension. Those of a Dict go by its keys."""
    if isinstance(mask, Mapping):
        return np.concatenate([_flat_mask(part, mask[key]) for key, part in space.items()])
    if not isinstance(mask, list | tuple):
        return np.ravel(mask)
    parts = space if isinstance(space, spaces.Tuple) and len(space) == len(mask) else [None] * len(mask)
    return np.concatenate([_flat_mask(part, each) for part, each in zip(parts, mask, strict=True)])


def count_option(options: dict[str, Any], name: str, default: int, least: int, most: int) -> int:
    """Takes it out of `options`."""
    if type(value := options.pop(name, default)) is not int or not least <= value <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return value


class ObservationEncoder:
    """Numbers are brought to [-1, 1] where they have bounds, and pictures are made small. Planes come last.

    `first` is one observation of the task, which tells a picture from a board of bytes.
    """

    def __init__(self, space: Any, first: Any) -> None:
        self._keys = None
        if isinstance(space, spaces.Dict) and MASK in space.spaces and len(space.spaces) > 1:
            self._keys = [key for key in space.spaces if key != MASK]
            space, first = self._chosen(space.spaces, spaces.Dict), self._chosen(first, dict)
        self._numbers, self.is_picture, self.is_stacked = _scaled(space), False, False
        self._has_planes_first = isinstance(space, spaces.Box) and _has_planes_first(space.shape)
        if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and len(space.shape) > 1):
            return
        if min((planes := self._planes_last(np.asarray(first))).shape[:2]) < _SMALLEST_PICTURE:
            return
        if space.high.max() < 255 or 0 < planes.max() < _DARKEST_PICTURE:
            top = space.high.max() if space.high.max() < 255 else planes.max()
            self._numbers = lambda seen: np.asarray(seen) / max(1, top)  # so that an empty cell is 0
            return
        self.is_picture, has_colour = True, space.shape[-1] == 3 or space.shape[0] == 3
        self._shades = 3 if has_colour and planes.shape[2] % 3 == 0 else 1  # the planes that make one grey one
        self._shades = 4 if space.shape[2:] == (4,) and not self._has_planes_first else self._shades
        self.is_stacked = np.atleast_3d(planes).shape[2] > self._shades
        if self._shades == 3 and _needs_colour(planes[..., :3]):
            self._shades = 1

    def __call__(self, seen: Any) -> np.ndarray:
        seen = self._chosen(seen, dict) if self._keys else seen
        if not self.is_picture:
            return self._planes_last(self._numbers(seen))
        planes = np.atleast_3d(self._planes_last(np.asarray(seen)))
        return np.stack([_shrunk(each) for each in np.split(planes, planes.shape[2] // self._shades, 2)], axis=-1)

    def _chosen(self, entries: Mapping[str, Any], join: Any) -> Any:
        """All entries but the mask. If only one is left, it keeps its shape, so that a board stays a board."""
        assert self._keys
        return entries[self._keys[0]] if len(self._keys) == 1 else join([(key, entries[key]) for key in self._keys])

    def _planes_last(self, seen: np.ndarray) -> np.ndarray:
        if not self._has_planes_first:
            return seen
        return np.moveaxis(seen, 0, 2).reshape(*seen.shape[1:3], -1)


class Version1Encoder:
    """The observations of version 1 of the adapter, which agents of releases up to 0.2.0 were trained on."""

    is_stacked = False

    def __init__(self, space: Any) -> None:
        is_box = isinstance(space, spaces.Box)
        self.is_picture = is_box and space.dtype == np.uint8 and len(space.shape) in (2, 3)
        self.is_picture = self.is_picture and min(space.shape[:2]) >= _SMALLEST_PICTURE
        self._numbers = _scaled(space) if is_box else lambda seen: np.asarray(spaces.flatten(space, seen))

    def __call__(self, seen: Any) -> np.ndarray:
        return _shrunk(np.atleast_3d(seen))[..., None] if self.is_picture else self._numbers(seen)


def _has_planes_first(shape: tuple[int, ...]) -> bool:
    """Whether a shape is channels-first, as in PyTorch or a frame stack: a few planes, then a board or a picture."""
    if len(shape) == 3:
        planes, rows, columns = shape
        return planes < min(rows, columns) and (rows == columns or planes <= 4 < _SMALLEST_PICTURE <= columns)
    return len(shape) == 4


def _scaled(space: Any) -> Any:
    """A function from an observation to numbers. The parts of a Dict or a Tuple are joined into one list."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        entries = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        parts = {key: _scaled(each) for key, each in entries}
        return lambda seen: np.concatenate([np.ravel(part(seen[key])) for key, part in parts.items()])
    if not isinstance(space, spaces.Box):
        return lambda seen: np.asarray(spaces.flatten(space, seen))
    low, high = space.low.astype(float), space.high.astype(float)
    bounded = (low > -_WIDEST_BOUND) & (low < high) & (high < _WIDEST_BOUND)
    low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
    middle, reach = (high + low) / 2, (high - low) / 2
    return lambda seen: np.atleast_1d((seen - middle) / reach)


def _needs_colour(picture: np.ndarray) -> bool:
    """Whether two very different colours in the picture become the same grey, as pure red and pure green do."""
    colours = np.unique(picture.reshape(-1, 3) // 32, axis=0).astype(int)
    differences = colours[:, None] - colours[None]
    return bool(((differences.sum(axis=2) == 0) & (np.abs(differences).max(axis=2) >= 6)).any())


def _shrunk(picture: np.ndarray) -> np.ndarray:
    """The picture in grey, at most SIDE pixels a side. Each pixel is the mean of an area, so nothing thin is lost."""
    grey = picture @ np.full(picture.shape[2], 1 / picture.shape[2], np.float32)
    for _ in range(2):
        starts = np.linspace(0, len(grey), min(SIDE, len(grey)) + 1).astype(int)
        grey = (np.add.reduceat(grey, starts[:-1]) / np.diff(starts)[:, None]).T
    return grey.round().astype(np.uint8)
