from zero.cli import options
from zero.cli.engine import converse, load_engine


def command(
    agent: options.OneAgent,
    game: options.GameOption = None,
    sims: options.EngineSims = None,
    seed: options.OpeningSeed = None,
    passes: options.Passes = True,
    resigns: options.Resigns = True,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    home: options.Home = None,
) -> None:
    """Be a Go engine for Sabaki, GoGui or a match server: GTP version 2 on standard input and output.

    Example: zero gtp go9,time=2s
    """
    from zero.playing.competitor import Competitor, PlayOptions
    from zero.playing.gtp.protocol import answers

    loaded = load_engine(home, agent, game, sims, engine_timeout, options.platform(cpu, gpu, tpu))
    converse(answers, Competitor(loaded, PlayOptions.of(seed, passes, resigns)))
