from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from zero.cli.options import (
    ENGINE_TIMEOUT,
    Cpu,
    EngineTimeout,
    GameOption,
    Gpu,
    Home,
    Json,
    OneAgent,
    Sims,
    Tpu,
    platform,
    player_defaults,
)
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import tell
from zero.storage.folders import write_file

_POSITIONS_HELP = "A position a line: the moves from the start, or - for the start. Or a game, as FILE.sgf."
_TREE_HELP = "Also draw the search of the first position, or of a game's worst move."


def command(
    agent: OneAgent,
    positions: Annotated[Path, typer.Option(metavar="FILE", help=_POSITIONS_HELP)],
    game: GameOption = None,
    sims: Sims = RATED_SIMS,
    tree: Annotated[Path | None, typer.Option(metavar="FILE.svg", help=_TREE_HELP)] = None,
    engine_timeout: EngineTimeout = ENGINE_TIMEOUT,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    json: Json = False,
    home: Home = None,
) -> None:
    """Show an agent's view of positions, or where a recorded game turned.

    Example: zero analyze go9 --positions game.sgf --tree tree.svg
    """
    if tree and positions.resolve() == tree.resolve():
        raise UsageError(f"--tree would write over {positions}. Name another file, such as tree.svg.")
    from zero.cli.boards import print_positions, print_review
    from zero.playing.agent import load_agent
    from zero.playing.review import analyze_file, review_record, worst_first
    from zero.playing.search_tree import draw_tree

    asked, defaults = platform(cpu, gpu, tpu), player_defaults(sims, engine_timeout)
    with closing(load_agent(Registry(home), agent, game, defaults, asked, batched=True)) as loaded:
        if tree and not loaded.sims:
            raise UsageError(f"--tree draws a search, and {loaded.name} makes none{' at --sims 0' * (not sims)}.")
        if positions.suffix.lower() == ".sgf":
            reviewed = review_record(loaded, positions)
            print_json(reviewed) if json else print_review(loaded.rules, reviewed)
            live = [each.position for each in worst_first(reviewed) if each.move]
        else:
            analyses = analyze_file(loaded, positions)
            print_json(analyses) if json else print_positions(loaded.rules, analyses)
            live = [each.position for each in analyses if each.move]
        if tree:
            if not live:
                raise UsageError(f"{positions} has no position with a move to make, so there is no search to draw.")
            write_file(tree, draw_tree(loaded, live[0]))
            tell(f"Wrote {tree}. Open it in a browser.")
