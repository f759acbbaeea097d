"""When a run makes a checkpoint."""

from collections.abc import Iterator

LONGEST_SECONDS_BETWEEN_CHECKPOINTS = 600


def next_checkpoint(iteration: int) -> int:
    """Dense early and thinner later: 1, 2, 4, 8, 12, 18, 27..."""
    return max(1, 2 * iteration) if iteration < 8 else iteration * 3 // 2


def checkpoints_up_to(last: int) -> Iterator[int]:
    iteration = 0
    while (iteration := next_checkpoint(iteration)) <= last:
        yield iteration
