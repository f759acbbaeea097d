"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zero.cli import completion
from zero.errors import UsageError
from zero.players.spec import DEFAULT_TIMEOUT, PlayerDefaults
from zero.registry.records import RATED_SIMS
from zero.runtime.durations import parse_duration

GAME_HELP = "From `zero games`, my_game.py:MyGame, my_game.ldx, or a library's, as pgx:hex. Options: go9,komi=7."
AGENT_HELP = (
    "RUN@ITERATION, RUN, a tag, best or latest, each with any budget, as in best,sims=256 or best,time=0.5s. "
    "Or rung:K, random, rollout:N, bot.py:Bot, gnugo:LEVEL, gtp:COMMAND, gomocup:COMMAND or uci:COMMAND."
)

Home = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="The home folder. Default: ZERO_HOME, or else ~/.zero.")
]
GameName = Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP, autocompletion=completion.games)]
GameFilter = Annotated[
    str | None, typer.Argument(metavar="[GAME]", help="Only this game.", autocompletion=completion.games)
]
OneAgent = Annotated[
    str,
    typer.Argument(
        metavar="AGENT",
        help=f"{AGENT_HELP} Or FILE.zero. Or a game: your best agent for it, or else the one that comes with zero.",
        autocompletion=completion.agents_and_games,
    ),
]
AnchorOption = Annotated[
    str | None,
    typer.Option("--anchor", metavar="AGENT", help="Show ratings relative to it.", autocompletion=completion.agents),
]
Algo = Annotated[
    str | None, typer.Option(metavar="NAME", help="alphazero, muzero, mmd, ppo, a2c, a3c or dqn. Default: by the game.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Settings, over the preset.")]
Pairs = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting, over --config.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the page listens.")]
Port = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="Its port; 0 is any free one.")]
CostAxis = Annotated[str, typer.Option("--x", metavar="COST", help="time, iterations, games or device-hours.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Sims = Annotated[
    int,
    typer.Option(metavar="N", help="Simulations a move, for agents that have no budget of their own. 0 is no search."),
]
EngineSims = Annotated[
    int | None,
    typer.Option(
        "--sims", metavar="N", help=f"Simulations a move, at most. Default: all that the clock allows, or {RATED_SIMS}."
    ),
]
OpeningSeed = Annotated[
    int | None, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Repeats the agent's openings.")
]
Passes = Annotated[
    bool,
    typer.Option("--pass/--no-pass", help="In Go, pass back once the result is settled, or first capture dead stones."),
]
Resigns = Annotated[bool, typer.Option("--resign/--no-resign", help="In Go, resign when it is hopeless.")]
GameOption = Annotated[
    str | None,
    typer.Option("--game", metavar="GAME", help="Needed only if no agent implies it.", autocompletion=completion.games),
]
Seed = Annotated[int | None, typer.Option(metavar="N", min=0, help="Makes the games repeatable.")]
ENGINE_TIMEOUT = f"{DEFAULT_TIMEOUT:g}s"
EngineTimeout = Annotated[
    str, typer.Option(metavar="TIME", help="How long an outside engine or a bot may take to answer.")
]
Cpu = Annotated[bool, typer.Option("--cpu", help="Use the CPU. With no such flag, the best device present.")]
Gpu = Annotated[bool, typer.Option("--gpu", help="Use all GPUs, or fail if there is none.")]
Tpu = Annotated[bool, typer.Option("--tpu", help="Use all TPU chips, or fail if there is none.")]


def player_defaults(sims: int, engine_timeout: str) -> PlayerDefaults:
    return PlayerDefaults(sims, parse_duration(engine_timeout))


def platform(cpu: bool, gpu: bool, tpu: bool) -> Literal["cpu", "gpu", "tpu"] | None:
    if cpu + gpu + tpu > 1:
        raise UsageError("Give only one of --cpu, --gpu and --tpu.")
    return "cpu" if cpu else "gpu" if gpu else "tpu" if tpu else None
