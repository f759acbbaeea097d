"""A run's comparisons. They are the costly thing, so each is on the disk before it counts."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from zero.errors import Damaged
from zero.storage.folders import reading, write_file

_HELD_OUT = 8  # one in so many


class ClipComparison(NamedTuple):
    clips: np.ndarray  # [2] records: see `clip_type`
    preference: float  # the chance that the second is better
    held_out: bool  # the reward model never learns from it


def is_held_out(number: int) -> bool:
    return number % _HELD_OUT == _HELD_OUT - 1


class Comparisons:
    """Those of one judge: a safetensors file for each, named after the judge and its pair of clips.

    One thread may add while another reads.
    """

    def __init__(self, folder: Path, clip_type: np.dtype, judge: str | None) -> None:
        """`judge` is the fingerprint of a user's function."""
        self._folder, self._clip_type, self._prefix = folder, clip_type, _prefix(judge)
        files = [each for each in sorted(folder.glob(f"{self._prefix}*.safetensors")) if "-" not in self._pair(each)]
        self.all = [self._read(file) for file in files]
        self._names = set(map(self._pair, files))

    def has(self, clips: np.ndarray) -> bool:
        return pair_name(clips) in self._names

    def add(self, comparison: ClipComparison) -> None:
        clips, preference, held_out = comparison
        arrays = {name: np.ascontiguousarray(clips[name]) for name in clips.dtype.names or ()}
        arrays |= {"preference": np.array(preference), "held_out": np.array(held_out)}
        self._folder.mkdir(exist_ok=True)
        write_file(self._folder / f"{self._prefix}{pair_name(clips)}.safetensors", safetensors.numpy.save(arrays))
        self._names.add(pair_name(clips))
        self.all.append(comparison)

    def _pair(self, file: Path) -> str:
        return file.stem.removeprefix(self._prefix)

    def _read(self, file: Path) -> ClipComparison:
        clips = np.zeros(2, self._clip_type)
        try:
            with reading(file):
                arrays = safetensors.numpy.load(file.read_bytes())
            for name in clips.dtype.names or ():
                clips[name] = arrays[name]
            if pair_name(clips) != self._pair(file) or not 0 <= arrays["preference"] <= 1:
                raise ValueError("it is not as it was written")
            return ClipComparison(clips, float(arrays["preference"]), bool(arrays["held_out"]))
        except (SafetensorError, KeyError, ValueError) as error:
            raise Damaged(f"{file} is damaged: {error}. Delete it, and run the command again.") from None


def ascribe(folder: Path, judge: str | None) -> None:
    """Release 0.2.0 did not record the judge. A run's own answers are those of the judge that it first goes on with."""
    for file in (each for each in sorted(folder.glob("*.safetensors")) if judge and "-" not in each.stem):
        file.rename(file.with_name(_prefix(judge) + file.name))


def _prefix(judge: str | None) -> str:
    return f"{judge[:12]}-" if judge else ""


def pair_name(clips: np.ndarray) -> str:
    """The same in either order."""
    return hashlib.sha256(b"".join(sorted(each.tobytes() for each in clips))).hexdigest()[:24]
