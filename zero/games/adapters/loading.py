"""From a user's class, or a library's game, to a Game."""

from functools import cache
from pathlib import Path
from typing import Any

from zero.games.adapters.checked import CheckedGame
from zero.games.adapters.python_game import python_game
from zero.games.catalog import ADAPTERS, adapter_of
from zero.games.game import Game
from zero.runtime import fingerprints, usercode

Pairs = tuple[tuple[str, Any], ...]

_GYM_COPIES = "zero.games.adapters.gym_copies:GymCopies"


def own_game(name: str, reference: str, options: Pairs) -> Game:
    return _own_game(name, reference, usercode.load_class(reference), options)


@cache
def _own_game(name: str, reference: str, kind: type, options: Pairs) -> Game:
    file = usercode.file_of(kind)
    with usercode.blamed(file, f"Creating {name}"):
        arguments = dict(options)
        rules = kind(name, **arguments) if issubclass(kind, Game) else python_game(name, reference, file, arguments)
    return CheckedGame(name, rules, file, fingerprints.of_file(file))


@cache
def library_game(name: str, library: str, game: str, options: Pairs, version: int) -> Game:
    file = Path(library)
    if library == "pgx":
        from zero.games.adapters.pgx import pgx_game

        return CheckedGame(name, pgx_game(name, game, dict(options)), file)
    if library == "ludax":
        from zero.games.adapters.ludax import bundled_file

        return described_game(name, bundled_file(game), options)
    adapter = _GYM_COPIES if library == "gym" and "copies" in dict(options) else ADAPTERS[library]
    arguments = {"game": game, "options": dict(options)} | ({"version": version} if library == "gym" else {})
    return CheckedGame(name, python_game(name, adapter, file, arguments), file)


def described_game(name: str, file: Path, options: Pairs) -> Game:
    return _described_game(name, file, usercode.read_pinned(file), options)


@cache
def _described_game(name: str, file: Path, data: bytes, options: Pairs) -> Game:
    from zero.games.adapters.ludax import ludax_game

    return CheckedGame(name, ludax_game(name, file, data, dict(options)), file, fingerprints.of_file(file))


def own_environment(name: str, reference: usercode.Reference, options: Pairs, version: int) -> Game:
    """A user's Gymnasium task, or any PettingZoo environment. Its module runs only in the workers."""
    file = usercode.find_file(reference.place)
    return _own_environment(name, reference, file, fingerprints.of_file(file), options, version)


@cache
def _own_environment(
    name: str, reference: usercode.Reference, file: Path, fingerprint: str, options: Pairs, version: int
) -> Game:
    adapter, which = adapter_of(reference)
    arguments = which | {"options": dict(options)} | ({"version": version} if reference.library == usercode.GYM else {})
    return CheckedGame(name, python_game(name, adapter, file, arguments), file, fingerprint)
