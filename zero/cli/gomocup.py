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
    Tpu,
    platform,
)


def command(
    agent: OneAgent,
    game: GameOption = None,
    sims: EngineSims = None,
    seed: OpeningSeed = None,
    engine_timeout: EngineTimeout = ENGINE_TIMEOUT,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    home: Home = None,
) -> None:
    """Be a five-in-a-row engine: the Gomocup protocol on standard input and output.

    Example: zero gomocup caro,time=2s
    """
    from zero.playing.competitor import Competitor, PlayOptions
    from zero.playing.gomocup import answers

    loaded = load_engine(home, agent, game, sims, engine_timeout, platform(cpu, gpu, tpu))
    converse(answers, Competitor(loaded, PlayOptions.of(seed)))
