"""What the last doubling of a run's training gained, and whether more is likely to pay."""

import math
from collections.abc import Iterable, Mapping

from msgspec import Struct

from zero.registry.records import Rating

_RATIOS = (1.5, 3)  # of two checkpoints' iterations, for the step between them to count as a doubling
_WORTHWHILE_FALL = 0.1  # of an exploitability


class Gain(Struct, frozen=True):
    """A checkpoint's lead on the one of its run that had about half as much training."""

    since: int  # that checkpoint's iteration
    lead: Rating  # from the games between the two; in a single-player game, the difference of their mean returns
    improving: bool | None  # None where the games cannot tell
    score: float | None = None  # in those games

    def text(self, iteration: int) -> str:
        """A sentence that follows the run's name."""
        lead, unit = self.lead, " Elo" if self.lead.scale == "elo" else " in mean return"
        if lead.value is not None:
            change = f"{'gained' if lead.value >= 0 else 'lost'} {lead.number(abs(lead.value))}"
            change += f" ±{lead.number(lead.margin)}{unit}" if 0 < lead.margin < math.inf else unit
        elif (bound := lead.high if lead.low is None else lead.low) is not None:
            change = f"{'lost' if lead.low is None else 'gained'} over {lead.number(abs(bound))}{unit}"
        else:
            change = f"{'won' if self.improving else 'lost'} every game"
        games = "" if self.score is None else f", scoring {self.score:.0%} in {lead.games:,} games"
        outlook = {
            True: "More training is likely to pay.",
            False: "More of the same training is unlikely to pay.",
            None: "That cannot tell whether more would pay.",
        }
        return f"{change} from iteration {self.since} to {iteration}{games}. {outlook[self.improving]}"


class Fall(Struct, frozen=True):
    """A doubling that lowered the exploitability. Games between two such checkpoints can be even all the same."""

    since: int
    before: float
    after: float

    @property
    def improving(self) -> bool:
        return True

    def text(self, iteration: int) -> str:
        fall = f"cut its exploitability from {self.before:.3g} at iteration {self.since} to {self.after:.3g}"
        return f"{fall} at {iteration}. More training is likely to pay."


def fall_in(exploitabilities: Mapping[int, float], iteration: int) -> Fall | None:
    """`exploitabilities` are a run's, by iteration."""
    for since in nearest_to_half(iteration, exploitabilities)[:1] if iteration in exploitabilities else ():
        if (after := exploitabilities[iteration]) < (1 - _WORTHWHILE_FALL) * exploitabilities[since]:
            return Fall(since, exploitabilities[since], after)
    return None


def nearest_to_half(iteration: int, earlier: Iterable[int]) -> list[int]:
    """Those of the `earlier` iterations that are about half of `iteration`, the nearest first."""
    fitting = (each for each in earlier if 0 < _RATIOS[0] * each <= iteration <= _RATIOS[1] * each)
    return sorted(fitting, key=lambda each: abs(math.log(iteration / (2 * each))))
