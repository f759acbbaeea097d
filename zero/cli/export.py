from pathlib import Path
from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json
from zero.registry import Registry
from zero.runtime.console import say
from zero.storage.folders import format_size, size

_AGENT_HELP = "An agent, or a game for its best. Default: the best of the newest run."
_FORMAT_HELP = (
    "One file, a folder for Hugging Face, just the network, a page to play on, or a whole run with its curve. "
    "Default: what the suffix of -o says, or zero."
)


def command(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help=_AGENT_HELP, autocompletion=completion.agents)
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: RUN-ITERATION.zero")
    ] = None,
    kind: Annotated[str | None, typer.Option("--format", metavar="zero|dir|onnx|html|run", help=_FORMAT_HELP)] = None,
    game: options.GameOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Write an agent out, with its cost, ratings and model card.

    Example: zero export best -o champion.zero
    """
    from zero.runtime.devices import keep_to_cpu
    from zero.sharing.transfer import export_agent

    keep_to_cpu()
    name, plays, path, kind, rungs = export_agent(Registry(home), agent, output, kind, game)
    if json:
        print_json({"agent": name, "game": plays, "file": str(path), "bytes": size(path), "rungs": rungs})
        return
    advice = {"onnx": f"{path}.md describes its input and outputs.", "html": "Open it in a browser to play."}
    what = f"the run {name.partition('@')[0]}" if kind == "run" else name
    say(f"Exported {what} to {path} ({format_size(size(path))}). {advice.get(kind, '`zero import` reads it.')}")
    if rungs:
        say(f"It carries {rungs} rung{'s' * (rungs > 1)} of its ladder, none clearly stronger, to rate it elsewhere.")
