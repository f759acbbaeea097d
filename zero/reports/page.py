"""`zero report`: one HTML file that needs no network. Its scripts draw this module's data, never as markup."""

import string
import time
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.fit import Games
from zero.arena.rating.relative import home_ratings
from zero.boards import asset
from zero.errors import UsageError
from zero.games.catalog import base_name
from zero.players.parse import is_rung
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.game_names import game_name
from zero.registry.names import matches
from zero.registry.ratings import Ratings, rules_text, scale_text, self_built_text
from zero.registry.records import SCALE_TITLES, Rating, Run
from zero.registry.standings import Standing, bare_standing, named_standing, runs_of
from zero.reports.balance import facts, levels_table
from zero.reports.curves import COSTS, RunSummary, is_placed, summarize_run
from zero.reports.metrics import ThinnedMetrics
from zero.reports.records import game_records
from zero.reports.replays import Replays
from zero.reports.seeds import curves_of, group_seeds
from zero.runtime.durations import format_duration
from zero.storage.manifest import Rules

_CROSS_TABLE_PLAYERS = 16
_GAMES_TO_CHOOSE_FROM = 2000
_SCRIPTS = ("elements", "curves", "runs", "games", "balance", "main")


class Report:
    """Gathers the report's data. Metrics and replays are cached, since a live report asks again and again."""

    def __init__(
        self, registry: Registry, game: str | None, sims: int, anchor: str | None, pattern: str | None
    ) -> None:
        self.registry, self._game, self._sims, self._anchor, self._pattern = registry, game, sims, anchor, pattern
        self._metrics, self._replays = ThinnedMetrics(registry), Replays(registry)
        self.replay_seconds = 0.0  # spent replaying games in the last `sections`; mostly compiling, done once

    def sections(self) -> list[dict[str, Any]]:
        """A section for each game that has a run or a balance, and for each version of its rules."""
        by_game: dict[Rules, list[Run]] = {}
        for run in runs_of(self.registry, self._game):
            if matches(run.name, self._pattern or "*"):
                by_game.setdefault(run.rules, []).append(run)
        firsts, self.replay_seconds = [runs[0] for runs in by_game.values()], 0.0
        home = home_ratings(self.registry, self._anchor if firsts else None, firsts, self._game, self._sims)
        sections = {rules: self._section(runs, home.of(runs[0])) for rules, runs in by_game.items()}
        wanted = self._game and game_name(self.registry, self._game)
        for rules, balance in self.registry.studies.balances().items():
            if rules in sections or (not self._pattern and wanted in (None, rules.game, base_name(rules.game))):
                section = sections.setdefault(rules, _heading(rules) | {"scale": "elo", "runs": []})
                section["balance"] = {"result": balance, "levels": levels_table(balance), "facts": facts(balance)}
        return list(sections.values())

    def checked_sections(self) -> list[dict[str, Any]]:
        if sections := self.sections():
            return sections
        which, game = f" named like {self._pattern!r}" * bool(self._pattern), self._game or "connect4"
        raise UsageError(f"There is no run{which} to report on in {self.registry.home}. Train one: zero train {game}")

    def _section(self, runs: list[Run], ratings: Ratings) -> dict[str, Any]:
        registry, sims, game = self.registry, self._sims, runs[0].game
        summaries = [summarize_run(registry, run, ratings, sims, self._metrics.of(run)) for run in runs]
        played = [named_standing(ratings, name, game) for name in ratings.played()]
        references = [row for row in played if not is_rung(row.agent)]
        # Each run's newest checkpoint, those with a tag, and the newest with a rating if that is another.
        rows = {
            row.agent: row
            for curve in (
                each.checkpoints or [bare_standing(ratings, run)] for run, each in zip(runs, summaries, strict=True)
            )
            for row in (*curve[-1:], *list(filter(is_placed, curve))[-1:], *(row for row in curve if row.tags))
        }
        rows |= {row.agent: row for row in _at_other_budgets(registry, ratings, sims, set(rows))}
        checkpoints = (row for each in summaries for row in each.checkpoints)
        strength = {row.agent: row.strength() for row in (*played, *checkpoints, *rows.values())}
        records, began = game_records(registry, game, _GAMES_TO_CHOOSE_FROM, runs[0].rules, sims), time.monotonic()
        games = self._replays.sample(runs[0], records, strength)
        self.replay_seconds += time.monotonic() - began
        groups, favoured = group_seeds(summaries), {*rows, *(row.agent for row in references)}
        uids = {run.info.uid for run in runs if run.status != "removed"}
        return {
            **_heading(runs[0].rules),
            "scale": summaries[0].scale,
            **ratings.context(),
            "scale_text": scale_text(ratings.title, ratings.anchor),
            "scale_notes": _scale_notes(ratings),
            "sweeps": [each for each in registry.studies.sweeps() if uids.intersection(each.runs)],
            "sims": sims,
            "leaderboard": [
                _cells(row) for row in sorted((*rows.values(), *references), key=Standing.strength, reverse=True)
            ],
            "references": [
                {"name": name, "value": each.value}
                for name, each in ratings.references().items()
                if each.value is not None
            ],
            "runs": summaries,
            "curves": {x: curves_of(groups, x) for x in COSTS},
            "remarks": {each.run: text for each in summaries if (text := _remark(registry, each))},
            **_cross_table(registry, ratings.list_id, sims, strength, favoured),
            "games": games,
        }


def render(data: bytes, live: bool = False) -> bytes:
    def read(name: str) -> str:
        return files("zero.reports").joinpath(name).read_text("utf-8")

    return (
        string.Template(read("page.html"))
        .substitute(
            css=asset("board.css") + read("page.css"),
            js="".join(['"use strict";\n', asset("board.js"), *(read(f"page.{part}.js") for part in _SCRIPTS)]),
            plotly=get_plotlyjs(),
            data=data.decode().replace("<", "\\u003c"),  # inside a script element, only `<` can end the data early
            live=str(live).lower(),
            connect="'self'" if live else "'none'",
        )
        .encode()
    )


def _heading(rules: Rules) -> dict[str, Any]:
    return {"game": rules.game, "rules_version": rules.version, "rules": rules_text(rules.version, rules.digest)}


def _scale_notes(ratings: Ratings) -> list[str]:
    if ratings.ladder is None:
        return []
    rungs = "A ladder is a row of frozen players with fixed ratings, called rungs. rung:1 is random play, and an agent"
    rungs += " is rated by its games against the rungs near it."
    margin = ratings.context().get("ladder_margin")
    return [rungs, *([self_built_text(ratings.title, margin)] if margin else [])]


def _remark(registry: Registry, run: RunSummary) -> str | None:
    """What is known of a run whose curve is missing, or is not what it seems."""
    is_rated, said = any(map(is_placed, run.checkpoints)), []
    if run.status == "imported":
        said.append("was imported, so this home has only single checkpoints of it.")
    elif run.status == "diverged":
        said.append("diverged.")
    elif not run.checkpoints:
        said.append("has no checkpoint yet.")
    elif not is_rated:
        said.append(f"has no rating{' yet' * (run.status == 'running')}.")
    if past := [each for each in run.imported_ratings if each.sims == run.sims][-1:]:
        scale = f" on the ladder {past[0].ladder}" if past[0].ladder else " on its own scale" * (run.scale == "elo")
        rating = f"{past[0].rating}{scale}"
        drawn = "is dotted" if curves_of([[run]], "time")[0].history else "is left out, being on another scale"
        said.append(f"Its exporter rated iteration {past[0].cost.iteration} at {rating}, and that curve {drawn}.")
    if not is_rated and run.status != "running" and any(row.has_weights for row in run.checkpoints):
        command = command_line(registry, "arena", run.game, "--pool", f"{run.run}@*", is_shared=True)
        said.append(f"To rate it here: {command}")
    return f"{run.run}{':' * said[0][0].isupper()} {' '.join(said)}" if said else None


def _at_other_budgets(registry: Registry, ratings: Ratings, sims: int, shown: set[str]) -> Iterator[Standing]:
    """The `shown` checkpoints at each other search that they have played with. No search at all has its own column."""
    for checkpoint in (each for each in registry.runs.checkpoints() if each.name in shown):
        for budget in set(ratings.budgets(checkpoint)) - {0, sims}:
            yield CheckpointSpec(checkpoint, budget, sims).standing(ratings, checkpoint.run.game)


def _cells(row: Standing) -> dict[str, str]:
    network, title = row.network_rating, SCALE_TITLES[row.scale].capitalize()
    cells = {"Agent": row.agent + "".join(f" ({tag})" for tag in row.tags), title: str(row.rating)}
    cells["Network alone"] = str(network) if row.searches and network != Rating(scale=row.scale) else ""
    cells["Rated games"] = f"{row.rated_games:,}"
    if remarks := ["above the top rung"] * bool(row.above_ladder) + [row.landmark or ""] * bool(row.landmark):
        cells["That is"] = ", and ".join(remarks)
    if row.run and row.train_seconds is None:
        cells |= {"Learner": row.algorithm or "", "Status": row.status or ""}
    if row.train_seconds is not None:
        inherited = f" + {format_duration(row.inherited_seconds or 0)} as {row.parent}" if row.parent else ""
        cells |= {"Learner": row.algorithm or "", "Iterations": f"{row.iteration:,}", "Games": f"{row.train_games:,}"}
        cells |= {"Time": format_duration(row.train_seconds) + inherited}
        cells |= {"Recorded games": "" if row.recorded_games is None else f"{row.recorded_games:,}"}
        cells |= {"Comparisons": "" if row.comparisons is None else f"{row.comparisons:,}", "Device": row.device or ""}
        cells |= {"Device-hours": f"{row.device_hours:.3g}", "Status": row.status or ""}
    return cells


def _cross_table(
    registry: Registry, list_id: int, sims: int, strength: dict[str, float], favoured: set[str]
) -> dict[str, Any]:
    outcomes, by_id = registry.results.outcomes(list_id), registry.results.player_names(list_id, sims)
    names = list(by_id.values())
    games = Games.of(outcomes, {id_: number for number, id_ in enumerate(by_id)}, registry.results.stake(list_id))
    played, points = games.cross_table(len(names))

    active = [number for number, name in enumerate(names) if name in strength and played[number].any()]
    active.sort(key=lambda number: (names[number] in favoured, strength[names[number]]), reverse=True)
    shown = sorted(_with_opponents(active, played), key=lambda number: -strength[names[number]])
    return {
        "cross": {
            "players": [names[number] for number in shown],
            "points": points[np.ix_(shown, shown)].round(2).tolist(),
            "games": played[np.ix_(shown, shown)].tolist(),
            "left_out": len(active) - len(shown),
        },
        "cycles": [[names[number] for number in cycle] for cycle in find_cycles(games, len(names))],
    }


def _with_opponents(wanted: list[int], played: np.ndarray) -> list[int]:
    """The first few `wanted` players, each with an opponent that it has met, so that no row is blank."""
    shown: dict[int, None] = {}
    for player in wanted:
        met = [each for each in wanted if played[player, each] and each != player]
        needed = [player] if any(each in shown for each in met) else [player, *met[:1]]
        if met and len({*shown, *needed}) <= _CROSS_TABLE_PLAYERS:
            shown |= dict.fromkeys(needed)
        if len(shown) == _CROSS_TABLE_PLAYERS:
            break
    return list(shown)
