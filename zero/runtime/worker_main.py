"""The main program of a worker process. It has no JAX, and a crash or a hang here does not stop the command."""

import faulthandler
import itertools
import mmap
import os
import pkgutil
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from zero.errors import BrokenCode, UsageError
from zero.runtime import usercode
from zero.runtime.streams import protect_streams

ANSWER, FAILURE, REFUSAL = b"A", b"F", b"R"  # the first byte of a reply
PROGRESS = struct.Struct("qqq")  # in shared memory: reports so far, the request's row, and a step within it

Report = Callable[[int, int], None]  # from a row and a step


class Job(msgspec.Struct, frozen=True):
    """The worker makes `server(create, report)`, where `create()` gives an object of the user's class. A server has
    `facts`, and methods from bytes to bytes. It calls `report` before each piece of the user's work."""

    server: str  # "module:Class"
    reference: str  # of the user's class
    options: dict[str, Any]  # for its constructor
    file: str  # the user's file, which error messages point to


def pack(value: Any) -> bytes:
    """Encode a value as MessagePack, with arrays as lists."""
    return msgspec.msgpack.encode(value, enc_hook=lambda each: np.asarray(each).tolist())


def _reply(work: Callable[[], bytes], file: Path) -> bytes:
    try:
        return ANSWER + work()
    except UsageError as error:
        return REFUSAL + str(error).encode(errors="replace")
    except BaseException as error:
        cause = str(error) if isinstance(error, BrokenCode) else usercode.explain(error, file)
        return FAILURE + cause.encode(errors="replace")


def _end_with_parent(parent: int) -> None:
    """Kill this process group once the parent has gone, even if the user's code hangs."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    socket, progress_file, fault_log = map(int, sys.argv[1:])
    protect_streams()
    sys.stdout = sys.stderr
    faulthandler.enable(fault_log, all_threads=False)
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    connection, progress, reports = Connection(socket), mmap.mmap(progress_file, PROGRESS.size), itertools.count(1)
    sys.path[:], job = msgspec.msgpack.decode(connection.recv_bytes(), type=tuple[list[str], Job])
    server: Any = None

    def report(row: int, step: int) -> None:
        PROGRESS.pack_into(progress, 0, next(reports), row, step)

    def start() -> bytes:
        nonlocal server
        server = pkgutil.resolve_name(job.server)(partial(usercode.load_class(job.reference), **job.options), report)
        return pack(server.facts)

    def answer(message: bytes) -> bytes:
        method, _, request = message.partition(b" ")
        return getattr(server, method.decode())(request)

    with suppress(EOFError, ConnectionError):
        connection.send_bytes(_reply(start, Path(job.file)))
        while True:
            connection.send_bytes(_reply(partial(answer, connection.recv_bytes()), Path(job.file)))
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
