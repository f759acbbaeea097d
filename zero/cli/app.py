"""The `zero` command."""

import importlib
import logging
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from zero.cli import options
from zero.errors import UsageError, ZeroError
from zero.registry import Registry
from zero.registry.advice import for_home
from zero.runtime.console import only_results, say, tell
from zero.version import VERSION

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

COMMANDS = """train sweep balance arena match exploit ladder ls show compare report play analyze gtp gomocup uci
export import_ records tag mv rm gc doctor bench games check"""


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        registry, logger = Registry(ctx.params.get("home")), logging.getLogger("zero")
        logger.handlers, logger.propagate = [_Warnings(registry)], False
        try:
            with only_results():
                return super().invoke(ctx)
        except ZeroError as error:
            error.args = (for_home(registry, str(error)),)
            raise

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated --sims, since the parser would silently apply the last one to every player."""
        given = [word for word in args if word.partition("=")[0] == "--sims"]
        if len(given) > 1 and any(each.name == "sims" for each in self.params):
            raise UsageError(
                "--sims is the default for all players, so give it once. "
                "To give each its own budget: zero match 'RUN,sims=256' 'RUN,sims=4'"
            )
        return super().parse_args(ctx, _one_file_each(args))


def _one_file_each(args: list[str]) -> list[str]:
    """`--records A B`, as a shell spells out `*.sgf`, is `--records A --records B` to the parser."""
    words, option = list[str](), ""
    for word in args:
        option = word.partition("=")[0] if word.startswith("-") else option
        is_further = option == "--records" and not word.startswith("-") and words[-1] != option
        words += [option] * is_further + [word]
    return words


for name in COMMANDS.split():
    app.command(name.rstrip("_"), cls=_Command)(importlib.import_module(f"zero.cli.{name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"zero {VERSION}")
        raise typer.Exit


@app.callback()
def _before(
    context: typer.Context,
    home: options.Home = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Train self-play game agents, and know how strong they are and what that cost.

    Example: zero play connect4
    """
    if home:
        context.default_map = {str(context.invoked_subcommand): {"home": home}}


class _Warnings(logging.Handler):
    def __init__(self, registry: Registry) -> None:
        super().__init__()
        self._registry = registry

    def emit(self, record: logging.LogRecord) -> None:
        tell(f"Warning: {for_home(self._registry, record.getMessage())}")


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda *_: sys.exit(1))  # unwind, so that engines are ended
    try:
        app(prog_name="zero")
    except ZeroError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        tell(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(1)
