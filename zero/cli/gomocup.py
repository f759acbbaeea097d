from zero.cli import options
from zero.cli.engine import converse, load_engine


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
    """Be a five-in-a-row engine: the Gomocup protocol on standard input and output.

    Example: zero gomocup caro,time=2s
    """
    from zero.playing.competitor import Competitor, PlayOptions
    from zero.playing.gomocup import answers

    loaded = load_engine(home, agent, game, sims, engine_timeout, options.platform(cpu, gpu, tpu))
    converse(answers, Competitor(loaded, PlayOptions.of(seed)))
