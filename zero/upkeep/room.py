"""A full disk, for the commands that other errors recommend."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from zero.errors import DiskFull

_ADVICE = "The disk is too full even for this. Delete some other files, or copy the home folder to a larger disk."


@contextmanager
def without_room_to_spare() -> Iterator[None]:
    """Elsewhere the advice is `zero gc`, which would lead back here."""
    try:
        yield
    except DiskFull as error:
        raise DiskFull(_ADVICE) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DiskFull(_ADVICE) from error
