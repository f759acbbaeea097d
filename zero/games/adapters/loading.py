"""From a user's class, or a library's game, to a Game."""

from functools import cache
from pathlib import Path
from typing import Any

from zero.games.adapters.checked import CheckedGame
from zero.games.adapters.python_game import python_game
from zero.games.game import Game
from zero.runtime import usercode

Pairs = tuple[tuple[str, Any], ...]

_ADAPTERS = {"openspiel": "zero.games.adapters.openspiel:OpenSpiel", "gym": "zero.games.adapters.gym:Gym"}
_GYM_COPIES = "zero.games.adapters.gym_copies:GymCopies"


def own_game(name: str, reference: str, options: Pairs) -> Game:
    return _own_game(name, reference, usercode.load_class(reference), options)


@cache
def _own_game(name: str, reference: str, kind: type, options: Pairs) -> Game:
    file = usercode.file_of(kind)
    with usercode.blamed(file, f"Creating {name}"):
        rules = (
            kind(name, **dict(options)) if issubclass(kind, Game) else python_game(name, reference, file, dict(options))
        )
    return CheckedGame(name, rules, file, usercode.fingerprint(file))


@cache
def library_game(name: str, library: str, game: str, options: Pairs) -> Game:
    file = Path(library)
    if library == "pgx":
        from zero.games.adapters.pgx import pgx_game

        return CheckedGame(name, pgx_game(name, game, dict(options)), file)
    adapter = _GYM_COPIES if library == "gym" and "copies" in dict(options) else _ADAPTERS[library]
    return CheckedGame(name, python_game(name, adapter, file, {"game": game, "options": dict(options)}), file)


def own_gym_task(name: str, reference: usercode.Reference, options: Pairs) -> Game:
    """Its module, which registers it, runs in the workers alone."""
    file = usercode.find_file(reference.place)
    with usercode.blamed(file, f"Loading {file.name}"):
        return _own_gym_task(name, reference, file, usercode.fingerprint(file), options)


@cache
def _own_gym_task(
    name: str, reference: usercode.Reference, file: Path, fingerprint: str | None, options: Pairs
) -> Game:
    arguments = {"game": reference.attribute, "options": dict(options), "module": reference.place}
    return CheckedGame(name, python_game(name, _ADAPTERS["gym"], file, arguments), file, fingerprint)
