"""`zero report`: one HTML file that needs no network. page.js draws what this gathers, always as text."""

import string
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from plotly.offline import get_plotlyjs

from zero.agents.positions import parse_position
from zero.agents.tables import SEED, Tables, take
from zero.arena.cycles import find_cycles
from zero.arena.ratings import Games
from zero.durations import format_duration
from zero.errors import UsageError
from zero.folders import write_file
from zero.games.catalog import is_built_in, make_game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Agent, Rating, Run
from zero.registry.standings import Standing, runs_of
from zero.reports.curves import is_placed, pool_ratings, summarize_run
from zero.reports.records import Record, game_records

_CROSS_TABLE_PLAYERS = 16
_GAMES_SHOWN, _GAMES_TO_CHOOSE_FROM = 6, 2000


def report_data(registry: Registry, game: str | None = None, sims: int = RATED_SIMS) -> list[dict[str, Any]]:
    """A section for each game that has a run, and for each version of its rules."""
    by_game: dict[tuple[str, int], list[Run]] = {}
    for run in runs_of(registry, game):
        by_game.setdefault((run.game, run.origin.rules_version), []).append(run)
    if not by_game:
        raise UsageError(f"There is no run to report on in {registry.home}. Train one: zero train {game or 'connect4'}")
    return [_section(registry, runs, sims) for runs in by_game.values()]


def write_report(data: list[dict[str, Any]], path: Path) -> None:
    parts = {kind: files("zero.reports").joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
    # Inside a script element, only `<` can end the data early.
    safe = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    page = string.Template(parts["html"]).substitute(css=parts["css"], js=parts["js"], plotly=get_plotlyjs(), data=safe)
    write_file(path, page.encode())


def _section(registry: Registry, runs: list[Run], sims: int) -> dict[str, Any]:
    game, version, ratings = runs[0].game, runs[0].origin.rules_version, pool_ratings(registry, runs[0])
    pool = registry.results.pool_of(game, version)
    summaries = [summarize_run(registry, run, ratings, sims) for run in runs]
    references = [ratings.standing(Agent(name), game) for name in ratings.named()]
    # Each run's newest checkpoint, those with a tag, and the newest with a rating if that is another.
    rows = {
        row.agent: row
        for curve in (each.checkpoints for each in summaries)
        for row in (*curve[-1:], *list(filter(is_placed, curve))[-1:], *(row for row in curve if row.tags))
    }
    strength = {
        row.agent: row.strength() for row in (*references, *(r for each in summaries for r in each.checkpoints))
    }
    return {
        "game": game,
        "rules_version": version,
        "scale": summaries[0].scale,
        "sims": sims,
        "leaderboard": [
            _cells(row) for row in sorted((*rows.values(), *references), key=Standing.strength, reverse=True)
        ],
        "references": [{"name": row.agent, "elo": row.elo} for row in references if row.elo is not None],
        "runs": [msgspec.structs.replace(each, metrics=[]) for each in summaries],
        **_cross_table(registry, pool, sims, strength, favoured={*rows, *(row.agent for row in references)}),
        "games": _games(game_records(registry, game, _GAMES_TO_CHOOSE_FROM, version, sims), strength),
    }


def _cells(row: Standing) -> dict[str, str]:
    alone, title = row.network_rating, SCALE_TITLES[row.scale].capitalize()
    cells = {"Agent": row.agent + "".join(f" ({tag})" for tag in row.tags), title: str(row.rating)}
    cells |= {
        "Network alone": str(alone) if row.searches and alone != Rating(scale=row.scale) else "",
        "Rated games": f"{row.rated_games:,}",
    }
    if row.train_seconds is not None:
        inherited = f" + {format_duration(row.inherited_seconds or 0)} as {row.parent}" if row.parent else ""
        cells |= {"Learner": row.algorithm or "", "Iterations": f"{row.iteration:,}", "Games": f"{row.train_games:,}"}
        cells |= {"Time": format_duration(row.train_seconds) + inherited, "Device": row.device or ""}
        cells |= {"Device-hours": f"{row.device_hours:.3g}", "Status": row.status or ""}
    return cells


def _cross_table(
    registry: Registry, pool: int, sims: int, strength: dict[str, float], favoured: set[str]
) -> dict[str, Any]:
    outcomes, by_id = registry.results.outcomes(pool), registry.results.player_names(pool, sims)
    names = list(by_id.values())
    games = Games.of(outcomes, {id_: number for number, id_ in enumerate(by_id)})
    points = np.zeros((len(names), len(names)))
    np.add.at(points, (games.first, games.second), games.score)
    np.add.at(points, (games.second, games.first), 1 - games.score)
    played = np.round((points + points.T) / games.entries_a_game)
    points = np.round(points / games.entries_a_game, 2)

    active = [number for number, name in enumerate(names) if name in strength and played[number].any()]
    active.sort(key=lambda number: (names[number] in favoured, strength[names[number]]), reverse=True)
    shown = sorted(active[:_CROSS_TABLE_PLAYERS], key=lambda number: -strength[names[number]])
    return {
        "cross": {
            "players": [names[number] for number in shown],
            "points": points[np.ix_(shown, shown)].tolist(),
            "games": played[np.ix_(shown, shown)].tolist(),
            "left_out": len(active) - len(shown),
        },
        "cycles": [[names[number] for number in cycle] for cycle in find_cycles(games, len(names))],
    }


def _games(records: list[Record], strength: dict[str, float]) -> list[dict[str, Any]]:
    """A few recent games between the strongest players, at most two of a pairing, with the board after each move."""
    records = sorted(records, key=lambda record: min(strength.get(player, 0) for player in record.players))[::-1]
    met: Counter[frozenset[str]] = Counter()
    chosen = []
    for record in records:
        met[frozenset(record.players)] += 1
        if met[frozenset(record.players)] <= 2:
            chosen.append(record)
    return [_replayed(record) for record in chosen[:_GAMES_SHOWN]]


def _replayed(record: Record) -> dict[str, Any]:
    if len(record.players) == 2:
        result = {1: f"{record.players[0]} won", 0.5: "Drawn", 0: f"{record.players[1]} won"}[record.first_score]
    else:
        result = "Returns: " + ", ".join(f"{each:.4g}" for each in record.returns)
    seeded = record.opening.startswith(SEED)
    moves = record.all_moves[seeded:]
    return {
        "players": record.players,
        "result": f"{result} ({record.ending})",
        "moves": moves,
        "opening": len(record.opening.split()) - seeded,
        "boards": _boards(record)
        if is_built_in(record.game)
        else [[]] * (len(moves) + 1),  # a report runs no user's code
    }


def _boards(record: Record) -> list[list[str]]:
    game = make_game(record.game)
    position = parse_position(game, " ".join(record.all_moves))
    tables = Tables(game, 1, [position.seed])

    def board() -> list[str]:
        picture = game.picture(take(tables.states, 0))
        return [] if picture is None else ["".join(".01"[seat + 1] for seat in row) for row in picture[::-1]]

    boards = [board()]
    for move in position.moves:
        tables.play([0], [move])
        boards.append(board())
    return boards
