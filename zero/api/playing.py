"""Agents at play: for the caller, and against each other."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from zero.api.arguments import Device, Home, as_list, as_platform, as_seconds
from zero.errors import UsageError
from zero.players.spec import DEFAULT_TIMEOUT, PlayerDefaults
from zero.registry import Registry
from zero.registry.ladders import RungRow
from zero.registry.records import RATED_SIMS
from zero.registry.standings import Standing
from zero.storage.ladder import LINK_PRECISION

if TYPE_CHECKING:
    from zero.arena.head_to_head import Match
    from zero.players.analysis import Analysis
    from zero.playing.agent import ReadyAgent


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
        from zero.boards.moves import in_own_names
        from zero.games.game_node import GameNode

        return self._agent.view(GameNode.at(self._agent.rules, position, respell=in_own_names))

    def close(self) -> None:
        """End the process of an outside engine or a bot. Other agents need no closing."""
        self._agent.close()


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

    defaults = PlayerDefaults(sims, as_seconds(engine_timeout))
    return LoadedAgent(load_agent(Registry(home), agent, game, defaults, as_platform(device)))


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
        as_list(pool),
        games=games,
        precision=precision,
        defaults=PlayerDefaults(sims, as_seconds(engine_timeout)),
        platform=as_platform(device),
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

    defaults, platform = PlayerDefaults(sims, as_seconds(engine_timeout)), as_platform(device)
    return run_match(Registry(home), a, b, game=game, games=games, defaults=defaults, platform=platform, seed=seed)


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
        as_list(runs),
        landmarks=landmarks,
        new=new,
        name=name,
        precision=precision,
        defaults=PlayerDefaults(timeout=as_seconds(engine_timeout)),
        platform=as_platform(device),
        seed=seed,
    ).rows()
