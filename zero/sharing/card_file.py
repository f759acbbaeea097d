"""A model card on the disk. People write in it, so a later export replaces only what zero wrote and nobody changed."""

import hashlib
import logging
import re
from pathlib import Path

from zero.storage.folders import write_file

_PART = re.compile(rb"<!-- zero export writes from here \(([0-9a-f]{8})\) -->\r?\n(.*?)<!-- to here -->", re.DOTALL)


def write_card(path: Path, card: str, header: str = "", earlier: str | None = None) -> None:
    """Write or update zero's part of a card. `header` starts a new file. A file that equals `earlier`, the card that a
    release without the two marks wrote, counts as unedited."""
    part = b"<!-- zero export writes from here (%b) -->\n%b<!-- to here -->" % (_digest(card.encode()), card.encode())
    old = path.read_bytes() if path.is_file() else None
    if old is None or (earlier is not None and _digest(old) == _digest(earlier.encode())):
        write_file(path, header.encode() + part + b"\n")
    elif (found := _PART.search(old)) and found[1] == _digest(found[2]):
        write_file(path, old[: found.start()] + part + old[found.end() :])
    else:
        write_card(beside := path.with_suffix(".new.md"), card, header)
        logging.getLogger("zero").warning(f"{path} has been edited, so it stays as it is. The new card is {beside}.")


def _digest(text: bytes) -> bytes:
    """A hash that ignores whitespace, since editors change line ends and trailing spaces."""
    return hashlib.sha256(b" ".join(text.split())).hexdigest()[:8].encode()
