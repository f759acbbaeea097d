"""The task that runs on a worker. It takes and gives bytes."""

import atexit
import shutil
import tempfile
import time
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import msgspec
import numpy as np

from zero.errors import ZeroError
from zero.games.batch import init_batch
from zero.runtime import usercode
from zero.runtime.devices import keep_to_one_core, use_devices
from zero.trainer.algorithms.learner import Counters, LearnerState
from zero.trainer.runner.compiled import as_floats
from zero.trainer.workers.messages import Failure, Job, Result, Task, as_records, own_build, pack, unpack

_TASK_SECONDS, _MOST_MOVES = 0.5, 128  # a longer task saves round trips, but its weights grow stale


def play(job: bytes, task: bytes) -> bytes:
    """It never raises: Dask leaves a task pending for ever if it cannot pickle the traceback."""
    result: Result | Failure
    try:
        result = _actor(job).play(msgspec.msgpack.decode(task, type=Task))
    except Exception as error:
        result = Failure(str(error) if isinstance(error, ZeroError) else f"{type(error).__name__}: {error}")
    return msgspec.msgpack.encode(result)


@lru_cache(4)
def _actor(job: bytes) -> "Actor":
    return Actor(msgspec.msgpack.decode(job, type=Job))


class Actor:
    def __init__(self, job: Job) -> None:
        if job.build != own_build():
            raise ZeroError(f"Its zero is the build {own_build()}, and the learner's is {job.build}.")
        keep_to_one_core()
        spec = job.spec.moved(partial(_located, _unpacked(job.files)))
        self.compiled = compiled = spec.compile(use_devices().narrowed(1))
        if compiled.game.fingerprint != job.fingerprint:
            raise ZeroError(f"It has other code for {compiled.game.name} than the learner has.")
        self._template = compiled.template()
        self._new_games = jax.jit(partial(init_batch, compiled.game, size=compiled.settings.parallel_games))

    def play(self, task: Task) -> Result:
        compiled, like = self.compiled, self._template
        draws, started = np.random.default_rng(task.draw), time.monotonic()

        def counters() -> Counters:
            now = compiled.counters(int(draws.integers(2**31)), task.progress)
            return now._replace(actor=np.int32(task.rank), workers=np.int32(task.workers))

        network, opponents = unpack(task.weights, (like.network, like.opponents))
        games = unpack(task.games, like.games) if task.games else self._new_games(jax.random.key(task.draw))
        state = compiled.placed(LearnerState(network, None, games, None, None, opponents))
        steps: list[Any] = []
        most_steps = _MOST_MOVES / compiled.learner.moves_per_step
        while not steps or (len(steps) < most_steps and time.monotonic() - started < _TASK_SECONDS):
            state, moves, played = compiled.play(state, counters())
            if compiled.learner.asynchronous:
                gradients, losses = compiled.gradients(compiled.store(state, [moves], counters()), counters())
                packed, loss = pack(gradients), as_floats([losses])[0]
                return Result(compiled.devices.kind, pack(state.games), pack(played[:4]), gradients=packed, losses=loss)
            steps.append((jax.device_get(moves), played[:4]))
        moves, summary = jax.tree.map(lambda *each: np.concatenate(each), *steps)
        return Result(compiled.devices.kind, pack(state.games), pack(summary), moves=as_records(moves))


def _unpacked(files: dict[str, bytes]) -> dict[str, str]:
    """Where each is on this machine. If they are all here already, they stay beside whatever data they read."""
    if all(Path(path).is_file() and Path(path).read_bytes() == source for path, source in files.items()):
        return {}
    root, places = Path(tempfile.mkdtemp(prefix="zero-")), {}
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    for path, source in files.items():
        copy = root.joinpath(*(part for part in Path(path).parts[1:] if part != ".."))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(source)
        places[path] = str(copy)
    return places


def _located(places: dict[str, str], reference: str) -> str:
    code = usercode.split(reference)
    return str(code._replace(place=places[code.place])) if code and code.place in places else reference
