"""When a run first beat each well-known player, as exactly as its checkpoints and their ratings can tell."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from zero.registry.ratings import Ratings
from zero.registry.records import SCALE_FIELDS, Checkpoint, Rating, Scale
from zero.registry.standings import Standing, checkpoint_standing
from zero.runtime.durations import format_duration


class Milestone(Struct, frozen=True):
    opponent: str
    checkpoint: Standing | None  # the first checkpoint that is rated above the opponent
    text: str
    after_iteration: int | None = None  # the last before that one which is known to be weaker
    by_iteration: int | None = None  # the first that is known to be stronger
    opponent_elo: float | None = None
    opponent_mean_return: float | None = None  # in place of `opponent_elo`, in a single-player game


def milestones(checkpoints: Sequence[Checkpoint], ratings: Ratings, sims: int) -> list[Milestone]:
    """A run's milestones. Of the rungs, only the highest that each checkpoint has passed is listed, and the next.

    An anchor changes only the numbers that are shown, since its own error says nothing about who beat whom.
    """
    plain = ratings.relative_to(None)
    rows = {each.name: checkpoint_standing(ratings, each, sims) for each in checkpoints}
    curve = [row for each in checkpoints if (row := checkpoint_standing(plain, each, sims)).strength() > -math.inf]
    if not curve:
        return []
    opponents = {name: each for name, each in plain.references().items() if bar_of(each) is not None}
    found = [_milestone(curve, name, each) for name, each in opponents.items()]
    rungs = list(ratings.ladder.named_rungs)[1:] if ratings.ladder else []
    opponents |= {name: plain.named(name) for name in rungs}
    climbed = [_milestone(curve, name, opponents[name]) for name in rungs]
    found += {each.checkpoint.agent: each for each in climbed if each.checkpoint}.values()
    found += [each for each in climbed if not each.checkpoint][:1]
    shown = ratings.references() | {name: ratings.named(name) for name in rungs}
    return [
        _as_shown(each, shown[each.opponent], ratings.scale, each.checkpoint and rows[each.checkpoint.agent])
        for each in sorted(found, key=lambda each: (bar_of(opponents[each.opponent]) or 0, each.opponent))
    ]


def _as_shown(milestone: Milestone, opponent: Rating, scale: Scale, row: Standing | None) -> Milestone:
    bar = opponent.strength if (own := bar_of(opponent)) is None else own
    return replace(milestone, checkpoint=row, **{f"opponent_{SCALE_FIELDS[scale]}": bar})


def bar_of(rating: Rating) -> float | None:
    """The rating to exceed in order to be above a player. None for a player that has only ever won."""
    return rating.high if rating.value is None else rating.value


def first_at(curve: Sequence[Standing], bar: float) -> Standing | None:
    return next((row for row in curve if row.rating.low is not None and row.strength() >= bar), None)


def spent_on(row: Standing) -> str:
    """A checkpoint's cost in words, as in `3 min 10 s (0.11 core-hours)`."""
    hours = (
        f"{hours:.2g} {'core' if kind == 'cpu' else kind}-hours" for kind, hours in (row.hours_by_device or {}).items()
    )
    return f"{_time(row)} ({' + '.join(hours)})"


def _milestone(curve: Sequence[Standing], opponent: str, rating: Rating) -> Milestone:
    if (first := first_at(curve, bar_of(rating) or 0.0)) is None:
        return Milestone(opponent, None, f"has not beaten {opponent} yet")
    place = curve.index(first)
    weaker = next((row for row in curve[:place][::-1] if _lead_sign(row, rating) < 0), None)
    stronger = next((row for row in curve[place:] if _lead_sign(row, rating) > 0), None)
    if stronger is None:
        text = f"has probably beaten {opponent} since iteration {first.iteration}, after {spent_on(first)}"
    elif stronger.iteration == 1 + ((weaker and weaker.iteration) or 0):
        text = f"first beat {opponent} at iteration {stronger.iteration}, after {spent_on(stronger)}"
    elif weaker is None:
        text = f"first beat {opponent} by iteration {stronger.iteration}, within {spent_on(stronger)}"
    else:
        when = f"between iteration {weaker.iteration} and {stronger.iteration}"
        text = f"first beat {opponent} {when}, after {_time(weaker)} to {spent_on(stronger)}"
    after, by = (row.iteration if row else None for row in (weaker, stronger))
    return Milestone(opponent, first, text, after, by)


def _lead_sign(row: Standing, opponent: Rating) -> int:
    """1 if the checkpoint is known to be stronger than the opponent, -1 if weaker, and else 0.

    Without a ladder, two ratings share most of their error, so their intervals say nothing about their order.
    """
    if not row.ladder:
        return 1 if first_at([row], bar_of(opponent) or 0.0) else -(row.rating.high is not None)
    lead = row.rating.minus(opponent)
    return (lead.low is not None and lead.low > 0) - (lead.high is not None and lead.high < 0)


def _time(row: Standing) -> str:
    return format_duration(row.train_seconds or 0, gap=" ")
