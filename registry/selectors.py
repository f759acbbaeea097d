"""From what users type (`go9-1@40`, `best`, `latest:5`, `rollout:64`) to agents."""

import math
import shlex
from collections.abc import Iterable

from zero import shipped
from zero.errors import UsageError, suggest
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.records import RATED_SIMS, Agent, Checkpoint, Run
from zero.registry.standings import Ratings

MAX_ROLLOUTS = 100_000


def find_agent(registry: Registry, reference: str, game: str | None = None) -> Agent:
    """`best` and `latest` are of `game`, or else of the newest run's game. Any other checkpoint must play `game`."""
    game = game and canonical_name(game)
    key = name_key(reference.strip())
    if key == "random":
        return Agent("random")
    if key.partition(":")[0] == "rollout":
        return Agent(f"rollout:{_count(key, MAX_ROLLOUTS)}")
    if key.partition(":")[0] == "gnugo":
        return Agent(f"gnugo:{_count(key, 10, least=0)}")
    if key.startswith(("gtp:", "gomocup:")):
        return _engine(reference.strip())
    if key in ("best", "latest"):
        return _agent(_ranked(registry, key, game or newest_run(registry).game)[0])
    checkpoint = _checkpoint(registry, reference.strip())
    _check_game(checkpoint.run, game)
    return _agent(checkpoint)


def find_checkpoint(registry: Registry, reference: str, game: str | None = None) -> Checkpoint:
    if (checkpoint := find_agent(registry, reference, game).checkpoint) is None:
        raise UsageError(f"{reference!r} has no weights. Name a trained agent; `zero ls --all` lists them.")
    return with_weights(checkpoint)


def with_weights(checkpoint: Checkpoint) -> Checkpoint:
    if not checkpoint.has_weights:
        raise UsageError(f"The weights of {checkpoint.name} were deleted. `zero ls --all` shows which remain.")
    return checkpoint


def find_agents(registry: Registry, references: list[str], game: str | None = None) -> tuple[str, list[Agent]]:
    """Agents that are to meet, and their game: `game`, or else that of a checkpoint among them."""
    floating = ("best", "latest")
    for reference in sorted(references, key=lambda reference: name_key(reference.strip()) in floating):
        if game is None and (checkpoint := find_agent(registry, reference).checkpoint):
            game = checkpoint.run.game
    if game is None:
        raise UsageError(f"Cannot tell the game from {' and '.join(references)}. Name it, as in --game connect4.")
    return canonical_name(game), [find_agent(registry, reference, game) for reference in references]


def find_pool(registry: Registry, selectors: Iterable[str], game: str) -> list[Agent]:
    """Each agent that `latest:N`, `best:N`, `all`, `RUN@*` or a reference to one agent names, once."""
    game = canonical_name(game)
    agents: list[Agent] = []
    for selector in selectors:
        key = name_key(selector.strip())
        order, colon, _ = key.partition(":")
        if key == "all":
            agents += map(_agent, _ranked(registry, "latest", game))
        elif colon and order in ("best", "latest"):
            count = _count(key, 10**6)
            agents += map(_agent, _ranked(registry, order, game)[:count])
        elif key.endswith("@*") and not colon:
            run = find_run(registry, selector.strip()[:-2])
            _check_game(run, game)
            agents += map(_agent, _checkpoints(registry, run))
        else:
            agents.append(find_agent(registry, selector, game))
    return list({agent.name: agent for agent in agents}.values())


def find_run(registry: Registry, name: str) -> Run:
    if run := registry.runs.named(name):
        return run
    if not registry.runs.all():
        newest_run(registry)
    raise UsageError(f"Unknown run {name!r}. {suggest(name, (run.name for run in registry.runs.all()))}")


def newest_run(registry: Registry, prefer_own: bool = False) -> Run:
    """The run that last saved or imported a checkpoint. With `prefer_own`, an import only if there is no other."""
    if runs := [each.run for each in registry.runs.playable()]:
        own = [run for run in runs if prefer_own and run.status != "imported"]
        return (own or runs)[-1]
    raise UsageError(f"There are no agents in {registry.home} yet. Train one: zero train connect4")


def best_first(registry: Registry, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """By the low end of the interval, since the highest of many noisy ratings is too high. Unrated ones come last,
    newest first. All are compared at one search: the usual one if any has it."""
    ratings = Ratings(registry)
    known = [sims for each in checkpoints if each.run.origin.searches and (sims := ratings.sims(each)) is not None]
    sims = RATED_SIMS if RATED_SIMS in known or not known else max(known, key=known.count)
    lows = {each.id: low for each in checkpoints if (low := ratings.of(each, sims).low) is not None}
    return sorted(checkpoints, key=lambda each: (lows.get(each.id, -math.inf), each.id), reverse=True)


def _ranked(registry: Registry, order: str, game: str) -> list[Checkpoint]:
    checkpoints = [checkpoint for checkpoint in registry.runs.playable() if checkpoint.run.game == game]
    if not checkpoints:
        raise UsageError(f"There are no {game} agents in {registry.home} yet. Train one: zero train {game}")
    version = max(each.run.origin.rules_version for each in checkpoints)  # changed rules never meet old ones
    checkpoints = [each for each in checkpoints if each.run.origin.rules_version == version]
    return best_first(registry, checkpoints) if order == "best" else checkpoints[::-1]


def _checkpoint(registry: Registry, reference: str) -> Checkpoint:
    name, at, iteration = reference.partition("@")
    tags = registry.runs.tags()
    if not at and (tagged := {name_key(tag): id_ for tag, id_ in tags.items()}.get(name_key(name))):
        return next(checkpoint for checkpoint in registry.runs.checkpoints() if checkpoint.id == tagged)
    if (run := registry.runs.named(name)) is None:
        if shipped.file_of(name):
            raise UsageError(f"{name} comes with zero, but is not in this home yet. Add it: zero import {name}")
        choices = [*(run.name for run in registry.runs.all()[::-1]), *tags, "best", "latest", "random", "rollout:64"]
        raise UsageError(f"Unknown agent {reference!r}. {suggest(name, choices)}")
    if not at:
        return _checkpoints(registry, run)[-1]
    checkpoints = registry.runs.checkpoints(run) or _checkpoints(registry, run)
    wanted = _number(iteration)
    nearest = (
        checkpoints[-1] if wanted is None else min(checkpoints, key=lambda each: abs(each.cost.iteration - wanted))
    )
    if nearest.cost.iteration != wanted:
        raise UsageError(f"{run.name} has no checkpoint at iteration {iteration!r}. The nearest is {nearest.name}.")
    return nearest


def _checkpoints(registry: Registry, run: Run) -> list[Checkpoint]:
    if checkpoints := registry.runs.playable(run):
        return checkpoints
    if run.status == "removed" or registry.runs.checkpoints(run):
        raise UsageError(f"The weights of {run.name} were deleted. `zero show {run.name}` has its history.")
    raise UsageError(f"{run.name} has no checkpoint yet. Go on with: zero train {run.game} --name {run.name}")


def _check_game(run: Run, game: str | None) -> None:
    if game not in (None, run.game):
        raise UsageError(f"{run.name} plays {run.game}, not {game}. `zero ls {game}` lists those that do.")


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None


def _count(selector: str, most: int, least: int = 1) -> int:
    word, _, text = selector.partition(":")
    if (count := _number(text.strip())) is None or not least <= count <= most:
        example = 64 if word == "rollout" else 5
        raise UsageError(f"{selector[:40]!r} needs a number from {least} to {most:,}, as in {word}:{example}.")
    return count


def _engine(reference: str) -> Agent:
    """One name for each command, however it was spaced and quoted."""
    protocol, _, command = reference.partition(":")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"Cannot read the command in {reference!r}: {error}.") from None
    if not words or not "".join(words).isprintable():
        raise UsageError(f'{reference!r} needs a command on one line, as in "gtp:gnugo --mode gtp".')
    return Agent(f"{protocol.lower()}:{shlex.join(words)}")


def _agent(checkpoint: Checkpoint) -> Agent:
    return Agent(checkpoint.name, checkpoint)
