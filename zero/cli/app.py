"""The `zero` command."""

import importlib
import logging
import signal
import sys
from typing import Annotated

import typer

import zero
from zero.cli.options import Home
from zero.cli.output import tell
from zero.errors import ZeroError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

COMMANDS = """train arena match ls show compare report play analyze gtp gomocup export import_ records tag rm gc doctor
games check"""

for name in COMMANDS.split():
    app.command(name.rstrip("_"))(importlib.import_module(f"zero.cli.{name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"zero {zero.__version__}")
        raise typer.Exit


@app.callback()
def _before(
    context: typer.Context,
    home: Home = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Train self-play game agents, and know how strong they are and what that cost.

    Example: zero play connect4
    """
    if home:
        context.default_map = {str(context.invoked_subcommand): {"home": home}}


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"Warning: {record.getMessage()}")


def main() -> None:
    logger = logging.getLogger("zero")
    logger.handlers, logger.propagate = [_Warnings()], False
    for ending in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, ending)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, ending), lambda *_: sys.exit(1))  # unwind, so that engines are ended
    try:
        app(prog_name="zero")
    except ZeroError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}", file=sys.stderr)
        sys.exit(1)
