"""What `zero ls` can do to its rows: find what a strength cost, filter, and sort."""

import fnmatch
import math
from typing import get_args

from msgspec import structs

from zero.errors import UsageError, choice
from zero.players.parse import parse_player, split_budget
from zero.players.spec import CheckpointSpec, PlayerDefaults
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.records import RATED_SIMS, Run, Status
from zero.registry.standings import Standing, bare_standing, runs_of, standings
from zero.reports.advice import command_line
from zero.reports.curves import COSTS, bar_of, cost_of, first_at, is_placed, list_ratings


def reach(registry: Registry, target: str, game: str | None = None, sims: int | None = None) -> list[Standing]:
    """For each run, its first checkpoint that is rated at or above `target`: an Elo, or an agent.

    `reached` is None where the run, or the agent in that game, has no rating.
    """
    try:
        elo, agent = float(target), None
    except ValueError:
        elo, agent = (
            math.nan,
            parse_player(registry, target, game, PlayerDefaults(RATED_SIMS if sims is None else sims)),
        )
    runs = runs_of(registry, game)
    if isinstance(agent, CheckpointSpec):
        runs = [run for run in runs if run.game == agent.checkpoint.run.game]
    lists = {(run.game, run.origin.rules_version): run for run in runs}

    def bar_in(run: Run) -> float | None:
        if agent is None:
            return elo
        ratings = list_ratings(registry, run)
        if isinstance(agent, CheckpointSpec) and sims is None and split_budget(target)[1] is None:
            return bar_of(ratings.standing(agent.checkpoint).rating)  # at whichever search it is best known
        return bar_of(agent.standing(ratings, run.game).rating)

    bars = {rules: bar_in(run) for rules, run in lists.items()}
    if agent is None and not math.isfinite(elo):
        raise UsageError(f"--reach needs an Elo or an agent, as in --reach 1000 or --reach rollout:64, not {target!r}.")
    if agent and runs and all(bar is None for bar in bars.values()):
        advice = command_line(registry, "arena", runs[-1].game, "--pool", "latest", "--pool", target)
        raise UsageError(f"{agent.name} has no rating to reach yet. To rate it: {advice}")
    curves: dict[str | None, list[Standing]] = {}
    for row in standings(registry, game, every_checkpoint=True, sims=sims):
        curves.setdefault(row.run, []).append(row)
    rows = []
    for run in runs:
        curve, bar = curves.get(run.name, []), bars[run.game, run.origin.rules_version]
        first = None if bar is None else first_at(curve, bar)
        known = bar is not None and any(map(is_placed, curve))
        rows.append(structs.replace(first or bare_standing(run), reached=first is not None if known else None))
    return rows


def arrange(
    rows: list[Standing],
    sort: str | None = None,
    name: str | None = None,
    status: str | None = None,
    algorithm: str | None = None,
) -> list[Standing]:
    """Filter and sort rows: the strongest first, or the cheapest. `name` is a pattern for the run's, as in `go*`."""
    status = status and choice("--status", status, get_args(Status))
    rows = [
        row
        for row in rows
        if status in (None, row.status)
        and (algorithm is None or algorithm.lower() == row.algorithm)
        and (name is None or fnmatch.fnmatchcase(name_key(row.run or ""), name_key(name)))
    ]
    match sort and choice("--sort", sort, ["elo", "return", "name", *COSTS]):
        case "elo" | "return":  # ratings of different games share no scale
            return sorted(rows, key=lambda row: (row.game, row.rules_version, -row.strength()))
        case "name":
            return sorted(rows, key=lambda row: name_key(row.run or ""))
        case str(x) if x:
            return sorted(rows, key=lambda row: math.inf if row.iteration is None else cost_of(row, x))
    return rows
