"""What `import zero` offers. Arguments are spelled as on the command line, and `home` is its --home."""

import signal
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from zero.errors import UsageError, choice
from zero.players.parse import find_ladder
from zero.players.spec import DEFAULT_TIMEOUT, PlayerDefaults
from zero.registry import Registry
from zero.registry.ladders import RungRow
from zero.registry.records import RATED_SIMS
from zero.registry.selectors import find_run
from zero.registry.standings import ReachStanding, Standing, standing_of
from zero.reports import listing
from zero.reports.curves import RunSummary, summarize
from zero.reports.records import Record, game_records
from zero.runtime.durations import parse_duration
from zero.storage.ladder import LINK_PRECISION

if TYPE_CHECKING:  # each function imports JAX for itself, so that `list_agents` never waits for it
    from zero.arena.head_to_head import Match
    from zero.players.analysis import Analysis
    from zero.playing.agent import ReadyAgent
    from zero.reports.comparison import Comparison
    from zero.sharing.merge import Merged
    from zero.studies.records import Sweep
    from zero.trainer.monitoring.callback import Callback
    from zero.trainer.tracking import TrackedRun

Home = Path | str | None
Device = Literal["cpu", "gpu", "tpu"] | None


class LoadedAgent:
    """An agent from `load_agent`. A position is the moves from the start, separated by spaces; "-" is the start."""

    def __init__(self, agent: "ReadyAgent") -> None:
        self.name, self.game, self.sims = agent.name, agent.rules.name, agent.sims
        self._agent = agent

    def __repr__(self) -> str:
        return f"<{self.game} agent {self._agent.label}>"

    def move(self, position: str = "-") -> str:
        """The move that the agent would play."""
        if (move := self.analyze(position).move) is None:
            raise UsageError("The game is over in that position, so there is no move.")
        return move

    def analyze(self, position: str = "-") -> "Analysis":
        """The agent's move, value, policy, candidates and main line."""
        from zero.games.game_node import GameNode

        return self._agent.view(GameNode.at(self._agent.rules, position))

    def close(self) -> None:
        """End the process of an outside engine or a bot. Other agents need no closing."""
        self._agent.close()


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
    registry, seconds = Registry(home), None if duration is None else _seconds(duration)
    request = Request(
        game,
        name=name,
        seconds=seconds,
        iterations=iterations,
        seed=seed,
        algorithm=algo,
        settings=settings or {},
        start_from=start_from,
        opponents=_listed(opponents),
        rate=rate,
        platform=_platform(device),
        until=None if until is None else str(until),
        workers=workers_of(workers, cluster),
        judge=judge,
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
    return tracking.track(Registry(home), request, player, tracking.Hardware(_platform(device), device_kind, chips))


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

    seconds, platform = None if duration is None else _seconds(duration), _platform(device)
    shared = Request(game, None, seconds, iterations, algorithm=algo, settings=settings or {}, platform=platform)
    return sweep(Registry(home), shared, name, vary or {}, seeds, trials, quiet)


def load_agent(
    agent: str,
    *,
    game: str | None = None,
    sims: int = RATED_SIMS,
    device: Device = None,
    home: Home = None,
    engine_timeout: str | float = DEFAULT_TIMEOUT,
) -> LoadedAgent:
    """An agent that is ready to move. A game's name means your best agent for it, or else the one that zero has."""
    from zero.playing.agent import load_agent

    defaults = PlayerDefaults(sims, _seconds(engine_timeout))
    return LoadedAgent(load_agent(Registry(home), agent, game, defaults, _platform(device)))


def run_arena(
    game: str,
    pool: Sequence[str] | str = "latest:5",
    *,
    games: int | None = None,
    precision: float | None = None,
    sims: int = RATED_SIMS,
    seed: int | None = None,
    device: Device = None,
    home: Home = None,
    engine_timeout: str | float = DEFAULT_TIMEOUT,
    anchor: str | None = None,
) -> list[Standing]:
    """Play matches, and return the rows of the pool, the rungs that it has met and the anchors, strongest first."""
    from zero.arena.tournament import run_arena

    return run_arena(
        Registry(home),
        game,
        _listed(pool),
        games=games,
        precision=precision,
        defaults=PlayerDefaults(sims, _seconds(engine_timeout)),
        platform=_platform(device),
        seed=seed,
        anchor=anchor,
    ).standings


def run_match(
    a: str,
    b: str,
    *,
    game: str | None = None,
    games: int | None = None,
    sims: int = RATED_SIMS,
    seed: int | None = None,
    device: Device = None,
    home: Home = None,
    engine_timeout: str | float = DEFAULT_TIMEOUT,
) -> "Match":
    """Play one pairing. Without `games`, the match goes on until a sequential test can answer."""
    from zero.arena.head_to_head import run_match

    defaults, platform = PlayerDefaults(sims, _seconds(engine_timeout)), _platform(device)
    return run_match(Registry(home), a, b, game=game, games=games, defaults=defaults, platform=platform, seed=seed)


def list_agents(
    game: str | None = None,
    *,
    every_checkpoint: bool = False,
    sims: int | None = None,
    home: Home = None,
    anchor: str | None = None,
) -> list[Standing]:
    """The rows of `zero ls`: one for each run's newest checkpoint, or for every checkpoint."""
    rows = listing.rows(Registry(home), game, every_checkpoint, sims, anchor)
    return [row for row in rows if every_checkpoint or row.status != "removed"]


def reach(
    target: str | float,
    game: str | None = None,
    *,
    sims: int | None = None,
    anchor: str | None = None,
    home: Home = None,
) -> list[ReachStanding]:
    """The rows of `zero ls --reach`: what each run spent to reach `target`, an Elo or an agent's strength."""
    return listing.reach(Registry(home), str(target), game, sims, anchor)


def show_run(run: str, *, sims: int = RATED_SIMS, anchor: str | None = None, home: Home = None) -> RunSummary:
    """A run's settings, metrics, checkpoints and milestones."""
    return summarize(Registry(home), run, sims, anchor)


def compare(
    runs: Sequence[str] | str, *, x: str = "time", sims: int = RATED_SIMS, anchor: str | None = None, home: Home = None
) -> "Comparison":
    """Runs side by side, by their names or by patterns. The result can `save` a figure or a table."""
    from zero.reports.comparison import compare

    return compare(Registry(home), _listed(runs), x, sims, anchor)


def list_records(game: str, *, home: Home = None) -> list[Record]:
    """The stored games, oldest first."""
    return game_records(Registry(home), game)


def rename_run(run: str, name: str, *, home: Home = None) -> None:
    """Rename a run, which keeps its checkpoints, ratings and tags."""
    registry = Registry(home)
    registry.rename(find_run(registry, run), name)


def export_agent(
    agent: str | None = None,
    path: Path | str | None = None,
    *,
    format: Literal["zero", "dir", "onnx", "html", "run"] | None = None,
    home: Home = None,
    game: str | None = None,
) -> Path:
    """Write an agent, or else the best of the newest run, and return where it went."""
    from zero.sharing.transfer import export_agent

    return export_agent(_registry_for_weights(home), agent, None if path is None else Path(path), format, game).path


def import_agent(
    source: Path | str,
    *,
    game: str | None = None,
    network: str | None = None,
    home: Home = None,
    name: str | None = None,
) -> str:
    """Register an export from a file, a folder or an https address, and return the agent's name."""
    from zero.sharing.transfer import import_agent

    return import_agent(_registry_for_weights(home), source, game, network, name).checkpoint.name


def import_runs(
    source: Path | str,
    *,
    names: Mapping[str, str] | str | None = None,
    game: str | None = None,
    network: str | None = None,
    home: Home = None,
) -> "Merged":
    """Merge another home, or a file of the format "run". `names` maps old run names to new ones."""
    from zero.sharing.merge import import_runs

    return import_runs(_registry_for_weights(home), Path(source), names, game, network)


def list_rungs(game: str, *, home: Home = None) -> list[RungRow]:
    """The rows of `zero ladder`, weakest first."""
    return find_ladder(Registry(home), game).rows()


def build_ladder(
    game: str,
    runs: Sequence[str] | str = (),
    *,
    landmarks: Mapping[str, str] | None = None,
    new: bool = False,
    name: str | None = None,
    precision: float = LINK_PRECISION,
    seed: int | None = None,
    device: Device = None,
    home: Home = None,
    engine_timeout: str | float = DEFAULT_TIMEOUT,
) -> list[RungRow]:
    """Choose and calibrate rungs from runs, and rate `landmarks`, which map names to players."""
    from zero.arena.ladders.build import build_ladder

    return build_ladder(
        Registry(home),
        game,
        _listed(runs),
        landmarks=landmarks,
        new=new,
        name=name,
        precision=precision,
        defaults=PlayerDefaults(timeout=_seconds(engine_timeout)),
        platform=_platform(device),
        seed=seed,
    ).rows()


def export_ladder(game: str, path: Path | str | None = None, *, home: Home = None) -> Path:
    """Write a game's ladder, and return where it went."""
    return find_ladder(Registry(home), game).export(None if path is None else Path(path))


def import_ladder(source: Path | str, *, game: str | None = None, network: str | None = None, home: Home = None) -> str:
    """Import a ladder from a file or an https address, and return its name and version."""
    from zero.sharing.ladders import import_ladder

    return import_ladder(_registry_for_weights(home), source, game, network).ladder.title


def _registry_for_weights(home: Home) -> Registry:
    """Reading weights starts JAX, so its devices are set up first."""
    from zero.runtime.devices import use_devices

    use_devices()
    return Registry(home)


def _seconds(duration: str | float) -> float:
    return parse_duration(duration) if isinstance(duration, str) else duration


def _listed(names: Sequence[str] | str) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _platform(device: Device) -> Any:
    return device and choice("device", device, ("cpu", "gpu", "tpu"))
