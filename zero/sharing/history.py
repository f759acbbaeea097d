"""Whether one copy of a run continues another, as far as their records prove it.

Each process that trains a run adds a segment to its cost, with an id of its own. So a checkpoint's cost says which
processes led to it, and how far into the work of each.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from zero.storage.manifest import Cost, Segment

Weights = tuple[int, int, str]  # which member of the team, the iteration, and the SHA-256


@dataclass(frozen=True)
class RunHistory:
    """The recorded progress of a run, or of all the runs of a team."""

    checkpoints: dict[Weights, Cost]
    state: Cost | None = None  # of the newest resume state, as one run's share
    earlier: tuple[Cost, ...] = ()  # the costs of earlier checkpoints, from an export's rating history

    @property
    def head(self) -> Cost | None:
        """The cost at the point from which training would resume."""
        return self.state or max(self.checkpoints.values(), key=lambda cost: cost.iteration, default=None)

    def without(self, weights: Iterable[Weights]) -> "RunHistory":
        """This history without those checkpoints. The head always stays."""
        gone = {each for each in weights if each in self.checkpoints and self.checkpoints[each] is not self.head}
        return replace(self, checkpoints={key: cost for key, cost in self.checkpoints.items() if key not in gone})

    def contains(self, other: "RunHistory") -> bool:
        """Whether every checkpoint and state of `other` is in this history, or is an ancestor of one that is."""
        mine = {key[:2]: key for key in self.checkpoints}
        if any(mine.get(key[:2], key) != key for key in other.checkpoints):
            return False
        # Training repeats bit for bit, so two processes can arrive at the very same weights.
        shared = [cost for key, cost in other.checkpoints.items() if key in self.checkpoints]
        reached = [*self.checkpoints.values(), *self.earlier, *shared, *filter(None, [self.state])]
        is_shared = {(cost.iteration, cost.positions) for cost in shared}
        has_state = other.state is None or (other.state.iteration, other.state.positions) in is_shared
        wanted = [*other.checkpoints.values(), *filter(None, [None if has_state else other.state])]
        proofs = [*shared, *(cost for cost in self.earlier if cost in other.checkpoints.values())]
        return all(any(leads_to(each, later, proofs) for later in reached) for each in wanted)


def leads_to(earlier: Cost, later: Cost, shared: Iterable[Cost] = ()) -> bool:
    """Whether `earlier` is an ancestor of `later`. The `shared` costs are known to be in both histories."""
    if not earlier.segments:
        return earlier.iteration <= later.iteration
    *before, last = earlier.segments
    if len(later.segments) <= len(before) or list(later.segments[: len(before)]) != before:
        return False
    there = later.segments[len(before)]
    return last.seconds <= there.seconds and _is_same_process(last, there, before, shared)


def _is_same_process(one: Segment, other: Segment, before: list[Segment], shared: Iterable[Cost]) -> bool:
    """Releases up to 0.2.0 gave no id. A run has only one first process, and a later one shows in a shared record."""
    if one.id or other.id:
        return one.id == other.id
    return not before or one == other or any(list(each.segments[:-1]) == before for each in shared)
