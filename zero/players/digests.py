"""Engines and bots are identified by their content: editing a file makes another player, and moving it does not."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from zero.registry.identities import public_options, short_hash
from zero.runtime import fingerprints, imports, usercode


def which(program: str) -> str | None:
    # Debian installs GNU Go in /usr/games, which is not on every PATH.
    return shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/games"]))


def engine_digest(command: Sequence[str]) -> str:
    """A hash of an engine's program, its arguments and the files that they name, also as in `--config=FILE`."""
    parts = []
    for word in (which(command[0]) or command[0], *command[1:]):
        flag, _, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        parts += [flag.encode(), b"=", fingerprints.of_named_file(value) or value.encode(), b"\0"]
        parts += _imports(Path(value).absolute()) if usercode.is_file(value) and Path(value).is_file() else []
    return short_hash(*parts)


def bot_digest(file: Path, options: usercode.Options) -> str:
    """A hash of a bot's file, the user's modules that it imports, files that options name, and unprinted options."""
    parts = [fingerprints.of_text(file), *_imports(file)]
    for key, value in sorted(options.items()):
        content, spelled = fingerprints.of_named_file(value), usercode.spell_options({key: value})
        parts += [content or b""] if public_options(spelled) else [key.encode(), content or spelled.encode()]
    return short_hash(*parts)


def former_bot_digest(file: Path, options: usercode.Options) -> str:
    """A bot's digest as releases up to 0.2.0 computed it."""
    named = (fingerprints.of_named_file(value) for _, value in sorted(options.items()))
    return short_hash(fingerprints.of_text(file), *filter(None, named))


def _imports(file: Path) -> Iterator[bytes]:
    for name, path in imports.own_modules(file, usercode.read_bytes).items():
        yield from (name.encode(), fingerprints.of_text(path))
