"""Code that users name, as `my_file.py:Class`, `package.module:Class`, `gym:module:ID`, `pettingzoo:module` or
`my_game.ldx`: finding it, loading it, and reporting its failures.

A *reference* says where a class is, and loading one runs its file. A *name* is a reference without its folder. Only
names go into manifests, and only what a user has typed becomes a reference, so a stranger's export can run nothing.
"""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import re
import sys
import traceback
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from zero.errors import BrokenCode, UsageError, ZeroError, suggest
from zero.runtime import imports
from zero.runtime.text import spelled

Options = dict[str, bool | int | float | str]
GYM, PETTINGZOO = "gym:", "pettingzoo:"

_PLACE, _OPTIONS = r"(?P<place>.+?\.(?i:py)|\w+(?:\.\w+)*)", r"\s*(?P<options>,.*)?"
_CLASS = re.compile(rf"\s*{_PLACE}:(?P<attribute>[^\W\d]\w*){_OPTIONS}")
_GYM_TASK = re.compile(rf"\s*(?i:{GYM}){_PLACE}:(?P<attribute>[\w./-]+){_OPTIONS}")
_ENVIRONMENT = re.compile(rf"\s*(?i:{PETTINGZOO})\s*{_PLACE}(?::(?P<attribute>[^\W\d]\w*))?{_OPTIONS}")
_DESCRIPTION = re.compile(rf"\s*(?P<place>.+?\.(?i:ldx))(?P<attribute>){_OPTIONS}")
_LIBRARY = re.compile(r"\s*(pgx|openspiel|gym|ludax|pettingzoo):", re.IGNORECASE)
_pins: list[dict[Path, bytes]] = []
_imported: dict[str, tuple[Path, bytes]] = {}  # users' modules by name, as they were when zero last ran their importer


class Reference(NamedTuple):
    library: str  # GYM for a task that `place` registers with Gymnasium, PETTINGZOO for an environment, and else empty
    place: str  # a file or a module
    attribute: str  # the class, or the task's ID. Empty for a description in Ludax, and optional for an environment.
    options: str  # each with the comma before it

    def __str__(self) -> str:
        return self.base + self.options

    @property
    def base(self) -> str:
        return f"{self.library}{self.place}:{self.attribute}".removesuffix(":")

    @property
    def example(self) -> str:
        """An example of what to type, for a user who knows only the name."""
        return self._replace(place="path/to/" * self.is_file + self.place).base

    @property
    def is_file(self) -> bool:
        return is_file(self.place)


def is_file(place: str) -> bool:
    return place.lower().endswith((".py", ".ldx"))


def split(text: str) -> Reference | None:
    """Parse a reference. None if the text does not name a user's code."""
    if found := _ENVIRONMENT.fullmatch(text):
        return Reference(PETTINGZOO, found["place"], found["attribute"] or "", found["options"] or "")
    library = GYM if _LIBRARY.match(text) else ""
    found = _GYM_TASK.fullmatch(text) if library else _CLASS.fullmatch(text) or _DESCRIPTION.fullmatch(text)
    return Reference(library, found["place"], found["attribute"], found["options"] or "") if found else None


def name_of(text: str) -> str:
    if (reference := split(text)) is None:
        return text
    if "," in (file := Path(reference.place).name) or not file.isprintable():
        raise UsageError(f"A file's name becomes part of a game's or a player's, so it cannot be {file!r}. Rename it.")
    return str(reference._replace(place=file))


def parse_options(pairs: Iterable[str], allow_paths: bool = False) -> Options:
    """A constructor's arguments, from KEY=VALUE texts."""
    options, wanted = {}, "a number, a word or a path" if allow_paths else "a number or one word"
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not (key.isidentifier() and re.fullmatch(".+" if allow_paths else r"[\w.+-]+", text) and text.isprintable()):
            raise UsageError(f"An option is KEY=VALUE, with {wanted}, as in size=7. Not {pair!r}.")
        options[key] = parse_value(text)
    return options


def parse_value(text: str) -> bool | int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def spell_options(options: Options) -> str:
    """The options as `,KEY=VALUE` for each, sorted by key."""
    return "".join(f",{spelled({key: options[key]})}" for key in sorted(options))


def load_module(place: str) -> types.ModuleType:
    if place.lower().endswith(".ldx"):
        raise UsageError(f"{place} describes a game. Here zero needs Python code, as in my_file.py:MyClass.")
    with redirect_stdout(sys.stderr):  # standard output may be JSON
        file = find_file(place)
        needed = imports_of(file) | ({} if is_file(place) else {place: (file, read_pinned(file))})
        if is_file(place):
            return _run_file(file, read_pinned(file), tuple(needed.items()))
        with _importing(file, needed), blamed(file, f"Importing {place}"):
            return importlib.import_module(place)


def imports_of(file: Path) -> dict[str, tuple[Path, bytes]]:
    """The user's own modules that `file` imports, by name, each with its path and its source."""
    return {name: (path, read_pinned(path)) for name, path in imports.own_modules(file, read_pinned).items()}


def find_file(place: str) -> Path:
    """The file of a module or a file, found without running it or the packages around it."""
    if is_file(place):
        return Path(place).expanduser().absolute()
    if place == "__main__":
        raise UsageError("A class in a script or a notebook cannot be loaded by name. Put it in a file of its own.")
    _add_to_path(Path.cwd())
    top, *below = place.split(".")
    spec = importlib.machinery.PathFinder.find_spec(top) or importlib.util.find_spec(top)
    for part in below:
        spec = spec and importlib.machinery.PathFinder.find_spec(part, spec.submodule_search_locations or [])
    if not (spec and spec.origin and spec.has_location):
        raise UsageError(f"There is no module {place!r}. Install it, or name a file, as in my_file.py:MyClass.")
    return Path(spec.origin)


def load_class(reference: str) -> type:
    _, place, attribute, _ = split(reference) or ("", "", "", "")
    module = load_module(place)
    if not isinstance(found := getattr(module, attribute, None), type):
        if is_file(place) and not read_pinned(Path(place)).strip():
            raise UsageError(f"{place} is empty.")
        raise UsageError(f"{place} has no class {attribute!r}. {suggest_from(module, attribute)}")
    return found


def suggest_from(module: types.ModuleType, word: str) -> str:
    """A "did you mean" hint for `word`, from the names that the module defines itself."""
    own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    return suggest(word, own) if own else ""


def file_of(kind: type) -> Path:
    return Path(getattr(sys.modules[kind.__module__], "__file__", None) or kind.__module__)


def files_of(*references: str) -> dict[str, bytes]:
    """The contents, by path, of the files that the references name and of the user's modules that those import."""
    files = {Path(code.place) for code in map(split, references) if code and code.is_file}
    files |= {path for file in files for path, _ in imports_of(file).values()}
    return {str(file): read_pinned(file) for file in sorted(files)}


@contextmanager
def blamed(file: Path, doing: str) -> Iterator[None]:
    """Turns an exception in the user's code into an error that names the line."""
    try:
        yield
    except ZeroError:
        raise
    except (Exception, SystemExit) as error:
        raise BrokenCode(f"{doing} failed. {explain(error, file)}") from error


def explain(error: BaseException, file: Path) -> str:
    frames = [(each.filename, each.lineno or 0, each.name) for each in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {error.msg}."
    return f"{culprit(reversed(frames), file)}: {type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


def culprit(frames: Iterable[tuple[str, int, str]], file: Path) -> str:
    """The first of these frames (file, line, function) that is in `file`, or in a file beside it."""
    for path, line, function in frames:
        if Path(path).parent == file.parent:
            return f"{path}, line {line}, in {function}"
    return str(file)


@contextmanager
def pinned() -> Iterator[None]:
    """Read each file only once in this context, so that an edit cannot change work that is under way."""
    _pins.append({})
    try:
        yield
    finally:
        _pins.pop()


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Name the file by its path, as it is now.") from None


def read_pinned(file: Path) -> bytes:
    seen = _pins[0] if _pins else {}
    return seen.get(file) or seen.setdefault(file, read_bytes(file))


@cache
def _run_file(file: Path, source: bytes, needed: tuple[tuple[str, tuple[Path, bytes]], ...]) -> types.ModuleType:
    """Run a file as a module. The cache key has its source and its imports' sources, so a notebook sees edits."""
    module = types.ModuleType(f"zero_user_{hashlib.sha256(repr((file, source, needed)).encode()).hexdigest()[:12]}")
    module.__file__, module.__package__ = str(file), imports.package_of(file)[1]
    sys.modules[module.__name__] = module  # dataclasses look it up
    with _importing(file, dict(needed)), blamed(file, f"Loading {file.name}"):
        exec(compile(source, file, "exec"), vars(module))
    return module


@contextmanager
def _importing(file: Path, needed: dict[str, tuple[Path, bytes]]) -> Iterator[None]:
    """Make imports find the current text of this file's modules, not another project's or an earlier version."""
    loaded = {name: Path(path) for name in needed if (path := getattr(sys.modules.get(name), "__file__", None))}
    is_edited = any(_imported.get(name, needed[name]) != needed[name] for name in loaded)
    if is_edited or any(path != needed[name][0] for name, path in loaded.items()):
        for name in loaded:
            del sys.modules[name]
    _imported.update(needed)
    for folder in dict.fromkeys([imports.package_of(file)[0], file.parent]):
        _add_to_path(folder)
    importlib.invalidate_caches()
    # Python would take cached bytecode for an edited file that has the same size and the same second.
    wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_none


def _add_to_path(folder: Path) -> None:
    """Add `folder` before other projects, but after the libraries: a user's `random.py` must not hide the real one."""
    if imports.is_library(folder) or (str(folder) in sys.path and str(folder) not in imports.added_paths):
        return
    imports.added_paths[:] = dict.fromkeys([str(folder), *imports.added_paths])
    sys.path[:] = [each for each in sys.path if each not in imports.added_paths] + imports.added_paths
