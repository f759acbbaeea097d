import sys
from contextlib import ExitStack, closing

from zero.cli import options
from zero.cli.engine import load_engine
from zero.registry import Registry
from zero.runtime.console import say
from zero.runtime.extras import require


def command(
    agent: options.OneAgent,
    game: options.GameOption = None,
    sims: options.EngineSims = None,
    seed: options.OpeningSeed = None,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    home: options.Home = None,
) -> None:
    """Be a chess engine for a GUI or a match runner: UCI on standard input and output.

    Example: zero uci pgx:chess
    """
    require("chess", "zero uci", "chess")
    from zero.players.exports import parse_player_or_game
    from zero.playing.competitor import Competitor, PlayOptions
    from zero.playing.uci import answers

    name = parse_player_or_game(Registry(home), agent, game).spec.name
    with ExitStack() as opened:

        def load() -> Competitor:
            loaded = load_engine(home, agent, game, sims, engine_timeout, options.platform(cpu, gpu, tpu))
            return Competitor(opened.enter_context(closing(loaded)), PlayOptions.of(seed))

        for answer in answers(name, load, sys.stdin):
            say(answer, end="")
