"""`zero.serve_report`: the live report in a process of its own.

Replaying games starts JAX. In the caller's process that would take the accelerator, or else bar training from it.
"""

import atexit
import importlib
import subprocess
import sys
from functools import partial
from pathlib import Path

import msgspec

from zero.errors import UsageError, ZeroError
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime import serving


class _Options(msgspec.Struct, frozen=True):
    home: str
    game: str | None
    sims: int
    anchor: str | None
    name: str | None
    host: str
    port: int


class _Answer(msgspec.Struct, frozen=True):
    address: str = ""
    port: int = 0
    error: str = ""
    is_usage: bool = False


class LiveReport:
    """The server that `serve_report` starts. It runs until `close`, or until the calling process ends."""

    def __init__(self, options: _Options) -> None:
        # A new session keeps the server running when a notebook's cell is interrupted.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, msgspec.json.encode(options).decode()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._end = atexit.register(partial(_end, process))
        assert process.stdout
        line = process.stdout.readline()
        answer = msgspec.json.decode(line, type=_Answer) if line else _Answer(error="The report's process has died.")
        if answer.error:
            self.close()
            raise (UsageError if answer.is_usage else ZeroError)(answer.error)
        self.address, self.port = answer.address, answer.port

    def __repr__(self) -> str:
        return f"<live report at {self.address}>"

    def close(self) -> None:
        self._end()


def serve_report(
    game: str | None = None,
    *,
    name: str | None = None,
    sims: int = RATED_SIMS,
    anchor: str | None = None,
    host: str = serving.HOST,
    port: int = 0,
    home: Path | str | None = None,
) -> LiveReport:
    """Serve the live report in the background, until it is closed. In Colab it also appears below the cell."""
    live = LiveReport(_Options(str(Registry(home).home), game, sims, anchor, name, host, port))
    if serving.in_colab():
        importlib.import_module("google.colab.output").serve_kernel_port_as_iframe(live.port, height="900")
    return live


def _end(process: subprocess.Popen) -> None:
    with process:
        process.kill()


def _serve(options: _Options) -> None:
    from zero.reports.live import ReportServer
    from zero.reports.page import Report
    from zero.runtime.devices import use_devices

    answers, sys.stdout = sys.stdout, sys.stderr  # a user's game may print
    try:
        use_devices("cpu")
        report = Report(Registry(options.home), options.game, options.sims, options.anchor, options.name)
        server = ReportServer(report, options.host, options.port)
        answer = _Answer(server.address, server.port)
    except ZeroError as error:
        answer = _Answer(error=str(error), is_usage=isinstance(error, UsageError))
    print(msgspec.json.encode(answer).decode(), file=answers, flush=True)
    sys.stdin.read()  # returns when the calling process ends, even if that is killed


if __name__ == "__main__":
    _serve(msgspec.json.decode(sys.argv[1], type=_Options))
