from pathlib import Path
from typing import Annotated

import typer

from zero.cli.options import Home, Json
from zero.cli.output import print_json
from zero.registry import Registry


def command(
    agent: Annotated[str | None, typer.Argument(metavar="[AGENT]", help="Default: the best of the newest run.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: RUN-ITERATION.zero")
    ] = None,
    json: Json = False,
    home: Home = None,
) -> None:
    """Write an agent to one file, with its cost, ratings and model card.

    Example: zero export best -o champion.zero
    """
    from zero.devices import keep_to_cpu
    from zero.sharing.transfer import export_agent

    keep_to_cpu()
    checkpoint, path = export_agent(Registry(home), agent, output)
    size = path.stat().st_size
    if json:
        print_json({"agent": checkpoint.name, "file": str(path), "bytes": size})
    else:
        print(f"Exported {checkpoint.name} to {path} ({size / 1000:,.0f} kB). `zero import` reads it.")
