"""What `zero gtp`, `zero gomocup` and `zero uci` share."""

import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from zero.cli import options
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import say

if TYPE_CHECKING:
    from zero.playing.agent import ReadyAgent
    from zero.playing.competitor import Competitor
    from zero.runtime.devices import Platform


def load_engine(
    home: Path | None, agent: str, game: str | None, sims: int | None, timeout: str, platform: "Platform | None"
) -> "ReadyAgent":
    from zero.playing.agent import load_agent

    defaults = options.player_defaults(RATED_SIMS if sims is None else sims, timeout)
    loaded = load_agent(Registry(home), agent, game, defaults, platform)
    return loaded if sims is None else replace(loaded, has_own_budget=True)


def converse(answers: Callable[["Competitor", Iterable[str]], Iterable[str]], competitor: "Competitor") -> None:
    """Answer each protocol command on standard input as soon as it arrives."""
    with closing(competitor.agent):
        for answer in answers(competitor, sys.stdin):
            say(answer, end="")
