"""The players that a ladder's rungs are chosen from: checkpoints with several searches, and with some random moves."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from zero.errors import UsageError
from zero.players.budgets import split_budget
from zero.players.parse import expand_patterns, parse_player
from zero.players.spec import CheckpointSpec, TimedSpec, as_it_is_now
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.identities import PlayerIdentity
from zero.registry.records import RATED_SIMS
from zero.registry.selectors import playable_checkpoints, with_weights
from zero.storage.ladder import Rung

_CHECKPOINTS_A_RUN = 14
_SIMS = (4, 12, RATED_SIMS)  # for a run's middle and last checkpoints
TOP_SIMS = 2 * RATED_SIMS  # so that the ladder reaches beyond the ratings of the runs that it is built from
_EPSILON_STEP = 20  # percent


def named_candidates(registry: Registry, texts: Sequence[str], game: str, can_search: bool) -> list[CheckpointSpec]:
    """A run's name stands for checkpoints from all along it. `AGENT,sims=N` also adds that exact player."""
    found: list[CheckpointSpec] = []
    for text in expand_patterns(registry, texts, game_name(registry, game)):
        if isinstance(spec := parse_player(registry, text, game), TimedSpec):
            raise UsageError(f"A rung must play alike on every machine, and {spec.name} would not. Give it sims.")
        if not isinstance(spec, CheckpointSpec):
            raise UsageError(f"Rungs are trained agents, and {spec.name} is none. Give it with --landmark.")
        if spec.is_external:
            raise UsageError(f"A rung is a network of zero's, and {spec.name} is none. Give it with --landmark.")
        if as_it_is_now(registry, spec).identity != spec.identity:
            raise UsageError(
                f"The network of {spec.name} has been edited since it was trained, so it cannot be a rung."
            )
        reference, budget = split_budget(text)
        run = registry.runs.named(reference)
        every = playable_checkpoints(registry, run) if run else [with_weights(spec.checkpoint)]
        spread = [every[n] for n in np.unique(np.linspace(0, len(every) - 1, _CHECKPOINTS_A_RUN).round().astype(int))]
        found += [CheckpointSpec(each, 0) for each in spread]
        if can_search:
            found += [CheckpointSpec(each, sims) for each in (spread[len(spread) // 2], spread[-1]) for sims in _SIMS]
        found += [spec] * (budget is not None)
    return list({spec.identity: spec for spec in found}.values())


def variants_among(identities: Iterable[PlayerIdentity], specs: Sequence[CheckpointSpec]) -> Iterator[CheckpointSpec]:
    """The stored players that have the weights of one of `specs`, such as those that a killed build had added."""
    checkpoints = {spec.checkpoint.id: spec.checkpoint for spec in specs}
    for identity in identities:
        if identity.checkpoint_id in checkpoints and (sims := identity.sims) is not None and sims <= TOP_SIMS:
            spec = CheckpointSpec(checkpoints[identity.checkpoint_id], sims, epsilon=identity.epsilon)
            if spec.identity == identity:
                yield spec


def rung_of(spec: CheckpointSpec, elo: float, margin: float) -> Rung:
    checkpoint = spec.checkpoint
    copy_of = (checkpoint.name, checkpoint.run.info.algorithm, checkpoint.sha256)
    return Rung(round(elo), round(margin), *copy_of, spec.sims, spec.epsilon)


def filler(
    upper: CheckpointSpec, below: Collection[CheckpointSpec], tried: Collection[CheckpointSpec]
) -> CheckpointSpec | None:
    """A new candidate for a gap, by bisection between `upper` and the players of the same weights `below` the gap."""
    same, spec = [each for each in below if each.checkpoint.id == upper.checkpoint.id], upper
    while spec in tried:
        if (weaker := _halfway_down(spec, same)) == spec:
            return None
        spec = weaker
    return spec


def _halfway_down(spec: CheckpointSpec, below: Collection[CheckpointSpec]) -> CheckpointSpec:
    """The next weaker variant: first less search, then random moves, which reach down to random play."""
    fewer = max([1, *(each.sims for each in below if each.sims < spec.sims and not each.epsilon)])
    if not spec.epsilon and fewer < (sims := round((fewer * spec.sims) ** 0.5)) < spec.sims:
        return replace(spec, sims=sims)
    more = min([100, *(each.epsilon for each in below if each.sims == spec.sims and each.epsilon > spec.epsilon)])
    return replace(spec, epsilon=min((spec.epsilon + more) // 2, spec.epsilon + _EPSILON_STEP))
