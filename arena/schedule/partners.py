"""Players that nobody asked to rate, but whose games link those in a pool to the anchors.

A calibrated ladder needs none. A self-built one needs them for a player that is far above it and cannot be a rung.
"""

from collections.abc import Sequence
from dataclasses import replace

from zero.arena.arena import Arena
from zero.players.rules import rules_of
from zero.players.spec import CheckpointSpec, PlayerSpec
from zero.registry.records import RATED_SIMS

_UNTRAINED = (100, 90, 80, 70, 60, 50, 35, 20)  # percent


def enter_partners(arena: Arena, specs: Sequence[PlayerSpec], default_sims: int = RATED_SIMS) -> list[int]:
    """Enter the other checkpoints of the runs in `specs` at the same search, and any that is already rated at a search
    that is in use. A tracked run's code runs only if that run was named.

    An imported agent has no earlier checkpoints here and may be far above the anchors, so it gets stepping stones: its
    own weights, moved toward untrained ones.
    """
    if arena.game.seats == 1 or arena.has_calibrated_ladder:
        return []
    rules, rating_list = rules_of(arena.game), arena.rating_list
    trained = [spec.untimed for spec in specs if isinstance(spec.untimed, CheckpointSpec)]
    runs = {(spec.checkpoint.run.id, spec.sims) for spec in trained}
    rated = {rating_list.players[id_] for id_, rating in rating_list.ratings.items() if rating.value is not None}
    searches = {default_sims, RATED_SIMS, *(spec.sims for spec in trained if spec.checkpoint.run.info.searches)}
    imported = (spec for spec in trained if spec.checkpoint.run.status == "imported" and spec.checkpoint.has_weights)
    stones = [replace(spec, untrained=percent) for spec in imported if not spec.is_external for percent in _UNTRAINED]
    playable = [each for each in arena.registry.runs.playable() if each.run.rules == rules]
    others = (CheckpointSpec(each, sims) for sims in sorted(searches) for each in playable)
    chosen = [
        spec
        for spec in others
        if (spec.identity in rated and not spec.is_external) or (spec.checkpoint.run.id, spec.sims) in runs
    ]
    return arena.pool.enter([*stones, *chosen])
