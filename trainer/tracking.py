"""`zero.track`: recording a run that somebody's own training loop makes, in any framework."""

import logging
import math
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat

import msgspec
import numpy as np

from zero.errors import UsageError
from zero.games.game import Game
from zero.players.loading import load_weights
from zero.players.rules import check_run_has_rules, open_game
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.names import checked_name
from zero.registry.records import Checkpoint, Run
from zero.runtime import usercode
from zero.runtime.clock import awake_seconds
from zero.runtime.devices import configure_jax, cpu_cores
from zero.storage.archive import Settings
from zero.storage.checkpoints import as_weights, save_checkpoint
from zero.storage.manifest import FORMAT, WEIGHTS, Budget, Cost, Label, Manifest, NetworkSpec, RunInfo, Segment
from zero.storage.recipe import RAW, Recipe
from zero.storage.weights import digest
from zero.storage.zips import MAX_BYTES, check_size
from zero.trainer.monitoring.metrics import throughput
from zero.trainer.plan import lineage, new_run_info
from zero.trainer.plan.request import Request
from zero.trainer.saving.heartbeat import hold_run
from zero.trainer.saving.store import register_found


class Hardware(NamedTuple):
    platform: str
    kind: str | None  # such as `NVIDIA T4`
    chips: int | None

    def segment(self) -> Segment:
        chips = (cpu_cores() if self.platform == "cpu" else 1) if self.chips is None else self.chips
        fields = {"platform": self.platform, "device": self.kind or self.platform, "chips": chips}
        return _converted(
            fields | {"hosts": 1, "seconds": 0, "startup_seconds": 0, "id": secrets.token_hex(6)}, Segment, "The device"
        )


class TrackedRun:
    """From `track`. Its clock runs from the start of the `with` block, and goes on from its newest checkpoint."""

    def __init__(self, registry: Registry, run: Run, newest: Checkpoint | None, hardware: Segment) -> None:
        self._registry, self._run, self._newest, self._hardware = registry, run, newest, hardware
        self._before = self._logged = newest.cost if newest else Cost()
        self._started = awake_seconds()
        self._paused_at: float | None = None
        self._not_finite: set[str] = set()

    @property
    def name(self) -> str:
        return self._run.name

    @property
    def iteration(self) -> int:
        """How many have ended."""
        return self._logged.iteration

    @property
    def file(self) -> Path | None:
        """That of the newest checkpoint, to go on from after a kill. Read it, and never write to it."""
        if self._newest is None or not self._newest.has_weights:
            return None
        (name,) = load_weights(self._registry, self._newest)[1]
        return self._registry.home / self._newest.path / WEIGHTS / name

    def log(self, metrics: Mapping[str, SupportsFloat] | None = None, *, games: int = 0, positions: int = 0) -> None:
        """End an iteration, which has played so many games and positions. A metric that is not finite is null."""
        numbers = {key: _number(key, value) for key, value in (metrics or {}).items()}
        if "iteration" in _converted(numbers, dict[Label, float], "A metric's name"):
            raise UsageError("zero counts the iterations, so no metric can be called 'iteration'.")
        if min(counts := [_number("games", games), _number("positions", positions)]) < 0 or not sum(counts) < 2**53:
            raise UsageError(f"games and positions count one iteration's work, so they cannot be {games}, {positions}.")
        last = self._logged
        now = self._cost(last.iteration + 1, last.games + int(games), last.positions + int(positions))
        finite = {key: value if math.isfinite(value) else None for key, value in numbers.items()}
        for key in (key for key, value in finite.items() if value is None and key not in self._not_finite):
            self._not_finite.add(key)
            logging.getLogger("zero").warning(f"In {self.name}, {key} is {numbers[key]} at iteration {now.iteration}.")
        self._registry.runs.add_metrics(self._run, now.iteration, throughput(last, now) | finite)
        self._logged = now

    def checkpoint(self, file: Path | str) -> str:
        """Keep a copy of what the player needs, and return the agent's name. An iteration has at most one."""
        if self._newest and self._newest.cost.iteration == self.iteration:
            raise UsageError(f"{self._newest.name} is saved already. Call `log` to end another iteration first.")
        if not (file := Path(file)).is_file() or not file.stat().st_size:
            raise UsageError(f"{file} is no file, or is empty. A checkpoint is one file, so zip a folder first.")
        check_size(file, "it", file.stat().st_size, MAX_BYTES)
        info, weights, last = self._run.info, as_weights(file), self._logged
        cost, path = self._cost(last.iteration, last.games, last.positions), self._run.checkpoint_folder(last.iteration)
        manifest = Manifest(FORMAT, info, cost, digest(weights), Recipe(RAW, RAW, NetworkSpec(info.own_code, 0, 1)))
        save_checkpoint(self._registry.home / path, manifest, weights)
        self._newest = self._registry.runs.add_checkpoint(self._run, cost, path, manifest.sha256)
        return self._newest.name

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Around what is not training time, such as rating."""
        outer, since = self._paused_at, self._now()
        self._paused_at = since
        try:
            yield
        finally:
            self._paused_at = outer
            self._started += self._now() - since

    def _now(self) -> float:
        return self._paused_at or awake_seconds()

    def _cost(self, iteration: int, games: int, positions: int) -> Cost:
        now = msgspec.structs.replace(self._hardware, seconds=self._now() - self._started)
        return Cost(iteration, games, positions, (*self._before.segments, now))


@contextmanager
def track(registry: Registry, request: Request, player: str, hardware: Hardware) -> Iterator[TrackedRun]:
    segment, (name, run) = hardware.segment(), lineage.find_run_to_continue(registry, request)
    info, game, references = _run_info(registry, request, name, player, run)
    if run:
        lineage.check_same_tracked_run(run, info)
        check_run_has_rules(registry, game, run)
        if run.status == "finished" and registry.runs.metrics(run, newest=1) and not registry.runs.checkpoints(run):
            raise UsageError(f"{name} has finished with no checkpoint to go on from. Give the new run another name.")
    run = run or registry.runs.create(name, info, "running", Budget())
    try:
        with hold_run(registry, run):
            registry.sources.remember(*references, run=run.info)
            register_found(registry, run)
            newest = next(reversed(registry.runs.checkpoints(run)), None)
            registry.runs.begin(run, Budget(), newest.cost.iteration if newest else 0)
            yield TrackedRun(registry, run, newest, segment)
            registry.runs.end(run, "finished")
    finally:
        registry.database.snapshot()


def _run_info(
    registry: Registry, request: Request, name: str, player: str, run: Run | None
) -> tuple[RunInfo, Game, list[str]]:
    """With its game, and the references of the user's code."""
    if (code := usercode.split(player)) is None or code.library or code.options:
        raise UsageError(f"The player is a class with no options, as in bot.py:Bot, not {player!r}.")
    config = _converted(dict(_flattened(request.settings)), Settings, "The settings")
    configure_jax()  # without starting it: the accelerator is for the user's own framework
    earlier = run.info if run else None
    game = open_game(registry, game_name(registry, request.game), request.game, earlier)
    usercode.load_class(reference := registry.sources.locate(usercode.name_of(player), player, earlier))
    algorithm = checked_name((request.algorithm or "own").lower(), "learner")
    info = new_run_info(name, game, algorithm, config, request.seed or 0, reference)
    info = msgspec.structs.replace(info, searches=False, player=usercode.name_of(player))
    return info, game, [reference, registry.sources.locate(game.name, request.game, earlier)]


def _flattened(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A nested setting gets a key with dots, as in `optimizer.rate`. A list of plain values stays one setting."""
    for name, given in settings.items():
        key, value = f"{prefix}{name}", _plain(given)
        if isinstance(value, list) and any(isinstance(each, Mapping | list) for each in value):
            value = dict(enumerate(value))
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{key}.")
            continue
        _converted({key: value}, Settings, f"The setting {key}")
        if any(isinstance(each, float) and not math.isfinite(each) for each in np.ravel(np.array(value, object))):
            raise UsageError(f"The setting {key} is not finite, so it cannot be stored. Give it as text.")
        yield key, value


def _plain(value: Any) -> Any:
    """Arrays and scalars of NumPy and the frameworks, as Python's own."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be one number, not {value!r:.60}.") from None


def _converted(value: Any, kind: Any, what: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"{what} cannot be stored: {error}.") from None
