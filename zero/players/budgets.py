"""An agent's search budget, as it is typed after its name: `,sims=256` or `,time=0.5s`."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from zero.errors import UsageError, suggest
from zero.players.spec import MOVE_SECONDS, CheckpointSpec, ExportSpec, PlayerSpec, TimedSpec
from zero.registry.selectors import whole_number
from zero.runtime.durations import parse_duration
from zero.storage.ladder import MAX_SIMS
from zero.storage.manifest import RunInfo

_KEYS = ("sims", "time")
_PRINTED = {r" \((\d+) sims\)\Z": r",sims=\1", r" \(([\d.]+s) a move\)\Z": r",time=\1"}


class SearchBudget(NamedTuple):
    key: str  # sims or time
    amount: float  # simulations or seconds

    @staticmethod
    def parse(typed: Sequence[tuple[str, str]]) -> "SearchBudget | None":
        """The budget in the options that `take_budget` has found, if there is one."""
        if not typed:
            return None
        (key, text), *others = typed
        if others:
            problem = f"{key} is given twice" if others[0][0] == key else "Both sims and time are given"
            raise UsageError(f"{problem} for one player. Give each player one budget, as in best,sims=64.")
        if key == "time":
            if not MOVE_SECONDS[0] <= (seconds := round(parse_duration(text), 3)) <= MOVE_SECONDS[1]:
                raise UsageError(f"time must be from {MOVE_SECONDS[0]}s to {MOVE_SECONDS[1]}s a move, not {text!r}.")
            return SearchBudget(key, seconds)
        if (sims := whole_number(text)) is None or sims > MAX_SIMS:
            raise UsageError(f"sims must be a whole number from 0 (no search) to {MAX_SIMS}, not {text[:20]!r}.")
        return SearchBudget(key, sims)


def split_budget(text: str) -> tuple[str, SearchBudget | None]:
    """Splits `RUN,sims=64`, or its printed form `RUN (64 sims)`, into the checkpoint's reference and the budget."""
    reference, typed = take_budget(text)
    reference, comma, option = reference.partition(",")
    if comma:
        key = option.partition("=")[0].strip()
        raise UsageError(
            f"An agent has no option {key[:40]!r}. {suggest(key, _KEYS)} Write it as in {reference[:60]},sims=64."
        )
    return reference.strip(), SearchBudget.parse(typed)


def take_budget(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text without its budget options, and their keys and values. Other options, which may be a game's, stay."""
    for printed, typed in _PRINTED.items():
        text = re.sub(printed, typed, text.strip())
    kept, *options = text.split(",")
    budgets = []
    for option in options:
        key, _, value = (part.strip() for part in option.partition("="))
        if key.lower() in _KEYS:
            budgets.append((key.lower(), value))
        else:
            kept += f",{option}"
    return kept.strip(), budgets


def with_budget(agent: CheckpointSpec | ExportSpec, budget: SearchBudget | None) -> PlayerSpec:
    if budget is None or not agent.info.searches:
        return agent
    return TimedSpec(agent, budget.amount) if budget.key == "time" else replace(agent, sims=int(budget.amount))


def warn_if_ignored(name: str, info: RunInfo, budget: SearchBudget | None) -> None:
    if budget and budget.amount and not info.searches:
        why = f"{info.player} chooses its own moves" if info.player else f"Agents of {info.algorithm} never search"
        unit = "s" * (budget.key == "time")
        logging.getLogger("zero").warning(f"{why}, so {name} ignores {budget.key}={budget.amount:g}{unit}.")
