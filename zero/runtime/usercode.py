"""Code that users name, as `my_file.py:Class`, `package.module:Class` or `gym:module:ID`: finding it, loading it, and
reporting its failures.

A *reference* says where a class is, and loading one runs its file. A *name* is a reference without its folder. Only
names go into manifests, and only what a user has typed becomes a reference, so a stranger's export can run nothing.
"""

import ast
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

Options = dict[str, bool | int | float | str]
GYM = "gym:"

_PLACE, _OPTIONS = r"(?P<place>.+?\.(?i:py)|\w+(?:\.\w+)*)", r"\s*(?P<options>,.*)?"
_CLASS = re.compile(rf"\s*{_PLACE}:(?P<attribute>[^\W\d]\w*){_OPTIONS}")
_GYM_TASK = re.compile(rf"\s*(?i:{GYM}){_PLACE}:(?P<attribute>[\w./-]+){_OPTIONS}")
_LIBRARY = re.compile(r"\s*(pgx|openspiel|gym):", re.IGNORECASE)
_pins: list[dict[Path, bytes]] = []


class Reference(NamedTuple):
    library: str  # GYM for a task that `place` registers with Gymnasium, and else empty
    place: str  # a file or a module
    attribute: str  # the class, or the task's ID
    options: str  # each with the comma before it

    def __str__(self) -> str:
        return self.base + self.options

    @property
    def base(self) -> str:
        return f"{self.library}{self.place}:{self.attribute}"

    @property
    def example(self) -> str:
        """How to supply it, for one who has only its name."""
        return self._replace(place="path/to/" * self.is_file + self.place).base

    @property
    def is_file(self) -> bool:
        return is_file(self.place)


def is_file(place: str) -> bool:
    return place.lower().endswith(".py")


def split(text: str) -> Reference | None:
    """None for anything but a user's code."""
    library = GYM if _LIBRARY.match(text) else ""
    found = (_GYM_TASK if library else _CLASS).fullmatch(text)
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
    """In order of their keys, each with a comma before it."""
    spelled = {key: str(value).lower() if isinstance(value, bool) else value for key, value in options.items()}
    return "".join(f",{key}={value}" for key, value in sorted(spelled.items()))


def load_module(place: str) -> types.ModuleType:
    with redirect_stdout(sys.stderr):  # standard output may be JSON
        return _run_file(Path(place), _read_pinned(Path(place))) if is_file(place) else _import(place)


def find_file(place: str) -> Path:
    """The file of a module or a file, found without running it or the packages around it."""
    if is_file(place):
        return Path(place).expanduser().absolute()
    if place == "__main__":
        raise UsageError("A class in a script or a notebook cannot be loaded by name. Put it in a file of its own.")
    _reach(Path.cwd())
    top, *below = place.split(".")
    spec = importlib.util.find_spec(top)
    for part in below:
        spec = spec and importlib.machinery.PathFinder.find_spec(part, spec.submodule_search_locations or [])
    if not (spec and spec.origin and spec.has_location):
        raise _no_module(place)
    return Path(spec.origin)


def load_class(reference: str) -> type:
    _, place, attribute, _ = split(reference) or ("", "", "", "")
    module = load_module(place)
    if not isinstance(found := getattr(module, attribute, None), type):
        if is_file(place) and not _read_pinned(Path(place)).strip():
            raise UsageError(f"{place} is empty.")
        raise UsageError(f"{place} has no class {attribute!r}. {suggest_from(module, attribute)}")
    return found


def suggest_from(module: types.ModuleType, word: str) -> str:
    """Among what it defines itself."""
    own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    return suggest(word, own) if own else ""


def file_of(kind: type) -> Path:
    return Path(getattr(sys.modules[kind.__module__], "__file__", None) or kind.__module__)


def files_of(*references: str) -> dict[str, bytes]:
    """By path: the files that they name, and the modules that have been imported from beside those."""
    files = {Path(code.place) for code in map(split, references) if code and code.is_file}
    loaded = {Path(file) for each in list(sys.modules.values()) if (file := getattr(each, "__file__", None))}
    folders = {file.parent for file in files}
    files |= {file for file in loaded if file.parent in folders and is_file(file.name) and file.exists()}
    return {str(file): _read_pinned(file) for file in sorted(files)}


def fingerprint_of(reference: str) -> str | None:
    return fingerprint(file_of(load_class(reference))) if split(reference) else None


def fingerprint(file: Path) -> str | None:
    """A hash of a Python file that ignores comments, layout and line ends."""
    if not is_file(file.name):
        return None
    return hashlib.sha256(ast.unparse(ast.parse(_read_pinned(file))).encode()).hexdigest()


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
    """Within it each file is read once, so that an edit cannot change work that is under way."""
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


def _read_pinned(file: Path) -> bytes:
    seen = _pins[0] if _pins else {}
    return seen.get(file) or seen.setdefault(file, read_bytes(file))


@cache
def _run_file(file: Path, source: bytes) -> types.ModuleType:
    """Once for each text, so that a notebook sees edits."""
    module = types.ModuleType(f"zero_user_{hashlib.sha256(bytes(file) + source).hexdigest()[:12]}")
    module.__file__ = str(file := file.absolute())
    sys.modules[module.__name__] = module  # dataclasses look it up
    _reach(file.parent)
    with blamed(file, f"Loading {file.name}"):
        exec(compile(source, file, "exec"), vars(module))
    return module


def _import(name: str) -> types.ModuleType:
    _reach(Path.cwd())
    with blamed(Path.cwd() / f"{name.replace('.', '/')}.py", f"Importing {name}"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            raise _no_module(name) from None


def _no_module(name: str) -> UsageError:
    return UsageError(f"There is no module {name!r}. Install it, or name a file, as in my_file.py:MyClass.")


def _reach(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, or a user's `random.py` would hide the real one
