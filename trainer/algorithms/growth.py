"""When a run moves on to a larger network and a deeper search.

A small network plays and learns faster, so it is the best one for a small budget. A larger one needs experience in
proportion to its weights, and each position costs it more. So a run moves on once the work that it has done would have
bought the next size that experience. The rule counts arithmetic, and not time or ratings, so it gives the same answer
on any machine, after any kill, and whatever the budget.
"""

from typing import Annotated

from msgspec import Meta

from zero.games.game import Game
from zero.networks.counting import count_weights
from zero.storage.manifest import NetworkSpec, Size
from zero.trainer.algorithms import presets
from zero.trainer.algorithms.learner import Learner
from zero.trainer.algorithms.settings import Searching

LATEST_PROGRESS = 0.7  # growth takes time to pay, so later in a budget it waits for the run to be extended


class Growing(Searching, frozen=True, kw_only=True):
    """The settings of a learner that can grow. With the defaults it does not."""

    max_blocks: Annotated[int, Meta(ge=0, le=64)] = 0
    max_channels: Annotated[int, Meta(ge=0, le=2048)] = 0
    max_sims: Annotated[int, Meta(ge=0, le=4096)] = 0
    positions_per_weight: Annotated[float, Meta(gt=0, le=1e9)] = 16


def size_after(game: Game, settings: Growing, positions: float) -> Size:
    """The last of the preset's sizes that so many positions have paid for, within the run's limits."""
    size, spent = Size(settings.blocks, settings.channels, settings.sims), 0.0
    for each in presets.alphazero_sizes(game):
        larger = Size(
            max(size.blocks, min(each.blocks, settings.max_blocks)),
            max(size.channels, min(each.channels, settings.max_channels)),
            max(size.sims, min(each.sims, settings.max_sims)),
        )
        if larger == size:
            continue
        due = settings.positions_per_weight * _weights(game, settings, larger) * _work(game, settings, larger)
        positions -= (due - spent) / _work(game, settings, size)
        if positions < 0:
            break
        size, spent = larger, due
    return size


def relative_work(learner: Learner, size: Size) -> float:
    """The arithmetic of a step at that size, where the learner's own has 1."""
    if size == learner.size:
        return 1
    return _work(learner.game, learner.settings, size) / _work(learner.game, learner.settings, learner.size)


def evaluations_per_position(sims: int, reuse: float) -> float:
    """Of the network, to play a position and learn from it. A gradient costs as much as three."""
    return 1 + sims + 3 * reuse


def _work(game: Game, settings: Growing, size: Size) -> float:
    return _weights(game, settings, size) * evaluations_per_position(size.sims, settings.reuse)


def _weights(game: Game, settings: Growing, size: Size) -> int:
    return count_weights(game, NetworkSpec(settings.network, size.blocks, size.channels))
