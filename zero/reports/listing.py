"""What `zero ls` can do to its rows: find what a strength cost, filter, and sort."""

import math
from collections.abc import Sequence
from typing import get_args

from msgspec import structs

from zero.arena.rating.relative import home_ratings
from zero.errors import UsageError, choice
from zero.players.budgets import split_budget
from zero.players.parse import parse_elo, parse_exploitability, parse_for_games
from zero.players.spec import CheckpointSpec, PlayerDefaults, PlayerSpec
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.names import matches, name_key
from zero.registry.ratings import HomeRatings, Ratings
from zero.registry.records import RATED_SIMS, Run, Status
from zero.registry.standings import ReachStanding, Standing, bare_standing, runs_of, standings
from zero.reports.curves import COSTS, is_placed
from zero.reports.forecasts import Forecaster, can_forecast
from zero.reports.milestones import bar_of, first_at


def rows(
    registry: Registry, game: str | None, every_checkpoint: bool, sims: int | None, anchor: str | None
) -> list[Standing]:
    ratings = home_ratings(registry, anchor, runs_of(registry, game), game, sims)
    return standings(registry, game, every_checkpoint, sims, ratings)


def reach(
    registry: Registry, target: str, game: str | None, sims: int | None, anchor: str | None
) -> list[ReachStanding]:
    """For each run, its first checkpoint that is rated at or above `target`: an Elo, or an agent. Or its first that is
    no more exploitable than `target`. Games that have no such agent, or no exploitability, are left out.

    `reached` is None where the run, or the agent in that game, has no rating. Where it is False, there is a forecast.
    """
    runs = runs_of(registry, game)
    home = home_ratings(registry, anchor, runs, game, sims)
    curves: dict[str | None, list[Standing]] = {}
    for row in standings(registry, game, True, sims, home):
        curves.setdefault(row.run, []).append(row)
    recorded = {row.game for curve in curves.values() for row in curve if row.exploitability is not None}
    if most := parse_exploitability(target, "--reach", bool(recorded)):
        if runs and not recorded:
            raise UsageError("No run here has recorded its exploitability. `zero exploit AGENT` measures one agent's.")
        runs = [run for run in runs if run.game in recorded]
        measured = {run: [row for row in rows if row.exploitability is not None] for run, rows in curves.items()}
        firsts = {
            run: next((row for row in rows if (row.exploitability or 0) <= most.at_most), None)
            for run, rows in measured.items()
        }
        return [_row(home, run, firsts.get(run.name), bool(measured.get(run.name))) for run in runs]
    if (elo := parse_elo(target, "--reach")) is not None:
        bars: dict[int, float | None] = {run.id: elo for run in runs}
    else:
        defaults = PlayerDefaults(RATED_SIMS if sims is None else sims)
        agents = parse_for_games(registry, target, [run.game for run in runs], game, defaults)
        runs = [run for run in runs if run.game in agents]
        any_search = sims is None and not any(each.is_external for each in agents.values())
        any_search = any_search and split_budget(target)[1] is None
        bars = {run.id: _bar(home.of(run), agents[run.game], any_search) for run in runs}
        if runs and all(bar is None for bar in bars.values()):
            advice = command_line(registry, "arena", runs[-1].game, "--pool", "latest", "--pool", target)
            raise UsageError(f"{agents[runs[-1].game].name} has no rating to reach yet. To rate it: {advice}")
    found = []
    for run in runs:
        curve, bar = curves.get(run.name, []), bars[run.id]
        first = None if bar is None else first_at(curve, bar)
        row = _row(home, run, first, bar is not None and any(map(is_placed, curve)))
        if row.reached is False and bar is not None and row.scale == "elo" and can_forecast(run.status):
            name = f"{bar:g}" if elo is not None else f"{agents[run.game].name} ({bar:.0f})"
            row = structs.replace(row, **Forecaster(curve).forecast(bar, name).as_fields())
        found.append(row)
    return found


def _row(home: HomeRatings, run: Run, first: Standing | None, is_measured: bool) -> ReachStanding:
    reached = first is not None if is_measured else None
    return ReachStanding(**structs.asdict(structs.replace(first or bare_standing(home.of(run), run), reached=reached)))


def _bar(ratings: Ratings, agent: PlayerSpec, any_search: bool) -> float | None:
    if isinstance(agent, CheckpointSpec) and any_search:
        return bar_of(ratings.of(agent.checkpoint, ratings.sims(agent.checkpoint)))  # at its best-measured search
    return bar_of(agent.bar(ratings))


def arrange(
    rows: Sequence[Standing], sort: str | None, name: str | None, status: str | None, algorithm: str | None
) -> list[Standing]:
    """Filter and sort rows: the strongest first, or the cheapest. `name` is a pattern for the run's, as in `go*`."""
    status = status and choice("--status", status, get_args(Status))
    kept = [
        row
        for row in rows
        if status in (None, row.status)
        and (algorithm is None or algorithm.lower() == row.algorithm)
        and (name is None or matches(row.run or "", name))
    ]
    match sort and choice("--sort", sort, ["elo", "return", "name", *COSTS]):
        case "elo" | "return":  # ratings of different games share no scale
            return sorted(kept, key=lambda row: (row.game, row.rules_version, row.rules_digest or "", -row.strength()))
        case "name":
            return sorted(kept, key=lambda row: name_key(row.run or ""))
        case str(x) if x:
            return sorted(kept, key=lambda row: math.inf if row.iteration is None else getattr(row, COSTS[x]))
    return kept
