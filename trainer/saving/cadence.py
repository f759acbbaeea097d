"""When a run makes a checkpoint."""

from zero.storage.manifest import Cost

LONGEST_SECONDS_BETWEEN_CHECKPOINTS = 600


def next_checkpoint(iteration: int) -> int:
    """Dense early, where milestones come close together, and thinner later: 1 to 6, 8, 10, 13... 38, 57, 85..."""
    return max(iteration + 1, iteration * 4 // 3) if iteration < 30 else iteration * 3 // 2


def is_due(cost: Cost, newest: Cost, ends_iteration: bool, near_target: bool) -> bool:
    """Until a game has ended, the network has seen no result and is not worth a checkpoint.

    A run can stop at its target only at a checkpoint, so near it they come after each fifth more of training.
    """
    overdue = cost.seconds - newest.seconds > LONGEST_SECONDS_BETWEEN_CHECKPOINTS
    due = newest.iteration * 1.2 if near_target else next_checkpoint(newest.iteration)
    return overdue or (ends_iteration and cost.games > 0 and cost.iteration >= due)
