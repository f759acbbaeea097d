"""Names of runs and tags, and notes. A run's name is also a folder's, and part of references to its checkpoints."""

import fnmatch
import itertools
import unicodedata

from zero.errors import UsageError
from zero.runtime.text import CONTROL, continues_word, starts_word

MAX_LENGTH = 48
MAX_NOTE_LENGTH = 2000
_RESERVED = {"all", "best", "latest", "random", "rollout", "gnugo", "gtp", "gomocup"}


def name_key(name: str) -> str:
    """A key that is equal for names that differ only in letter case, or in how an accent is encoded."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode()).casefold()


def is_pattern(text: str) -> bool:
    """Whether `text` is a glob such as `lr-*`. No name holds these characters."""
    return any(each in text for each in "*?[")


def matches(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name_key(name), name_key(pattern))


def checked_name(name: str, kind: str = "run") -> str:
    name = unicodedata.normalize("NFC", name)
    nearest = nearest_name(name)
    if name_key(name) in _RESERVED:
        raise UsageError(f"{name!r} already means something as an agent, so it cannot name a {kind}. Try {nearest!r}.")
    if nearest != name:
        raise UsageError(
            f"{name!r} cannot name a {kind}: use up to {MAX_LENGTH} letters and digits, with '-', '_' or '.' between "
            f"them. Try {nearest!r}."
        )
    return name


def nearest_name(name: str) -> str:
    words = "".join(each if continues_word(each) or each in ".-" else " " for each in name).split()
    cleaned = "".join(itertools.dropwhile(lambda each: not starts_word(each), "-".join(words)))
    cleaned = cleaned[:MAX_LENGTH].rstrip("-.") or "run"
    return f"{cleaned}-1" if name_key(cleaned) in _RESERVED else cleaned


def checked_note(note: str) -> str:
    note = "\n".join(note.splitlines()).strip()
    if len(note) > MAX_NOTE_LENGTH:
        raise UsageError(f"The note has {len(note):,} characters; the limit is {MAX_NOTE_LENGTH:,}.")
    if odd := CONTROL.search(note):
        raise UsageError(f"The note holds the control character {odd[0]!r}. Remove it.")
    return note
