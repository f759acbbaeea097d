"""The games that the report lets its reader step through."""

import logging
from collections import Counter
from typing import Any

from zero.boards.layout import spectator_view
from zero.boards.moves import last_move
from zero.errors import ZeroError
from zero.games.batch import SEED
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.rules import open_game, rules_of
from zero.registry import Registry
from zero.registry.records import Run
from zero.reports.records import Record
from zero.storage.manifest import Rules

_GAMES_SHOWN = 6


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
    moves, view = record.all_moves[seeded:], spectator_view(game) if game else None
    nodes = GameNode.at(game, " ".join(record.all_moves) or "-").line() if game and _shows_anything(game) else []
    shown = [last_move(node) for node in nodes[1:]]
    positions = [
        {
            "pieces": None if (pieces := view.pieces(node.state) if view else None) is None else pieces.tolist(),
            "last": last[1:],
            "text": _text(node),
        }
        for node, last in zip(nodes, [(), *shown], strict=False)
    ]
    return {
        "players": record.players,
        "result": f"{result} ({record.ending})",
        "moves": [each.name for each in shown] or moves,
        "opening": len(record.opening.split()) - seeded,
        "board": view and view.facts(),
        "positions": positions,
    }


def _shows_anything(game: Game) -> bool:
    """If not, a replay would be wasted, and an episode of a control task can have thousands of moves."""
    start = GameNode.start(game)
    return bool(spectator_view(game) or _text(start) or game.name_move(start.state, int(start.state.legal.argmax())))


def _text(node: GameNode) -> str | None:
    """What stands beside the board, or else what the seat to move sees."""
    game, state = node.game, node.state
    return game.caption(state) if spectator_view(game) else game.describe(state, int(state.seat) % game.seats)
