"""Failures that users can act on. Each message names the cause and the next step."""

import difflib
from collections.abc import Collection, Iterable


class ZeroError(Exception):
    """The call was fine, but the work could not be done."""

    exit_status = 1


class UsageError(ZeroError):
    """The call itself was wrong: an unknown name, a bad value, a conflict."""

    exit_status = 2


class Damaged(ZeroError):
    """Something that was stored is missing, or is no longer as it was written."""


class Outdated(Damaged):
    """The registry is sound, but older than its own snapshot."""


class Unreadable(ZeroError):
    """The system refuses to read a file, as for a permission or a resource limit. The file may well be sound."""


class DiskFull(ZeroError):
    """Nothing more can be written to the home folder."""


class BrokenCode(ZeroError):
    """A user's game or network has failed, or does not keep to its interface."""

    def __init__(self, problem: str, position: str | None = None) -> None:
        super().__init__(problem if position is None else f"{problem}\nThe moves that led there: {position}")
        self.problem, self.position = problem, position


class Diverged(ZeroError):
    """A run's loss or weights are no longer finite."""


class ContactLost(ZeroError):
    """Another process of the same run has gone."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the valid choice nearest to `word`, or lists a few if none is near."""
    by_key = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(word.casefold()[:100], by_key, n=1, cutoff=0.5):
        return f"Did you mean {by_key[near[0]]!r}?"
    listed = list(by_key.values())
    return f"Choose from: {', '.join(listed[:16])}{', ...' if len(listed) > 16 else '.'}"


def choice(option: str, typed: str, choices: Collection[str]) -> str:
    """The member of `choices` that was typed, in any letter case. Anything else is a UsageError."""
    if (word := typed.strip().lower().replace("_", "-")) not in choices:
        raise UsageError(f"{option} cannot be {typed!r}. {suggest(word, choices)}")
    return word
