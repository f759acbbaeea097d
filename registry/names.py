"""Names of runs and tags, and notes. A run's name is also a folder's, and part of references to its checkpoints."""

import re
import unicodedata

from zero.errors import UsageError

MAX_LENGTH = 48
MAX_NOTE_LENGTH = 2000
_RESERVED = {"all", "best", "latest", "random", "rollout", "gnugo", "gtp", "gomocup"}


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, or in how an accent is encoded."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode()).casefold()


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
    cleaned = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:MAX_LENGTH].strip("-.") or "run"
    return f"{cleaned}-1" if name_key(cleaned) in _RESERVED else cleaned


def checked_note(note: str) -> str:
    note = "\n".join(note.splitlines()).strip()
    if len(note) > MAX_NOTE_LENGTH:
        raise UsageError(f"The note has {len(note):,} characters; the limit is {MAX_NOTE_LENGTH:,}.")
    if odd := re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", note):
        raise UsageError(f"The note holds the control character {odd[0]!r}. Remove it.")
    return note
