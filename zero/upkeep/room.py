"""The error for a full disk in `zero gc`, `zero rm` and `zero doctor --repair`."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from zero.errors import DiskFull

_ADVICE = "The disk is too full even for this. Delete some other files, or copy the home folder to a larger disk."


@contextmanager
def explaining_full_disk() -> Iterator[None]:
    """Replace the usual advice for a full disk, which is to run `zero gc` and would lead back here."""
    try:
        yield
    except DiskFull as error:
        raise DiskFull(_ADVICE) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DiskFull(_ADVICE) from error
