"""When a run moves on to a larger network and a deeper search.

A small network plays and learns faster, so it is the best one for a small budget. A larger one needs experience in
proportion to its weights, and each position costs it more. So a run grows when it has used as much compute as training
the larger network on `positions_per_weight` positions per weight would take. The rule counts arithmetic, and not time
or ratings, so it gives the same schedule on any machine and for any budget. A run stores that schedule when it starts.
"""

import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import astuple

from zero.games.game import Game
from zero.games.traits import PresetSize
from zero.networks.counting import count_weights
from zero.storage.manifest import GrowthStage, Size
from zero.storage.recipe import NetworkSpec
from zero.trainer.algorithms.learner import Learner
from zero.trainer.algorithms.settings import Searching

LATEST_PROGRESS = 0.7  # growth takes time to pay, so later in a budget it waits for the run to be extended


class Growing(Searching, frozen=True, kw_only=True):
    """The settings of a learner that can grow. With the defaults it does not."""

    max_blocks: Annotated[int, Meta(ge=0, le=64)] = 0
    max_channels: Annotated[int, Meta(ge=0, le=2048)] = 0
    max_sims: Annotated[int, Meta(ge=0, le=4096)] = 0
    positions_per_weight: Annotated[float, Meta(gt=0, le=1e9)] = 16


def growth_schedule(learner: Learner, sizes: Sequence[PresetSize]) -> tuple[GrowthStage, ...]:
    """The preset's `sizes` within the run's limits, each with the number of positions after which it is due."""
    if not isinstance(settings := learner.settings, Growing):
        return ()
    game, size, stages, positions, spent = learner.game, learner.size, list[GrowthStage](), 0.0, 0.0
    for each in sizes:
        allowed = map(min, each[1:4], (settings.max_blocks, settings.max_channels, settings.max_sims))
        if (larger := Size(*map(max, astuple(size), allowed))) != size:
            due = settings.positions_per_weight * _weights(game, settings, larger) * _work(game, settings, larger)
            positions += (due - spent) / _work(game, settings, size)
            stages.append(GrowthStage(min(math.ceil(positions), 2**62), larger))
            size, spent = larger, due
    return tuple(stages)


def size_after(schedule: Sequence[GrowthStage], positions: float, present: Size) -> Size:
    """The size that is due after so many positions. No part of it is smaller than in the `present` one."""
    due = [astuple(stage.size) for stage in schedule if stage.positions <= positions]
    return Size(*map(max, zip(astuple(present), *due, strict=True)))


def relative_work(learner: Learner, size: Size) -> float:
    """The arithmetic of a step at that size, over that of a step at the learner's own."""
    if size == learner.size:
        return 1
    return _work(learner.game, learner.settings, size) / _work(learner.game, learner.settings, learner.size)


def evaluations_per_position(sims: int, replay_ratio: float) -> float:
    """How often the network runs, to play a position and learn from it. A gradient counts as three runs."""
    return 1 + sims + 3 * replay_ratio


def _work(game: Game, settings: Growing, size: Size) -> float:
    return _weights(game, settings, size) * evaluations_per_position(size.sims, settings.reuse)


def _weights(game: Game, settings: Growing, size: Size) -> int:
    return count_weights(game, NetworkSpec(settings.network, size.blocks, size.channels))
