from pathlib import Path
from typing import Annotated

import typer

from zero.cli import completion
from zero.cli.options import GameOption, Home, Json
from zero.cli.output import print_json
from zero.registry import Registry
from zero.runtime.console import say
from zero.storage.folders import format_size, size

_AGENT_HELP = "Default: the best of the newest run."
_FORMAT_HELP = (
    "One file, a folder for Hugging Face, just the network, or a whole run with its curve. "
    "Default: zero, or onnx for -o FILE.onnx."
)


def command(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help=_AGENT_HELP, autocompletion=completion.agents)
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: RUN-ITERATION.zero")
    ] = None,
    kind: Annotated[str | None, typer.Option("--format", metavar="zero|dir|onnx|run", help=_FORMAT_HELP)] = None,
    game: GameOption = None,
    json: Json = False,
    home: Home = None,
) -> None:
    """Write an agent out, with its cost, ratings and model card.

    Example: zero export best -o champion.zero
    """
    from zero.runtime.devices import keep_to_cpu
    from zero.sharing.transfer import export_agent

    keep_to_cpu()
    checkpoint, path = export_agent(Registry(home), agent, output, kind, game)
    if json:
        print_json({"agent": checkpoint.name, "game": checkpoint.run.game, "file": str(path), "bytes": size(path)})
        return
    kind = (kind or path.suffix[1:]).strip().lower()
    advice = f"{path}.md describes its input and outputs." if kind == "onnx" else "`zero import` reads it."
    what = f"the run {checkpoint.run.name}" if kind == "run" else checkpoint.name
    say(f"Exported {what} to {path} ({format_size(size(path))}). {advice}")
