"""Content hashes that identify a user's code and an engine's files, whatever their names and folders."""

import ast
import hashlib
import importlib.util
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from zero.runtime import usercode


def of_reference(reference: str) -> str | None:
    """The fingerprint of a network, a judge or a tracked run's player. None for one that comes with zero.

    The hash covers the modules that the file imports, but not the file's definitions that this one never uses.
    """
    if (code := usercode.split(reference)) is None:
        return None
    return _with_imports(usercode.find_file(code.place), code.attribute)


def of_file(file: Path) -> str:
    """The fingerprint of a file and the modules that it imports. Comments, layout and line ends change nothing."""
    return _with_imports(file, None)


def matches_file_alone(stored: str | None, file: Path) -> bool:
    """Releases up to 0.2.0 hashed a file without its imports, and had the layers as `zero.agents.layers`."""
    source = usercode.read_pinned(file)
    as_it_was = source.replace(b"zero.networks.layers", b"zero.agents.layers")  # updating that import is no change
    return any(stored == _hashed([_code(each, None)]) for each in (source, as_it_was))


def matches(stored: str | None, reference: str) -> bool:
    if (code := usercode.split(reference)) is None:
        return True
    return stored == of_reference(reference) or matches_file_alone(stored, usercode.find_file(code.place))


def of_text(file: Path) -> bytes:
    """A Python file's text, with its line ends normalised."""
    with usercode.blamed(file, f"Reading {file.name}"):
        return importlib.util.decode_source(usercode.read_bytes(file)).encode()


def of_named_file(word: object) -> bytes | None:
    """The SHA-256 of the file that an option or an argument names. None if it names no file."""
    if not (isinstance(word, str) and os.path.isfile(word)):  # noqa: PTH113, since a word may be too long for a path
        return None
    with Path(word).open("rb") as data:
        return hashlib.file_digest(data, "sha256").digest()


def _with_imports(file: Path, name: str | None) -> str:
    imported = (f"{module}\n{_code(source, None)}" for module, (_, source) in usercode.imports_of(file).items())
    return _hashed(["with imports", _code(usercode.read_pinned(file), name), *imported])


def _hashed(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


@cache
def _code(source: bytes, name: str | None) -> str:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or an error that running the file will report
        return source.hex()
    if name:
        module.body = _needed_for(name, module.body)
    return ast.unparse(module)


def _needed_for(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements without the definitions that `name` never uses, and without the `__main__` block."""
    named = {each: each.name for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef)}
    of_script = [each for each in statements if ast.unparse(each).startswith("if __name__ == '__main__':")]
    needed, words = [each for each in statements if each not in named and each not in of_script], {name}
    while True:
        words |= {node.id for each in needed for node in ast.walk(each) if isinstance(node, ast.Name)}
        if not (more := [each for each in named if named[each] in words and each not in needed]):
            return [each for each in statements if each in needed]
        needed += more
