"""Looking up runs and checkpoints by name, by tag and by rank. `zero.players.parse` reads what users type."""

import math

from zero.errors import UsageError, suggest
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, Checkpoint, Run


def with_weights(checkpoint: Checkpoint) -> Checkpoint:
    if not checkpoint.has_weights:
        raise UsageError(f"The weights of {checkpoint.name} were deleted. `zero ls --all` shows which remain.")
    return checkpoint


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
    newest first. All are compared at one search: the default one if any has it."""
    home = HomeRatings(registry)
    searching = (each for each in checkpoints if each.run.origin.searches)
    known = [sims for each in searching if (sims := home.of(each.run).sims(each)) is not None]
    sims = RATED_SIMS if RATED_SIMS in known or not known else max(known, key=known.count)
    lows = {each.id: low for each in checkpoints if (low := home.of(each.run).of(each, sims).low) is not None}
    return sorted(checkpoints, key=lambda each: (lows.get(each.id, -math.inf), each.id), reverse=True)


def ranked(registry: Registry, order: str, game: str) -> list[Checkpoint]:
    """A game's playable checkpoints, the `best` or the `latest` first."""
    checkpoints = [checkpoint for checkpoint in registry.runs.playable() if checkpoint.run.game == game]
    if not checkpoints:
        raise UsageError(f"There are no {game} agents in {registry.home} yet. Train one: zero train {game}")
    version = max(each.run.origin.rules_version for each in checkpoints)  # changed rules never meet old ones
    checkpoints = [each for each in checkpoints if each.run.origin.rules_version == version]
    return best_first(registry, checkpoints) if order == "best" else checkpoints[::-1]


def named_checkpoint(registry: Registry, reference: str) -> Checkpoint:
    """`RUN@ITERATION`, `RUN` or a tag."""
    name, at, iteration = reference.partition("@")
    tags = registry.runs.tags()
    if not at and (tagged := {name_key(tag): id_ for tag, id_ in tags.items()}.get(name_key(name))):
        return next(checkpoint for checkpoint in registry.runs.checkpoints() if checkpoint.id == tagged)
    if (run := registry.runs.named(name)) is None:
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
    raise UsageError(f"{run.name} has no checkpoint yet. Go on with: zero train {run.game} --name {run.name}")


def check_plays(run: Run, game: str | None) -> None:
    if game not in (None, run.game):
        raise UsageError(f"{run.name} plays {run.game}, not {game}. `zero ls {game}` lists those that do.")


def is_in_use(registry: Registry, name: str) -> bool:
    """Whether a run that was not removed, or a tag, has that name."""
    run = registry.runs.named(name)
    return bool(run and run.status != "removed") or name_key(name) in map(name_key, registry.runs.tags())


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None
