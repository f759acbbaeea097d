"""What passes between the learner and a worker. Workers keep nothing, so any of them can go on with any games."""

import hashlib
import importlib
import io
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from msgspec import Struct

from zero.trainer.runner.spec import LearnerSpec
from zero.trainer.selfplay import Transition


class Job(Struct, frozen=True):
    spec: LearnerSpec  # with the settings of one worker
    files: dict[str, bytes]  # of the user's code, by their paths on the learner's machine
    fingerprint: str | None  # of the game, as the learner has it now
    build: str  # see `own_build`


class Task(Struct, frozen=True):
    weights: bytes
    games: bytes | None  # None starts new ones
    draw: int  # decides its random numbers
    progress: float
    rank: int  # among the workers, from 0
    workers: int


class Failure(Struct, frozen=True, tag=True):
    cause: str


class Result(Struct, frozen=True, tag=True):
    device: str  # its kind
    games: bytes
    summary: bytes  # the arrays of `Played`
    moves: bytes = b""  # for a replay buffer: see `as_records`
    gradients: bytes = b""  # or these, with the losses
    losses: dict[str, float] = {}


@cache
def own_build() -> str:
    """A hash of the code that plays. Clones of two commits can have one version."""
    names = ("games", "recipes", "networks", "search", "trainer")
    packages = (importlib.import_module(f"zero.{name}") for name in names)
    files = (file for package in packages for file in sorted(Path(package.__path__[0]).rglob("*.py")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def pack(tree: Any) -> bytes:
    """Only the arrays. The classes around them may be a user's, which have other names in another process."""
    leaves = jax.tree.leaves(tree)
    return safetensors.numpy.save({str(number): np.asarray(leaf, order="C") for number, leaf in enumerate(leaves)})


def unpack(data: bytes, like: Any) -> Any:
    arrays = safetensors.numpy.load(data)
    return jax.tree.unflatten(jax.tree.structure(like), [arrays[str(number)] for number in range(len(arrays))])


def as_records(played: Transition) -> bytes:
    """One structured array [moves, slots], so that a stretch of a game is one slice."""
    fields = {name: np.asarray(each) for name, each in played._asdict().items() if each is not None}
    records = np.empty(played.move.shape, [(name, each.dtype, each.shape[2:]) for name, each in fields.items()])
    for name, each in fields.items():
        records[name] = each
    np.save(file := io.BytesIO(), records, allow_pickle=False)
    return file.getvalue()


def read_records(data: bytes) -> np.ndarray:
    return np.load(io.BytesIO(data), allow_pickle=False)


def from_records(records: np.ndarray) -> Transition:
    names = records.dtype.names or ()
    fields = (np.ascontiguousarray(records[name]) if name in names else None for name in Transition._fields)
    return Transition._make(fields)
