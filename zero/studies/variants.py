"""What a sweep varies: reading `--vary`, and naming the runs."""

import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from zero.errors import UsageError
from zero.registry.names import MAX_LENGTH
from zero.runtime.text import spelled
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.plan.settings import checked, setting_key

ALGO = "algo"
MAX_RUNS = 1000
MAX_NAME_LENGTH = 32  # which leaves room for the rest of a run's name

Settings = dict[str, Any]  # of one variant: each varied key, with a typed value


class Range(NamedTuple):
    low: Any
    high: Any


Space = dict[str, Range | list[Any]]


def read_vary(pairs: Iterable[str]) -> dict[str, str]:
    """Parse `--vary KEY=A,B` options. The values of a repeated key are joined."""
    vary: dict[str, str] = {}
    for pair in pairs:
        key, equals, values = pair.partition("=")
        if not equals:
            raise UsageError(f"--vary needs KEY=A,B, as in --vary learning_rate=0.002,0.008, not {pair[:60]!r}.")
        vary[key] = f"{vary[key]},{values}" if (key := setting_key(key)) in vary else values
    return vary


def space_of(vary: Mapping[str, Sequence[Any] | str], fixed: Iterable[str]) -> Space:
    """The search space, sorted by key, so that the order on the command line does not change the names of runs."""
    space: Space = {}
    for typed, values in vary.items():
        key = ALGO if (key := setting_key(typed)) == "algorithm" else key
        if key == "seed":
            raise UsageError("Every variant is trained with several seeds. Say how many with --seeds N.")
        if key in map(setting_key, fixed):
            raise UsageError(f"{key} is both varied and set. Drop one of them.")
        if isinstance(values, str) and (ends := re.fullmatch(r"([^,:/]*[^,:/.])\.\.([^,:/]+)", values)):
            space[key] = Range(*ends.groups())
        elif listed := [each for each in values.split(",") if each.strip()] if isinstance(values, str) else [*values]:
            space[key] = listed
        else:
            raise UsageError(f"Give {key} some values, as in --vary {key}=A,B.")
    return dict(sorted(space.items()))


def grid(space: Space, algorithm: str) -> list[Settings]:
    """Every combination, once. A range stands for its two ends."""
    if (count := math.prod(map(len, space.values()))) > MAX_RUNS:
        raise UsageError(f"That makes {count:,} variants, and the limit is {MAX_RUNS:,} runs. Give a range instead.")
    every = (typed(dict(zip(space, values, strict=True)), algorithm) for values in itertools.product(*space.values()))
    return list({label(each): each for each in every}.values())


def typed(settings: Settings, algorithm: str) -> Settings:
    own = {ALGO: algorithm_name(str(settings[ALGO]))} if ALGO in settings else {}
    rest = {key: value for key, value in settings.items() if key != ALGO}
    try:
        return own | checked(LEARNERS[own.get(ALGO, algorithm)].Settings, rest)
    except UsageError as error:
        raise UsageError(f"With {label(own)}: {error}" if own else str(error)) from None


def label(settings: Settings) -> str:
    return spelled(settings) or "the preset"


def run_name(sweep: str, settings: Settings, seed: int) -> str:
    """A name such as `lr-0.002-s0`. A hash stands for values that do not fit in a name."""
    values = [spelled({"": value}).removeprefix("=") for _, value in sorted(settings.items())]
    stem = "-".join([sweep, *values])
    if len(f"{stem}-s{MAX_RUNS}") > MAX_LENGTH or not all(re.fullmatch(r"[a-z0-9._-]+", each) for each in values):
        stem = f"{sweep}-{hashlib.sha256(label(settings).encode()).hexdigest()[:8]}"
    return f"{stem}-s{seed}"
