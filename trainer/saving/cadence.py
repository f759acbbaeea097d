"""When a run makes a checkpoint."""

from collections.abc import Iterator

from zero.storage.manifest import Cost

LONGEST_SECONDS_BETWEEN_CHECKPOINTS = 600


def next_checkpoint(iteration: int) -> int:
    """Dense early and thinner later: 1, 2, 4, 8, 12, 18, 27..."""
    return max(1, 2 * iteration) if iteration < 8 else iteration * 3 // 2


def checkpoints_up_to(last: int) -> Iterator[int]:
    iteration = 0
    while (iteration := next_checkpoint(iteration)) <= last:
        yield iteration


def is_due(cost: Cost, newest: Cost, ends_iteration: bool) -> bool:
    """Until a game has ended, the network has seen no result and is not worth a checkpoint."""
    overdue = cost.seconds - newest.seconds > LONGEST_SECONDS_BETWEEN_CHECKPOINTS
    return overdue or (ends_iteration and cost.games > 0 and cost.iteration >= next_checkpoint(newest.iteration))
