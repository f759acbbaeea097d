"""What `import zero` offers. Arguments are spelled as on the command line, and `home` is its --home."""

import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from zero.errors import UsageError, choice
from zero.players.parse import find_ladder
from zero.players.spec import DEFAULT_TIMEOUT, PlayerDefaults
from zero.registry import Registry
from zero.registry.ladders import RungRow
from zero.registry.records import RATED_SIMS
from zero.registry.standings import Standing, standing_of
from zero.reports import listing
from zero.runtime.durations import parse_duration
from zero.storage.ladder import LINK_PRECISION

if TYPE_CHECKING:  # each function imports JAX for itself, so that `list_agents` never waits for it
    from zero.arena.head_to_head import Match
    from zero.players.analysis import Analysis
    from zero.playing.agent import ReadyAgent

Home = Path | str | None
Device = Literal["cpu", "gpu", "tpu"] | None


class LoadedAgent:
    """From `load_agent`. A position is the moves from the start, separated by spaces; "-" alone is the start."""

    def __init__(self, agent: "ReadyAgent") -> None:
        self.name, self.game, self.sims = agent.name, agent.rules.name, agent.sims
        self._agent = agent

    def __repr__(self) -> str:
        return f"<{self.game} agent {self._agent.label}>"

    def move(self, position: str = "-") -> str:
        """The move that it would play."""
        if (move := self.analyze(position).move) is None:
            raise UsageError("The game is over in that position, so there is no move.")
        return move

    def analyze(self, position: str = "-") -> "Analysis":
        """Its move, value, policy, candidates and main line."""
        from zero.games.game_node import GameNode

        return self._agent.view(GameNode.at(self._agent.rules, position))

    def close(self) -> None:
        """Only an outside engine or a bot needs it."""
        self._agent.close()


def train(
    game: str,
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
) -> Standing:
    """Start or continue a run, and return the row of its newest checkpoint.

    `duration` is total training time, as "10m" or in seconds. An interrupt saves the run before it is raised.
    """
    from zero.trainer import loop
    from zero.trainer.monitoring.progress import watch
    from zero.trainer.plan.request import Request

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
        platform=_checked(device),
        until=None if until is None else str(until),
    )
    with watch(registry, request) as observer:
        outcome = loop.train(registry, request, *[observer] * (not quiet))
    if outcome.signal:
        signal.raise_signal(outcome.signal)
    return replace(standing_of(registry, outcome.checkpoint), reached=outcome.reached)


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
    return LoadedAgent(load_agent(Registry(home), agent, game, defaults, _checked(device)))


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

    registry, platform = Registry(home), _checked(device)
    return run_arena(
        registry,
        game,
        _listed(pool),
        games=games,
        precision=precision,
        defaults=PlayerDefaults(sims, _seconds(engine_timeout)),
        platform=platform,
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
    """Play one pairing. Without `games`, it goes on until a sequential test can answer."""
    from zero.arena.head_to_head import run_match

    return run_match(
        Registry(home),
        a,
        b,
        game=game,
        games=games,
        defaults=PlayerDefaults(sims, _seconds(engine_timeout)),
        platform=_checked(device),
        seed=seed,
    )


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


def export_agent(
    agent: str | None = None,
    path: Path | str | None = None,
    *,
    format: Literal["zero", "dir", "onnx"] | None = None,
    home: Home = None,
    game: str | None = None,
) -> Path:
    """Write an agent, or else the best of the newest run, and return where it went."""
    from zero.runtime.devices import use_devices
    from zero.sharing.transfer import export_agent

    use_devices()  # before reading weights starts JAX
    return export_agent(Registry(home), agent, None if path is None else Path(path), format, game)[1]


def import_agent(source: Path | str, *, game: str | None = None, network: str | None = None, home: Home = None) -> str:
    """Register an export from a file, a folder or an https address, and return the agent's name."""
    from zero.runtime.devices import use_devices
    from zero.sharing.transfer import import_agent

    use_devices()
    return import_agent(Registry(home), source, game, network).checkpoint.name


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
        platform=_checked(device),
        seed=seed,
    ).rows()


def export_ladder(game: str, path: Path | str | None = None, *, home: Home = None) -> Path:
    """Write a game's ladder, and return where it went."""
    return find_ladder(Registry(home), game).export(None if path is None else Path(path))


def import_ladder(source: Path | str, *, game: str | None = None, network: str | None = None, home: Home = None) -> str:
    """Take up a ladder from a file or an https address, and return its name and version."""
    from zero.runtime.devices import use_devices
    from zero.sharing.ladders import import_ladder

    use_devices()
    return import_ladder(Registry(home), source, game, network).ladder.title


def _seconds(duration: str | float) -> float:
    return parse_duration(duration) if isinstance(duration, str) else duration


def _listed(names: Sequence[str] | str) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _checked(device: Device) -> Any:
    return device and choice("device", device, ("cpu", "gpu", "tpu"))
