import textwrap
from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json, print_table
from zero.registry import Registry
from zero.reports.balance import facts, levels_table, variants_table
from zero.runtime.console import columns, say
from zero.runtime.durations import parse_duration

_FOR_HELP = "Train an agent for each game this long. Default: use one that is at hand, or else train for 2m."
_AGENT_HELP = "Who plays. A variant that it was not trained for starts from its weights."
_GAMES_HELP = "Games for each level of play. Default: up to 1,600, as time and their spread require."


def command(
    games: Annotated[
        list[str], typer.Argument(metavar="GAME...", help=options.GAME_HELP, autocompletion=completion.games)
    ],
    duration: Annotated[str | None, typer.Option("--for", metavar="TIME", help=_FOR_HELP)] = None,
    agent: Annotated[
        str | None, typer.Option("--agent", metavar="AGENT", help=_AGENT_HELP, autocompletion=completion.agents)
    ] = None,
    count: Annotated[int | None, typer.Option("--games", metavar="N", help=_GAMES_HELP)] = None,
    seed: options.Seed = None,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Say how fair a game is when it is played well, or which of its variants is fairest.

    Example: zero balance go9,komi=0.5 go9,komi=7.5 --for 2m
    """
    seconds = None if duration is None else parse_duration(duration)
    from zero.studies.balance.study import study_balance

    balances = study_balance(Registry(home), games, agent, seconds, count, seed, options.platform(cpu, gpu, tpu))
    if json:
        print_json(balances)
        return
    for number, balance in enumerate(balances):
        say(*[""] * bool(number), balance.game, "")
        print_table(table := levels_table(balance), table[0][1:])
        say()
        for title, text in facts(balance).items():
            _say_wrapped(text, f"{title:13}")
        say()
        _say_wrapped(balance.verdict)
    if sentence := balances[0].comparison:
        say()
        print_table(table := variants_table(balances), table[0][1:])
        say()
        _say_wrapped(sentence)


def _say_wrapped(text: str, title: str = "") -> None:
    wrapper = textwrap.TextWrapper(columns(), title, " " * len(title), break_long_words=False, break_on_hyphens=False)
    say(wrapper.fill(text))
