"""Training runs, and studies that train."""

import signal
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from zero.api.arguments import Device, Home, as_list, as_platform, as_seconds
from zero.errors import UsageError
from zero.players.spec import PlayerDefaults
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.registry.standings import Standing, standing_of

if TYPE_CHECKING:
    from zero.storage.studies import Balance
    from zero.studies.exploit import Exploited
    from zero.studies.records import Sweep
    from zero.trainer.monitoring.callback import Callback
    from zero.trainer.tracking import TrackedRun


def train(
    game: str = "",
    *,
    duration: str | float | None = None,
    iterations: int | None = None,
    name: str | None = None,
    seed: int | None = None,
    algo: str | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: str | None = None,
    opponents: Sequence[str] | str = (),
    rate: bool = True,
    device: Device = None,
    quiet: bool = False,
    home: Home = None,
    until: str | float | None = None,
    like: str | None = None,
    callback: "Callback | None" = None,
    workers: int | None = None,
    cluster: str | None = None,
    judge: str | None = None,
    records: Sequence[Path | str] | Path | str = (),
    records_share: float | None = None,
) -> Standing:
    """Start or continue a run, and return the row of its newest checkpoint. With several learners, the first one's.

    `duration` is total training time, as "10m" or in seconds. An interrupt saves the run before it is raised.
    `callback` gets an `Iteration` after each iteration, and stops the run by returning True.
    """
    from zero.trainer.like import repeating
    from zero.trainer.monitoring.callback import CallbackObserver
    from zero.trainer.monitoring.progress import watch
    from zero.trainer.plan.request import Request, workers_of
    from zero.trainer.train import train

    if not (game or like):
        raise UsageError('Name a game, as in zero.train("connect4"), or a run to repeat with like=.')
    registry, seconds = Registry(home), None if duration is None else as_seconds(duration)
    request = Request(
        game,
        name=name,
        seconds=seconds,
        iterations=iterations,
        seed=seed,
        algorithm=algo,
        settings=settings or {},
        start_from=start_from,
        opponents=as_list(opponents),
        rate=rate,
        platform=as_platform(device),
        until=None if until is None else str(until),
        workers=workers_of(workers, cluster),
        judge=judge,
        records=[Path(each) for each in ([records] if isinstance(records, Path | str) else records)],
        records_share=records_share,
    )
    request = repeating(registry, like, request) if like else request
    listeners = [CallbackObserver(callback)] if callback else []
    with watch(registry, request) as observer:
        outcome = train(registry, request, *[observer] * (not quiet), *listeners)
    for each in listeners:
        if each.error:
            raise each.error
    if outcome.signal:
        signal.raise_signal(outcome.signal)
    return replace(standing_of(registry, outcome.checkpoint), reached=outcome.reached)


def track(
    game: str,
    player: str,
    *,
    name: str | None = None,
    algo: str = "own",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: Literal["cpu", "gpu", "tpu"] = "cpu",
    device_kind: str | None = None,
    chips: int | None = None,
    home: Home = None,
) -> "AbstractContextManager[TrackedRun]":
    """Record your own training loop as a run, inside a `with` block. The same name continues it.

    `player` is a bot's class, as in "bot.py:Bot", which is called with a checkpoint's path as `file=`. `device`,
    `device_kind` and `chips` say what your loop runs on: by default, all CPU cores.
    """
    from zero.trainer import tracking
    from zero.trainer.plan.request import Request

    request = Request(game, name=name, seed=seed, algorithm=algo, settings=settings or {})
    return tracking.track(Registry(home), request, player, tracking.Hardware(as_platform(device), device_kind, chips))


def sweep(
    game: str,
    name: str,
    vary: Mapping[str, Sequence[Any] | str] | None = None,
    *,
    seeds: int = 3,
    duration: str | float | None = None,
    iterations: int | None = None,
    algo: str | None = None,
    settings: Mapping[str, Any] | None = None,
    trials: int | None = None,
    device: Device = None,
    quiet: bool = False,
    home: Home = None,
) -> "Sweep":
    """Train every variant with several seeds, and say which is best. `vary` maps settings to values or "LOW..HIGH"."""
    from zero.studies.sweep import sweep
    from zero.trainer.plan.request import Request

    seconds, platform = None if duration is None else as_seconds(duration), as_platform(device)
    shared = Request(game, None, seconds, iterations, algorithm=algo, settings=settings or {}, platform=platform)
    return sweep(Registry(home), shared, name, vary or {}, seeds, trials, quiet)


def balance(
    games: Sequence[str] | str,
    *,
    duration: str | float | None = None,
    agent: str | None = None,
    count: int | None = None,
    seed: int | None = None,
    device: Device = None,
    quiet: bool = False,
    home: Home = None,
) -> "list[Balance]":
    """How each game plays from its true start when it is played well. `count` is the command's --games."""
    from zero.studies.balance.study import study_balance

    seconds = None if duration is None else as_seconds(duration)
    return study_balance(Registry(home), as_list(games), agent, seconds, count, seed, as_platform(device), quiet)


def exploit(
    agent: str,
    *,
    game: str | None = None,
    duration: str | float | None = None,
    trained: bool = False,
    sims: int = RATED_SIMS,
    seed: int | None = None,
    device: Device = None,
    quiet: bool = False,
    home: Home = None,
) -> "Exploited":
    """How much a best response wins from an agent. Unless that is exact, one is trained for `duration`."""
    from zero.studies.exploit import exploit

    seconds = None if duration is None else as_seconds(duration)
    return exploit(
        Registry(home), agent, game, seconds, trained, seed, PlayerDefaults(sims), as_platform(device), quiet
    )
