"""Text in any script: what can be part of a word, and what is safe to show."""

import re
import unicodedata
from collections.abc import Mapping

# Control characters other than tab and line feed; characters that reorder or break a line; and undecodable bytes.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_JOINERS = "\u200c\u200d\u0f0b\u00b7\u30fb"  # within words of Persian, Sinhala, Tibetan, Catalan and Japanese


def printable(text: str) -> str:
    """The text with each control character escaped, as in JSON."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def spelled(settings: Mapping[str, object]) -> str:
    """The settings as KEY=VALUE words, the way `--set` takes them."""
    return " ".join(
        f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in settings.items()
    )


def starts_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def continues_word(character: str) -> bool:
    """Hindi, Thai and many other scripts write vowels as combining marks, which Python does not count as letters."""
    return starts_word(character) or unicodedata.category(character)[0] == "M" or character in _JOINERS


def is_name(text: str) -> bool:
    return starts_word(text[:1]) and all(continues_word(each) or each in ".-" for each in text)
