"""From a user's class, or a library's game, to a Game."""

from functools import cache
from pathlib import Path
from typing import Any

from zero import usercode
from zero.games.game import Game
from zero.games.host.game import host_game
from zero.games.outside import Outside

Pairs = tuple[tuple[str, Any], ...]

_ADAPTERS = {"openspiel": "zero.games.host.openspiel:OpenSpiel", "gym": "zero.games.host.gym:Gym"}


def own_game(name: str, reference: str, options: Pairs) -> Game:
    return _own_game(name, reference, usercode.load_class(reference), options)


@cache
def _own_game(name: str, reference: str, kind: type, options: Pairs) -> Game:
    file = usercode.file_of(kind)
    with usercode.blamed(file, f"Creating {name}"):
        rules = (
            kind(name, **dict(options)) if issubclass(kind, Game) else host_game(name, reference, file, dict(options))
        )
    return Outside(name, rules, file, usercode.fingerprint(file))


@cache
def library_game(name: str, library: str, game: str, options: Pairs) -> Game:
    file = Path(library)
    if library == "pgx":
        from zero.games.pgx import pgx_game

        return Outside(name, pgx_game(name, game, dict(options)), file)
    return Outside(name, host_game(name, _ADAPTERS[library], file, {"game": game, "options": dict(options)}), file)
