"""Games by name. Names are checked here without importing JAX or running a user's code; `make_game` does both."""

import importlib.metadata
import importlib.util
import pkgutil
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zero.errors import UsageError, suggest
from zero.runtime import usercode
from zero.runtime.extras import require
from zero.runtime.usercode import Options

if TYPE_CHECKING:
    from zero.games.game import Game


MAX_NAME_LENGTH = 200
ADAPTER_VERSION = 3  # a run goes on with the version that it began with
ADAPTERS = {
    "openspiel": "zero.games.adapters.openspiel:OpenSpiel",
    "gym": "zero.games.adapters.gym:Gym",
    "pettingzoo": "zero.games.adapters.pettingzoo:PettingZoo",
}
_FIVE = "zero.games.builtin.k_in_a_row:five_in_a_row"
# Each prefix, which is also an extra, and its module.
LIBRARIES = {"pgx": "pgx", "openspiel": "pyspiel", "gym": "gymnasium", "ludax": "ludax", "pettingzoo": "pettingzoo"}


@dataclass(frozen=True)
class Entry:
    summary: str
    rules: str  # "module:callable"
    arguments: dict[str, Any]
    options: Options = field(default_factory=dict)  # what may follow the name, with the defaults


def _in_a_row(summary: str, rows: int, columns: int, k: int, **more: Any) -> Entry:
    return Entry(summary, "zero.games.builtin.k_in_a_row:KInARow", {"rows": rows, "columns": columns, "k": k, **more})


def _five(size: int, pro: bool, any_size: bool = False) -> Entry:
    summary = f"{size}x{size}, five or more in a row, {'Pro' if pro else 'free'} opening"
    options: Options = {"size": size} if any_size else {}
    return Entry(summary, _FIVE, {"size": size, "pro": pro}, options | {"exact": False, "blockable": False})


def _go(size: int) -> Entry:
    return Entry(f"{size}x{size} Go, area scoring, superko", "zero.games.builtin.go:Go", {"size": size}, {"komi": 7.5})


GAMES = {
    # Two random moves would already decide most of these two games.
    "tictactoe": _in_a_row("3x3, three in a row", 3, 3, 3, opening_plies=1),
    "connect2": _in_a_row("one row of four cells, two adjacent win", 1, 4, 2, gravity=True, opening_plies=1),
    "connect4": _in_a_row("7 columns of 6, stones fall, four in a row", 6, 7, 4, gravity=True),
    "caro": _five(9, pro=True, any_size=True),
    **{f"caro{size}": _five(size, pro=True) for size in (11, 13, 15)},
    "gomoku": _five(15, pro=False, any_size=True),
    **{f"go{size}": _go(size) for size in (5, 7, 9, 13, 19)},
    "nothanks": Entry(
        "No Thanks!, cards and hidden chips", "zero.games.builtin.no_thanks:NoThanks", {}, {"players": 3}
    ),
}
_ALLOWED: dict[str, tuple[list[float], str]] = {
    "komi": ([half / 2 for half in range(-800, 801)], "a multiple of 0.5 between -400 and 400, such as komi=7.5"),
    "players": ([3, 4, 5], "3, 4 or 5"),
    "size": ([*range(5, 26)], "a whole number from 5 to 25"),
    **{key: ([False, True], "true or false") for key in ("exact", "blockable")},
}


def canonical_name(text: str) -> str:
    """The one spelling of a game with its options: `GO9, komi=7.0` is `go9,komi=7`, `go9,komi=7.5` is `go9`, and
    `games/my_game.py:MyGame` is `my_game.py:MyGame`."""
    base, options = _parse(text)
    name = usercode.name_of(base) + usercode.spell_options(options)
    if len(name) > MAX_NAME_LENGTH:
        raise UsageError(f"A game's name with its options has at most {MAX_NAME_LENGTH} characters.")
    return name


def base_name(name: str) -> str:
    """A canonical name without its options."""
    return name.partition(",")[0]


def are_variants(one: str, other: str) -> bool:
    """Whether two canonical names are of one game with other options, or both of five in a row."""
    bases = {base_name(one), base_name(other)}
    return len(bases) == 1 or all(base in GAMES and GAMES[base].rules == _FIVE for base in bases)


def short_name(name: str) -> str:
    """One word for a game, to name its runs by."""
    last = base_name(name).rpartition(":")[2].lower().removesuffix(".ldx")
    return last.removesuffix(".py").rpartition(".")[2] if name.startswith(usercode.PETTINGZOO) else last


def is_built_in(name: str) -> bool:
    """Whether the name runs only zero's own code. Use this for trust only: traits say what a game can do."""
    return base_name(name) in GAMES


def entry_points() -> dict[str, str]:
    """The games that installed packages offer: `module:Class` by name."""
    return {each.name.lower(): each.value for each in importlib.metadata.entry_points(group="zero.games")}


def make_game(text: str, adapter_version: int = ADAPTER_VERSION) -> "Game":
    """This runs whatever code `text` names. For a name that came from a registry, use `players.rules.open_game`.

    Choose the devices first, since a library or a user's file may start JAX.
    """
    name, (base, options) = canonical_name(text), _parse(text)
    if base in GAMES:
        return _built_in(name)
    from zero.games.adapters import loading

    if (own := usercode.split(base)) and not (own.attribute or own.library):
        require("ludax", "A .ldx file", LIBRARIES["ludax"])
        return loading.described_game(name, usercode.find_file(own.place), tuple(options.items()))
    library, _, game = base.partition(":")
    if library in LIBRARIES:
        _module_of(library)
        if own:
            return loading.own_environment(name, own, tuple(options.items()), adapter_version)
        return loading.library_game(name, library, game, tuple(options.items()), adapter_version)
    return loading.own_game(name, base if own else entry_points()[base], tuple(options.items()))


def class_of(base: str) -> tuple[str, dict[str, str], Path] | None:
    """For a game without its options: the class that takes them, its other arguments, and the file to blame."""
    library, _, game = base.partition(":")
    if (own := usercode.split(base if game else entry_points().get(base, base))) and own.library:
        return *adapter_of(own), usercode.find_file(own.place)
    if own and own.attribute:
        return own.base, {}, usercode.find_file(own.place)
    return (ADAPTERS[library], {"game": game}, Path(library)) if library in ADAPTERS else None


def adapter_of(environment: usercode.Reference) -> tuple[str, dict[str, str]]:
    """For a module of Gymnasium tasks or with a PettingZoo environment: the adapter, and what tells it which."""
    which = "game" if environment.library == usercode.GYM else "factory"
    return ADAPTERS[environment.library.rstrip(":")], {"module": environment.place, which: environment.attribute}


def openspiel_arguments(name: str) -> tuple[str, Options] | None:
    """For a game of OpenSpiel's: its name there, and its options."""
    base, options = _parse(name)
    return (base.removeprefix("openspiel:"), options) if base.startswith("openspiel:") else None


def library_games(library: str) -> list[str]:
    """All of the library's games, whether or not zero can play them."""
    module = importlib.import_module(_module_of(library))
    if library == "ludax":
        return sorted(f"ludax:{game}" for game in importlib.import_module("ludax.games").__all__)
    if library == "pettingzoo":
        files = Path(module.__path__[0]).glob("*/*_v[0-9]*.py")
        return sorted(f"pettingzoo:pettingzoo.{file.parent.name}.{file.stem}" for file in files)
    listing = {"pgx": "available_envs", "openspiel": "registered_names"}.get(library)
    return sorted(f"{library}:{game}" for game in (getattr(module, listing)() if listing else gym_tasks()))


def gym_tasks() -> dict[str, Any]:
    import gymnasium

    with suppress(ImportError):
        import ale_py  # noqa: F401, since importing it registers the Atari games
    return gymnasium.registry


def _module_of(library: str) -> str:
    require(library, f"{library}:NAME", LIBRARIES[library])
    return LIBRARIES[library]


@cache
def _built_in(name: str) -> "Game":
    base, options = _parse(name)
    entry = GAMES[base]
    return pkgutil.resolve_name(entry.rules)(name, **entry.arguments | entry.options | options)


def _parse(text: str) -> tuple[str, Options]:
    """The base name, with its folder if it is a file, and the options. A built-in game's defaults are left out."""
    if own := usercode.split(text):
        return own.base, usercode.parse_options(own.options.split(",")[1:])
    typed, *pairs = (part.strip() for part in text.split(","))
    base = typed.lower()
    if base in GAMES:
        options = _built_in_options(base, pairs)
        if (sized := f"{base}{options.get('size')}") in GAMES:  # `caro,size=11` is `caro11`
            return sized, {key: value for key, value in options.items() if key != "size"}
        return base, options
    library, colon, game = typed.partition(":")
    if colon and (library := library.lower()) in LIBRARIES:
        # Gymnasium must never import a module by itself. PettingZoo's are all named as modules, and so as code.
        if library == "pettingzoo" or not re.fullmatch(r"[\w./-]+", game := game.strip()):
            raise UsageError(f"{game!r} is no name of a game. `zero games {library}` lists them.")
        game = _gym_spelling(game) if library == "gym" else game.lower()
        return f"{library}:{game}", usercode.parse_options(pairs)
    if base in (offered := entry_points()):
        return base, usercode.parse_options(pairs)
    if base.endswith((".py", ".py:")):
        raise UsageError(f"Name the class too, as in {typed.rstrip(':')}:MyGame.")
    raise UsageError(f"Unknown game {base!r}. {suggest(base, [*GAMES, *offered])} `zero games` lists them all.")


def _gym_spelling(game: str) -> str:
    if importlib.util.find_spec("gymnasium") is None:
        return game
    return {known.lower(): known for known in gym_tasks()}.get(game.lower(), game)


def _built_in_options(base: str, pairs: list[str]) -> Options:
    defaults, options = GAMES[base].options, Options()
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.lower().partition("="))
        if key not in defaults:
            hint = suggest(key, defaults) if defaults else "It has no options."
            raise UsageError(f"{base} has no option {key!r}. {hint}")
        allowed, wanted = _ALLOWED[key]
        value = usercode.parse_value(text)
        if value not in allowed or isinstance(value, bool) != isinstance(defaults[key], bool):
            raise UsageError(f"{key} must be {wanted}, not {text!r}.")
        options[key] = int(value) if isinstance(value, float) and value.is_integer() else value
    return {key: value for key, value in options.items() if value != defaults[key]}
