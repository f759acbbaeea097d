"""Classes that users name as `my_file.py:Class` or `package.module:Class`: finding them, and reporting their failures.

A *reference* says where a class is, and loading one runs its file. A *name* is a reference without its folder. Only
names go into manifests, and only what a user has typed becomes a reference, so a stranger's export can run nothing.
"""

import ast
import hashlib
import importlib
import re
import sys
import traceback
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

from zero.errors import BrokenCode, UsageError, ZeroError, suggest

_REFERENCE = re.compile(r"\s*(?P<place>.+?\.py|\w+(?:\.\w+)*):(?P<attribute>[^\W\d]\w*)\s*(?P<options>,.*)?")
_LIBRARY = re.compile(r"\s*(pgx|openspiel|gym):", re.IGNORECASE)
_pins: list[dict[Path, bytes]] = []


def split(text: str) -> tuple[str, str, str] | None:
    """The file or module, the class, and any options with their commas. None for anything but a user's class."""
    found = None if _LIBRARY.match(text) else _REFERENCE.fullmatch(text)
    return (found["place"], found["attribute"], found["options"] or "") if found else None


def name_of(text: str) -> str:
    if (parts := split(text)) is None:
        return text
    place, attribute, options = parts
    if "," in (file := Path(place).name) or not file.isprintable():
        raise UsageError(f"A file's name becomes part of a game's, so it cannot be {file!r}. Rename it.")
    return f"{file}:{attribute}{options}"


def load_class(reference: str) -> type:
    place, attribute, _ = split(reference) or ("", "", "")
    with redirect_stdout(sys.stderr):  # standard output may be JSON
        module = _run_file(Path(place), _read(Path(place))) if place.endswith(".py") else _import(place)
    if not isinstance(found := getattr(module, attribute, None), type):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise UsageError(f"{place} has no class {attribute!r}. {suggest(attribute, own) if own else ''}")
    return found


def file_of(kind: type) -> Path:
    return Path(getattr(sys.modules[kind.__module__], "__file__", None) or kind.__module__)


def fingerprint_of(reference: str) -> str | None:
    return fingerprint(file_of(load_class(reference))) if split(reference) else None


def fingerprint(file: Path) -> str | None:
    """A hash of a Python file that ignores comments, layout and line ends."""
    return hashlib.sha256(ast.unparse(ast.parse(_read(file))).encode()).hexdigest() if file.suffix == ".py" else None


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
    if isinstance(error, SyntaxError):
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


def _read(file: Path) -> bytes:
    seen = _pins[0] if _pins else {}
    try:
        return seen.get(file) or seen.setdefault(file, file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Name the file by its path, as it is now.") from None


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
            raise UsageError(f"There is no module {name!r}. Install it, or name a file: my_game.py:MyGame.") from None


def _reach(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, or a user's `random.py` would hide the real one
