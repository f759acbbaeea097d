"""Looking up runs and checkpoints by name, by tag and by rank. `zero.players.parse` reads what users type."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Iterable

from zero.errors import UsageError, suggest
from zero.registry import Registry
from zero.registry.names import is_pattern, matches, name_key
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, Checkpoint, Run
from zero.storage.manifest import Rules


def with_weights(checkpoint: Checkpoint) -> Checkpoint:
    if not checkpoint.has_weights:
        raise UsageError(f"The weights of {checkpoint.name} were deleted. `zero ls --all` shows which remain.")
    return checkpoint


def find_run(registry: Registry, name: str, game: str | None = None) -> Run:
    """The one run that a name or a pattern matches."""
    first, *others = find_runs(registry, [name], game)
    if others:
        listed = ", ".join(run.name for run in (first, *others[:3])) + ", ..." * (len(others) > 3)
        raise UsageError(f"{name!r} matches {len(others) + 1} runs, and this needs one: {listed}")
    return first


def find_runs(registry: Registry, names: Iterable[str], game: str | None = None) -> list[Run]:
    """Each run that these names and patterns mean, once. A pattern skips removed runs, and those of other games."""
    return list({run.id: run for name in names for run in _matching(registry, name.strip(), game)}.values())


def _matching(registry: Registry, name: str, game: str | None) -> list[Run]:
    if run := registry.runs.named(name):
        return [run]
    if not (every := registry.runs.all()):
        raise _no_agents(registry, None)
    if not is_pattern(name):
        raise UsageError(f"Unknown run {name!r}. {suggest(name, (run.name for run in every))}")
    present = (run for run in every if run.status != "removed" and game in (None, run.game))
    if found := [run for run in present if matches(run.name, name)]:
        return found
    raise UsageError(f"No {f'{game} ' if game else ''}run matches {name!r}. `zero ls` lists the runs.")


def newest_run(registry: Registry, prefer_own: bool = False, game: str | None = None) -> Run:
    """The run that last saved or imported a checkpoint. With `prefer_own`, an import only if there is no other."""
    if runs := [each.run for each in registry.runs.playable() if game in (None, each.run.game)]:
        return ([run for run in runs if prefer_own and run.status != "imported"] or runs)[-1]
    raise _no_agents(registry, game)


def default_game(registry: Registry, prefer_own: bool = False) -> str:
    """The game of the newest run. Logs a warning if the home has other games."""
    chosen = newest_run(registry, prefer_own).game
    if others := sorted({each.run.game for each in registry.runs.playable()} - {chosen}):
        example = shlex.quote(next(filter(registry.sources.knows, others), "GAME"))
        logging.getLogger("zero").warning(
            f"This home has several games, so this is for {chosen}, the game of its newest run. "
            f"To choose another, add it as in --game {example}, or name a run."
        )
    return chosen


def _no_agents(registry: Registry, game: str | None) -> UsageError:
    which, example = f"{game} " if game else "", shlex.quote(game or "connect4")
    return UsageError(f"There are no {which}agents in {registry.home} yet. Train one: zero train {example}")


def best_first(registry: Registry, checkpoints: list[Checkpoint], home: HomeRatings | None = None) -> list[Checkpoint]:
    """Sort by the interval's lower bound, since the highest of many noisy ratings is biased upward.

    Unrated checkpoints come last, newest first. All are compared at one simulation count: the default if any has it.
    """
    home = home or HomeRatings(registry)
    searching = (each for each in checkpoints if each.run.info.searches)
    known = [sims for each in searching if (sims := home.of(each.run).sims(each)) is not None]
    sims = RATED_SIMS if RATED_SIMS in known or not known else Counter(known).most_common(1)[0][0]
    lows = {each.id: low for each in checkpoints if (low := home.of(each.run).of(each, sims).low) is not None}
    return sorted(checkpoints, key=lambda each: (lows.get(each.id, -math.inf), each.id), reverse=True)


def ranked(registry: Registry, order: str, game: str, rules: Rules | None = None) -> list[Checkpoint]:
    """A game's playable checkpoints under those rules or else its newest, the `best` or the `latest` first."""
    checkpoints = [checkpoint for checkpoint in registry.runs.playable() if checkpoint.run.game == game]
    if not checkpoints:
        raise _no_agents(registry, game)
    newest = max(checkpoints, key=lambda each: (each.run.rules == rules, each.run.rules.version, each.id))
    checkpoints = [each for each in checkpoints if each.run.rules == newest.run.rules]  # other rules never meet these
    return best_first(registry, checkpoints) if order == "best" else checkpoints[::-1]


def named_checkpoint(registry: Registry, reference: str, game: str | None = None) -> Checkpoint:
    """`RUN@ITERATION`, `RUN` or a tag. A pattern for the run is matched among those of `game`."""
    name, at, iteration = reference.partition("@")
    tags = registry.runs.tags()
    if not at and (tagged := {name_key(tag): id_ for tag, id_ in tags.items()}.get(name_key(name))):
        return next(checkpoint for checkpoint in registry.runs.checkpoints() if checkpoint.id == tagged)
    if (run := find_run(registry, name, game) if is_pattern(name) else registry.runs.named(name)) is None:
        choices = [*(run.name for run in registry.runs.all()[::-1]), *tags, "best", "latest", "random", "rollout:64"]
        raise UsageError(f"Unknown agent {reference!r}. {suggest(name, choices)}")
    if not at:
        return playable_checkpoints(registry, run)[-1]
    checkpoints = registry.runs.checkpoints(run) or playable_checkpoints(registry, run)
    wanted = whole_number(iteration)
    nearest = (
        checkpoints[-1] if wanted is None else min(checkpoints, key=lambda each: abs(each.cost.iteration - wanted))
    )
    if nearest.cost.iteration != wanted:
        raise UsageError(f"{run.name} has no checkpoint at iteration {iteration!r}. The nearest is {nearest.name}.")
    return nearest


def playable_checkpoints(registry: Registry, run: Run) -> list[Checkpoint]:
    if checkpoints := registry.runs.playable(run):
        return checkpoints
    if run.status == "removed" or registry.runs.checkpoints(run):
        raise UsageError(f"The weights of {run.name} were deleted. `zero show {run.name}` has its history.")
    if run.status == "imported":  # release 0.1.0 could leave that
        raise UsageError(f"The import of {run.name} was cut short. Import its file again.")
    raise UsageError(f"{run.name} has no checkpoint yet. Go on with: zero train {run.game} --name {run.name}")


def check_plays(run: Run, game: str | None) -> None:
    if game not in (None, run.game):
        raise UsageError(f"{run.name} plays {run.game}, not {game}. `zero ls {game}` lists those that do.")


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None
