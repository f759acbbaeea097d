"""The `zero` command."""

import importlib
import logging
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import zero
from zero.cli.options import Home
from zero.errors import UsageError, ZeroError
from zero.runtime.console import tell

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

COMMANDS = """train arena match ladder ls show compare report play analyze gtp gomocup export import_ records tag rm gc
doctor games check"""


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Left to the parser, the last of several --sims would count for every player."""
        given = [word for word in args if word.partition("=")[0] == "--sims"]
        if len(given) > 1 and any(each.name == "sims" for each in self.params):
            raise UsageError(
                "--sims is the default for all players, so give it once. "
                "To give each its own budget: zero match 'RUN,sims=256' 'RUN,sims=4'"
            )
        return super().parse_args(ctx, args)


for name in COMMANDS.split():
    app.command(name.rstrip("_"), cls=_Command)(importlib.import_module(f"zero.cli.{name}").command)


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
