from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import tell
from zero.storage.folders import check_suffix, write_file

_POSITIONS_HELP = "A position a line: the moves from the start, or - for the start. Or a game: .sgf, .pgn or .psq."
_TREE_HELP = "Also draw the search of the first position, or of a game's worst move."


def command(
    agent: options.OneAgent,
    positions: Annotated[Path, typer.Option(metavar="FILE", help=_POSITIONS_HELP)],
    game: options.GameOption = None,
    sims: options.Sims = RATED_SIMS,
    tree: Annotated[Path | None, typer.Option(metavar="FILE.svg", help=_TREE_HELP)] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The file's, such as cp932. Default: what it declares, or UTF-8.")
    ] = None,
    record: Annotated[str | None, typer.Option(metavar="N|all", help="Which game of the file. Default: 1.")] = None,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Show an agent's view of positions, or where a recorded game turned.

    Example: zero analyze go9 --positions game.sgf --tree tree.svg
    """
    if tree and positions.resolve() == tree.resolve():
        raise UsageError(f"--tree would write over {positions}. Name another file, such as tree.svg.")
    if tree:
        check_suffix(tree, [".svg"], "--tree")
    from zero.cli.boards import print_positions, print_reviews
    from zero.games.game_node import GameNode
    from zero.playing.agent import load_agent
    from zero.playing.review import RECORD_SUFFIXES, analyze_file, review_file, worst_first
    from zero.playing.search_tree import draw_tree

    if not (is_record := positions.suffix.lower() in RECORD_SUFFIXES) and record:
        raise UsageError(f"--record chooses a game of an SGF or PGN file, and {positions} is none.")
    asked, defaults = options.platform(cpu, gpu, tpu), options.player_defaults(sims, engine_timeout)
    with closing(load_agent(Registry(home), agent, game, defaults, asked, batched=True)) as loaded:
        if tree and not loaded.searches:
            raise UsageError(f"--tree draws a search, and {loaded.name} makes none{' at --sims 0' * (not sims)}.")
        if is_record:
            reviews = review_file(loaded, positions, encoding, record)
            print_json([row for each in reviews for row in each.rows]) if json else print_reviews(loaded.rules, reviews)
            nodes, rows = {node.position: node for node in reviews[0].nodes}, worst_first(reviews[0].rows)
            root = next((nodes[each.position] for each in rows if each.move), None)
        else:
            analyses = analyze_file(loaded, positions, encoding)
            print_json(analyses) if json else print_positions(loaded.rules, analyses)
            root = next((GameNode.at(loaded.rules, each.position) for each in analyses if tree and each.move), None)
        if tree:
            if root is None:
                raise UsageError(f"{positions} has no position with a move to make, so there is no search to draw.")
            write_file(tree, draw_tree(loaded, root))
            tell(f"Wrote {tree}. Open it in a browser.")
