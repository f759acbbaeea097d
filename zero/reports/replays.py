"""The games that the report lets its reader step through."""

import logging
from collections import Counter
from typing import Any

from zero.errors import ZeroError
from zero.games.batch import SEED
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.notation import axis_labels
from zero.players.rules import open_game, rules_of
from zero.registry import Registry
from zero.registry.records import Run
from zero.reports.records import Record
from zero.storage.manifest import Rules

_GAMES_SHOWN = 6
_CELLS = "0123456789ab."  # by seat, and last for an empty cell


class Replays:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._last = registry, dict[Rules, list[tuple[Record, dict[str, Any]]]]()

    def sample(self, run: Run, records: list[Record], strength: dict[str, float]) -> list[dict[str, Any]]:
        """A few recent games between the strongest players, with the board after each move."""
        chosen, known = _chosen(records, strength), self._last.get(rules := run.rules, [])
        new = [record for record in chosen if all(record != each for each, _ in known)]
        try:
            game = _rules(self._registry, run) if new else None
            known = known + [(record, _replayed(game, record)) for record in new]
        except ZeroError as error:
            logging.getLogger("zero").warning(f"The games of {run.game} are shown without boards. {error}")
            known = known + [(record, _replayed(None, record)) for record in new]
        self._last[rules] = [next(pair for pair in known if pair[0] == record) for record in chosen]
        return [replay for _, replay in self._last[rules]]


def _chosen(records: list[Record], strength: dict[str, float]) -> list[Record]:
    """The games to show, strongest players first: at most two of a pairing, and no game twice."""
    records = sorted(records, key=lambda record: min(strength.get(player, 0) for player in record.players))[::-1]
    met: Counter[frozenset[str]] = Counter()
    chosen = list[Record]()
    for record in records:
        if len(chosen) < _GAMES_SHOWN and met[frozenset(record.players)] < 2 and record not in chosen:
            met[frozenset(record.players)] += 1
            chosen.append(record)
    return chosen


def _rules(registry: Registry, run: Run) -> Game | None:
    """The run's game, or None if its rules have changed or only an export has named their code."""
    game = open_game(registry, run.game, run=run.info) if registry.sources.knows(run.game) else None
    return game if game and rules_of(game) == (registry.runs.named(run.name) or run).rules else None


def _replayed(game: Game | None, record: Record) -> dict[str, Any]:
    if len(record.players) == 2:
        result = {1: f"{record.players[0]} won", 0.5: "Drawn", 0: f"{record.players[1]} won"}[record.first_score]
        result += f" {max(record.returns):.4g}" * (max(record.returns) not in (0, 1))
    else:
        result = "Returns: " + ", ".join(f"{each:.4g}" for each in record.returns)
    seeded = record.opening.startswith(SEED)
    moves = record.all_moves[seeded:]
    picture = game.picture(GameNode.start(game).state) if game else None
    columns, rows = ([], []) if game is None or picture is None else axis_labels(game, picture)
    return {
        "players": record.players,
        "result": f"{result} ({record.ending})",
        "moves": moves,
        "opening": len(record.opening.split()) - seeded,
        "boards": _boards(game, record) if game and columns else [[]] * (len(moves) + 1),
        "columns": columns,
        "rows": rows[::-1],
    }


def _boards(game: Game, record: Record) -> list[list[str]]:
    """The board before the first move and after each move, as rows from the top."""
    nodes = GameNode.at(game, " ".join(record.all_moves)).line()
    pictures = (game.picture(node.state) for node in nodes)
    return [[] if each is None else ["".join(_CELLS[seat] for seat in row) for row in each[::-1]] for each in pictures]
