from zero.cli.options import (
    ENGINE_TIMEOUT,
    Cpu,
    EngineTimeout,
    GameOption,
    Gpu,
    Home,
    OneAgent,
    Sims,
    Tpu,
    platform,
    player_defaults,
)
from zero.cli.output import converse
from zero.registry import Registry
from zero.registry.records import RATED_SIMS


def command(
    agent: OneAgent,
    game: GameOption = None,
    sims: Sims = RATED_SIMS,
    engine_timeout: EngineTimeout = ENGINE_TIMEOUT,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    home: Home = None,
) -> None:
    """Be a five-in-a-row engine: the Gomocup protocol on standard input and output.

    Example: zero gomocup caro --sims 256
    """
    from zero.playing.agent import load_agent
    from zero.playing.gomocup import answers

    defaults = player_defaults(sims, engine_timeout)
    converse(answers, load_agent(Registry(home), agent, game, defaults, platform(cpu, gpu, tpu)))
