"""`zero report`: one HTML file that needs no network. page.js draws what this gathers, always as text."""

import string
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from plotly.offline import get_plotlyjs

from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.fit import Games
from zero.arena.rating.relative import home_ratings
from zero.errors import UsageError
from zero.players.parse import is_rung
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.ratings import Ratings, scale_text
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, Run
from zero.registry.standings import Standing, named_standing, runs_of
from zero.reports.curves import is_placed, summarize_run
from zero.reports.records import game_records
from zero.reports.replays import sample_games
from zero.runtime.durations import format_duration
from zero.storage.folders import write_file

_CROSS_TABLE_PLAYERS = 16
_GAMES_TO_CHOOSE_FROM = 2000


def report_data(
    registry: Registry, game: str | None = None, sims: int = RATED_SIMS, anchor: str | None = None
) -> list[dict[str, Any]]:
    """A section for each game that has a run, and for each version of its rules."""
    by_game: dict[tuple[str, int], list[Run]] = {}
    for run in runs_of(registry, game):
        by_game.setdefault((run.game, run.origin.rules_version), []).append(run)
    if not by_game:
        raise UsageError(f"There is no run to report on in {registry.home}. Train one: zero train {game or 'connect4'}")
    home = home_ratings(registry, anchor, (runs[0] for runs in by_game.values()), game, sims)
    return [_section(registry, runs, home.of(runs[0]), sims) for runs in by_game.values()]


def write_report(data: list[dict[str, Any]], path: Path) -> None:
    parts = {kind: files("zero.reports").joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
    # Inside a script element, only `<` can end the data early.
    safe = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    page = string.Template(parts["html"]).substitute(css=parts["css"], js=parts["js"], plotly=get_plotlyjs(), data=safe)
    write_file(path, page.encode())


def _section(registry: Registry, runs: list[Run], ratings: Ratings, sims: int) -> dict[str, Any]:
    game, version = runs[0].game, runs[0].origin.rules_version
    summaries = [summarize_run(registry, run, ratings, sims) for run in runs]
    played = [named_standing(ratings, name, game) for name in ratings.played()]
    references = [row for row in played if not is_rung(row.agent)]
    # Each run's newest checkpoint, those with a tag, and the newest with a rating if that is another.
    rows = {
        row.agent: row
        for curve in (each.checkpoints for each in summaries)
        for row in (*curve[-1:], *list(filter(is_placed, curve))[-1:], *(row for row in curve if row.tags))
    }
    rows |= {row.agent: row for row in _at_other_budgets(registry, runs, ratings, sims, set(rows))}
    curves = (row for each in summaries for row in each.checkpoints)
    strength = {row.agent: row.strength() for row in (*played, *curves, *rows.values())}
    return {
        "game": game,
        "rules_version": version,
        "scale": summaries[0].scale,
        **ratings.context(),
        "scale_text": scale_text(**ratings.context()),
        "sims": sims,
        "leaderboard": [
            _cells(row) for row in sorted((*rows.values(), *references), key=Standing.strength, reverse=True)
        ],
        "references": [
            {"name": name, **each.as_fields()} for name, each in ratings.references().items() if each.value is not None
        ],
        "runs": [msgspec.structs.replace(each, metrics=[]) for each in summaries],
        **_cross_table(registry, ratings.list_id, sims, strength, favoured={*rows, *(row.agent for row in references)}),
        "games": sample_games(
            registry, runs[0], game_records(registry, game, _GAMES_TO_CHOOSE_FROM, version, sims), strength
        ),
    }


def _at_other_budgets(
    registry: Registry, runs: list[Run], ratings: Ratings, sims: int, shown: set[str]
) -> Iterator[Standing]:
    """The `shown` checkpoints at each other search that they have played with. No search at all has its own column."""
    for checkpoint in (each for run in runs for each in registry.runs.checkpoints(run) if each.name in shown):
        for budget in set(ratings.budgets(checkpoint)) - {0, sims}:
            yield CheckpointSpec(checkpoint, budget, sims).standing(ratings, checkpoint.run.game)


def _cells(row: Standing) -> dict[str, str]:
    network, title = row.network_rating, SCALE_TITLES[row.scale].capitalize()
    cells = {"Agent": row.agent + "".join(f" ({tag})" for tag in row.tags), title: str(row.rating)}
    cells |= {
        "Network alone": str(network) if row.searches and network != Rating(scale=row.scale) else "",
        "Rated games": f"{row.rated_games:,}",
    }
    if remarks := ["above the top rung"] * bool(row.above_ladder) + [row.landmark or ""] * bool(row.landmark):
        cells["That is"] = ", and ".join(remarks)
    if row.train_seconds is not None:
        inherited = f" + {format_duration(row.inherited_seconds or 0)} as {row.parent}" if row.parent else ""
        cells |= {"Learner": row.algorithm or "", "Iterations": f"{row.iteration:,}", "Games": f"{row.train_games:,}"}
        cells |= {"Time": format_duration(row.train_seconds) + inherited, "Device": row.device or ""}
        cells |= {"Device-hours": f"{row.device_hours:.3g}", "Status": row.status or ""}
    return cells


def _cross_table(
    registry: Registry, list_id: int, sims: int, strength: dict[str, float], favoured: set[str]
) -> dict[str, Any]:
    outcomes, by_id = registry.results.outcomes(list_id), registry.results.player_names(list_id, sims)
    names = list(by_id.values())
    games = Games.of(outcomes, {id_: number for number, id_ in enumerate(by_id)})
    played, points = games.cross_table(len(names))

    active = [number for number, name in enumerate(names) if name in strength and played[number].any()]
    active.sort(key=lambda number: (names[number] in favoured, strength[names[number]]), reverse=True)
    shown = sorted(active[:_CROSS_TABLE_PLAYERS], key=lambda number: -strength[names[number]])
    return {
        "cross": {
            "players": [names[number] for number in shown],
            "points": points[np.ix_(shown, shown)].round(2).tolist(),
            "games": played[np.ix_(shown, shown)].tolist(),
            "left_out": len(active) - len(shown),
        },
        "cycles": [[names[number] for number in cycle] for cycle in find_cycles(games, len(names))],
    }
