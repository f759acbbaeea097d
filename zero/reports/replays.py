"""The games that the report lets its reader step through."""

import logging
from collections import Counter
from typing import Any

from zero.errors import ZeroError
from zero.games.batch import SEED
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.loading import open_game
from zero.registry import Registry
from zero.registry.records import Run
from zero.reports.records import Record

_GAMES_SHOWN = 6
_CELLS = "0123456789ab."  # by seat, and last for an empty cell


def sample_games(
    registry: Registry, run: Run, records: list[Record], strength: dict[str, float]
) -> list[dict[str, Any]]:
    """A few recent games between the strongest players, at most two of a pairing, with the board after each move."""
    records = sorted(records, key=lambda record: min(strength.get(player, 0) for player in record.players))[::-1]
    met: Counter[frozenset[str]] = Counter()
    chosen = []
    for record in records:
        met[frozenset(record.players)] += 1
        if met[frozenset(record.players)] <= 2:
            chosen.append(record)
    try:
        game = _rules(registry, run) if chosen else None
        return [_replayed(game, record) for record in chosen[:_GAMES_SHOWN]]
    except ZeroError as error:
        logging.getLogger("zero").warning(f"The games of {run.game} are shown without boards. {error}")
        return [_replayed(None, record) for record in chosen[:_GAMES_SHOWN]]


def _rules(registry: Registry, run: Run) -> Game | None:
    """None if the run's rules are not at hand: they have a newer version, or only an export has named their code."""
    game = open_game(registry, run.game) if registry.sources.knows(run.game) else None
    return game if game and game.rules_version == run.origin.rules_version else None


def _replayed(game: Game | None, record: Record) -> dict[str, Any]:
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
        "boards": (game and _boards(game, record)) or [[]] * (len(moves) + 1),
    }


def _boards(game: Game, record: Record) -> list[list[str]] | None:
    """Before the first move and after each, as rows from the top. None if the game has no picture."""
    if game.picture(GameNode.start(game).state) is None:
        return None
    nodes = GameNode.at(game, " ".join(record.all_moves)).line()
    pictures = (game.picture(node.state) for node in nodes)
    return [[] if each is None else ["".join(_CELLS[seat] for seat in row) for row in each[::-1]] for each in pictures]
