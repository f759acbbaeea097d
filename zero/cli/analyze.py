from pathlib import Path
from typing import Annotated

import typer

from zero.cli.options import AGENT_HELP, Cpu, GameOption, Gpu, Home, Json, Sims, Tpu, platform
from zero.cli.output import print_json
from zero.registry import Registry
from zero.registry.records import RATED_SIMS

_POSITIONS_HELP = "A position a line: the moves from the start, separated by spaces. - alone is the start."


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    positions: Annotated[Path, typer.Option(metavar="FILE", help=_POSITIONS_HELP)],
    game: GameOption = None,
    sims: Sims = RATED_SIMS,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    json: Json = False,
    home: Home = None,
) -> None:
    """Show an agent's view of positions.

    Example: zero analyze best --game connect4 --positions positions.txt
    """
    from zero.arena.inspection import analyze_file

    analyses = analyze_file(Registry(home), agent, positions, game=game, sims=sims, platform=platform(cpu, gpu, tpu))
    if json:
        print_json(analyses)
        return
    for each in analyses:
        print(each.position)
        if each.result is not None:
            print(f"  game over; returns by seat: {', '.join(f'{result:g}' for result in each.result)}")
            continue
        likeliest = sorted(each.policy.items(), key=lambda item: -item[1])[:5]
        shares = ", ".join(f"{move} {share:.0%}" for move, share in likeliest if share >= 0.005)
        print(f"  plays {each.move}" + ("" if each.value is None else f", value {each.value:+.2f}; policy: {shares}"))
