"""The stored ratings, as views show them: on a ladder's scale, on the home's own, or relative to one player."""

import copy
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from zero.errors import ZeroError
from zero.registry import Registry
from zero.registry.identities import CHECKPOINT_VERSION, PlayerIdentity
from zero.registry.records import RATED_SIMS, Checkpoint, PlayerKey, Rating, Run, by_key, scale_of
from zero.storage.ladder import Ladder, Landmark
from zero.storage.manifest import Rules

_LANDMARK_RANGE = 0.4  # how far from a half the expected score against a landmark can be, for it to be mentioned
_TOO_VAGUE = 150  # Elo; a rating with a wider margin is not compared with a landmark, and does not replace one's own


class Anchor(NamedTuple):
    """The player that `--anchor` names."""

    name: str
    rating: Rating
    leads: Mapping[PlayerKey, Rating]  # fitted leads on the anchor; other players' errors count as independent


class Ratings:
    """The ratings of one rating list, read once. `ladder` is for a list that does not exist yet."""

    def __init__(self, registry: Registry, list_id: int, ladder: Ladder | None = None) -> None:
        rated = _stored_ratings(registry, list_id)
        ladder = registry.results.ladders().get(list_id, ladder)
        if ladder and ladder.format == 1 and (shipped := registry.ladders.shipped(ladder.game)):
            ladder = ladder.with_curves_of(shipped.ladder) if shipped.ladder.name == ladder.name else ladder
        self.list_id, self.ladder, self.stake = list_id, ladder, registry.results.stake(list_id)
        self._stored, self.gains = by_key(_as_they_are_now(registry, rated), ladder), registry.results.gains(list_id)

        self.title = ladder.title if ladder else None
        self._anchor: Anchor | None = None
        key = registry.results.rating_lists().get(list_id)
        self.scale = scale_of(key.seats if key else 2)
        self._landmarks, rungs = (ladder.landmarks, ladder.named_rungs) if ladder else ((), {})
        fixed = {name: rung.elo for name, rung in rungs.items()} | ({"random": 0} if self.scale == "elo" else {})
        self._given: dict[int | str, Rating] = {name: Rating(elo, elo, elo) for name, elo in fixed.items()}
        for each in self._landmarks:
            if self._stored.get((name := each.agent or each.name, None), Rating()).margin > _TOO_VAGUE:
                self._given.setdefault(name, Rating.recorded(each))
        self.exploitabilities = registry.runs.exploitabilities()
        self.tags: dict[int, tuple[str, ...]] = {}  # by checkpoint id
        for tag, tagged in registry.runs.tags().items():
            self.tags[tagged] = (*self.tags.get(tagged, ()), tag)
        self._budgets: dict[int | str, list[int]] = {}
        for id_, sims in sorted(self._stored, key=lambda k: (k[1] == RATED_SIMS, k[1] != 0, self._stored[k].games)):
            if isinstance(sims, int):
                self._budgets.setdefault(id_, []).insert(0, sims)

    @property
    def anchor(self) -> str | None:
        return self._anchor.name if self._anchor else None

    def relative_to(self, anchor: Anchor | None) -> "Ratings":
        other = copy.copy(self)
        other._anchor = anchor
        return other

    def is_given(self, name: str) -> bool:
        """Whether the player's rating is given: it is fixed, or it is a landmark's and local games are too few."""
        return name in self._given

    def of(self, checkpoint: Checkpoint, sims: int | None) -> Rating:
        return self._shown((checkpoint.id, sims and checkpoint.run.sims(sims)))

    def timed(self, checkpoint: Checkpoint, budget: str) -> Rating:
        return self._shown((checkpoint.id, budget))

    def even_with(self, name: str) -> Rating | None:
        """The rating that scores a half against that player, if it is a landmark whose curve is known."""
        curves = (each for each in self._landmarks if each.slope and name == (each.agent or each.name))
        rating = next(map(Rating.recorded, curves), None)
        return rating.minus(self._anchor.rating) if rating and self._anchor else rating

    def named(self, name: str) -> Rating:
        """The rating of an anchor, a rung, an engine or a bot. A landmark has one without playing here."""
        return self._shown((name, None))

    def played(self) -> list[str]:
        """The names of the anchors, rungs, engines and bots that have played here."""
        return [name for name, _ in self._stored if isinstance(name, str)]

    def references(self) -> dict[str, Rating]:
        """The reference lines of a rating curve: landmarks, and named players that have played. No rungs."""
        names = {name: name for name in ["random"] * bool(self.ladder) + self.played() if not name.startswith("rung:")}
        names |= {each.agent or each.name: each.name for each in self._landmarks}
        return {shown: self.even_with(name) or self.named(name) for name, shown in names.items()}

    def budgets(self, checkpoint: Checkpoint) -> list[int]:
        """The simulations that a checkpoint has played with: the default first, then the most played, and 0 last."""
        return self._budgets.get(checkpoint.id, [])

    def sims(self, checkpoint: Checkpoint) -> int | None:
        """The simulation count at which a checkpoint's rating is shown by default."""
        return next(iter(self.budgets(checkpoint)), None)

    def context(self, key: PlayerKey | None = None) -> dict[str, Any]:
        """The fields of a Standing that say what a player's rating means."""
        fields: dict[str, Any] = {"ladder": self.title, "anchor": self.anchor, "stake": self.stake}
        if self.ladder and self.ladder.self_built:
            fields["ladder_margin"] = round(self.ladder.margin_between(0, math.inf))
        if self.ladder and key and key[0] not in self._given and (rating := self._stored.get(key)):
            # A self-built ladder ends at its strongest agent, whose own rating is as often above that rung as below.
            least = rating.low if rating.value is None or self.ladder.self_built else rating.value
            fields["above_ladder"] = least is not None and least > self.ladder.rungs[-1].elo
            fields |= _compared(rating, (each for each in self._landmarks if each.agent != key[0]))
        return fields

    def _shown(self, key: PlayerKey) -> Rating:
        rating, anchor = self._stored.get(key, Rating()), self._anchor
        if given := self._given.get(key[0]):
            rating = replace(given, games=rating.games)
        if anchor is None:
            return rating
        if key[0] == anchor.name:
            return Rating(0, 0, 0, rating.games, self.scale)
        fitted = None if given else anchor.leads.get(key)
        lead = fitted if fitted and fitted.strength > -math.inf else rating.minus(anchor.rating)
        if self.ladder and self.ladder.self_built:  # its gaps are rough, and a lead may span several
            return lead.widened(self.ladder.margin_between(rating.strength, anchor.rating.strength))
        return lead


class HomeRatings:
    """The ratings of every list, each read on first use. `given` replaces the ratings of some lists."""

    def __init__(self, registry: Registry, given: Mapping[Rules, Ratings] | None = None) -> None:
        self._registry, self._by_rules = registry, dict(given or {})

    def of(self, run: Run) -> Ratings:
        if (rules := run.rules) not in self._by_rules:
            list_id = self._registry.results.list_of(rules)
            ladder = None if list_id else self._registry.ladders.for_rules(rules)
            self._by_rules[rules] = Ratings(self._registry, list_id, ladder)
        return self._by_rules[rules]


def scale_text(ladder: str | None, anchor: str | None = None) -> str:
    """Completes "Elo ...". `ladder` is a title."""
    if anchor:
        return f"relative to {anchor}" + f", on the ladder {ladder}" * bool(ladder)
    return f"on the ladder {ladder}" if ladder else "on this home's own scale"


def self_built_text(ladder: str | None, margin: int) -> str:
    """What is known of a scale, given its `ladder_margin`."""
    return f"{ladder} built itself: near ratings compare well, but its whole height is known to ±{margin}."


def rules_text(version: int | None, digest: str | None) -> str:
    return f"{version} ({digest})" if digest else str(version)


def _stored_ratings(registry: Registry, list_id: int) -> list[tuple[PlayerIdentity, Rating]]:
    """The list's ratings, refitted first if `random` has none, which marks a list that a migration left unfitted."""
    rated = registry.results.ratings(list_id)
    if not any(each.scale == "elo" and each.value is None for who, each in rated if who.name == "random"):
        return rated
    from zero.arena.rating.rating_list import fit_migrated

    fit_migrated(registry, list_id)
    return registry.results.ratings(list_id)


def _compared(rating: Rating, landmarks: Iterable[Landmark]) -> dict[str, Any]:
    """The `landmark` fields, for the landmark against which the expected score is nearest to a half."""
    if rating.value is None or rating.margin > _TOO_VAGUE:
        return {}
    scores = {each.name: score for each in landmarks if (score := each.expected_score(rating.value)) is not None}
    name = min(scores, key=lambda name: abs(scores[name] - 0.5), default=None)
    if name is None or abs(scores[name] - 0.5) > _LANDMARK_RANGE:
        return {}
    return {"landmark": f"expected to score {scores[name]:.0%} against {name}", "landmark_score": scores[name]}


def _as_they_are_now(
    registry: Registry, rated: list[tuple[PlayerIdentity, Rating]]
) -> list[tuple[PlayerIdentity, Rating]]:
    """Each version of a run's own class is a separate player. Sort those of the current version last."""
    edited = {each.checkpoint_id for each, _ in rated if each.checkpoint_id and each.version != CHECKPOINT_VERSION}
    now: dict[int | None, int] = {}
    for checkpoint in registry.runs.checkpoints() if edited else ():
        if checkpoint.id in edited:
            with suppress(ZeroError):
                now[checkpoint.id] = registry.sources.own_code(checkpoint.run.info).version
    return sorted(rated, key=lambda each: each[0].version == now.get(each[0].checkpoint_id))
