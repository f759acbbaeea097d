from zero.cli.engine import converse, load_engine
from zero.cli.options import (
    ENGINE_TIMEOUT,
    Cpu,
    EngineSims,
    EngineTimeout,
    GameOption,
    Gpu,
    Home,
    OneAgent,
    OpeningSeed,
    Passes,
    Resigns,
    Tpu,
    platform,
)


def command(
    agent: OneAgent,
    game: GameOption = None,
    sims: EngineSims = None,
    seed: OpeningSeed = None,
    passes: Passes = True,
    resigns: Resigns = True,
    engine_timeout: EngineTimeout = ENGINE_TIMEOUT,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    home: Home = None,
) -> None:
    """Be a Go engine for Sabaki, GoGui or a match server: GTP version 2 on standard input and output.

    Example: zero gtp go9,time=2s
    """
    from zero.playing.competitor import Competitor, PlayOptions
    from zero.playing.gtp.protocol import answers

    loaded = load_engine(home, agent, game, sims, engine_timeout, platform(cpu, gpu, tpu))
    converse(answers, Competitor(loaded, PlayOptions.of(seed, passes, resigns)))
