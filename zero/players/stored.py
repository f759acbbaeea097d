"""Checks of a manifest that someone else has written."""

from typing import Literal

from zero.errors import UsageError, ZeroError
from zero.games.catalog import base_name, canonical_name
from zero.runtime import usercode
from zero.storage.manifest import FORMAT, Manifest


def check_format(source: str, manifest: Manifest) -> None:
    if manifest.format > FORMAT:
        raise ZeroError(f"{source} holds a checkpoint of the newer format {manifest.format}. Upgrade zero.")


def check_stored_name(source: str, flag: Literal["--game", "--network"], stored: str, typed: str | None) -> None:
    """Checks that a stored name is canonical, and that what was `typed` after the flag names the same code."""
    spell = canonical_name if flag == "--game" else usercode.name_of
    try:
        spelled = spell(stored)
    except UsageError as error:
        raise ZeroError(f"{source} is for a game that this zero does not have. {error}") from None
    if stored != spelled:
        raise ZeroError(f"{source} is damaged: it spells a name {stored!r}, not {spelled!r}.")
    if typed and base_name(spell(typed)) != base_name(stored):
        raise UsageError(f"{source} is for {stored}, so {flag} cannot be {typed}. A file must keep its name.")
