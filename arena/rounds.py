"""Rounds of games toward a goal. `zero arena` and the ratings during training both come from here."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from zero.agents.players import batch_size
from zero.arena.hunches import planner_for
from zero.arena.league import League, Pairing
from zero.arena.ratings import Evidence, groups
from zero.registry.records import RATED_SIMS, Agent, Rating

_PATIENCE = 20  # blocks spent on linking players who have only a bound, or no rating, before giving up on them
_FADED = (100, 90, 80, 70, 60, 50, 35, 20)  # percent


@dataclass(frozen=True)
class Goal:
    """When a player has played enough. With neither field, never."""

    games: int | None = None  # it has this many stored games and a rating
    precision: float | None = None  # its interval reaches at most this far each way

    def wants(self, rating: Rating, patient: bool) -> bool:
        if rating.games < (self.games or 1) or self == Goal():
            return True
        if rating.elo is None or rating.high is None:
            return patient
        return self.precision is not None and rating.high - rating.elo > self.precision


def play_rounds(
    league: League,
    focus: Sequence[int],
    sims: int,
    goal: Goal,
    most_games: int | None = None,
    stop: Callable[[], bool] = lambda: False,
    enough: Callable[[], bool] = lambda: False,
    on_round: Callable[[int], None] = lambda games: None,
) -> int:
    """Play until the players in `focus` meet the goal, or `most_games` are spent. Returns the games played.

    `enough` ends play after the round in hand; `stop` ends it at once. `on_round` hears each round's games.
    """
    # A block is the games of one pairing: a full batch, unless that would leave some players without any.
    block = min(batch_size(league.devices), 64)
    if most_games is not None:
        block = min(block, most_games // (2 * len({*league.anchors, *focus})))
    size = league.sample_games
    next_round: Callable[[int], list[tuple[Pairing, tuple[int, ...]]]]
    if league.game.seats == 1:
        league.refit()
        next_round = partial(_lone_round, league, [*dict.fromkeys([*focus, *league.anchors])], goal, max(2, block))
    else:
        others = _sparring_partners(league, focus, sims)
        next_round = _Scheduler(league, focus, others, goal, max(1, block // size)).next_round
    played = 0
    try:
        while not (stop() or enough()):
            # Small rounds adapt best. Large ones fill an accelerator, and spare a large pool its refits.
            room = max(2 * batch_size(league.devices), len(focus) // 8 * block, played // 8, 2 * size)
            if most_games is not None:
                room = min(room, most_games - played)
            if not (pairs := next_round(room // size)):
                break
            games = size * len(league.play(pairs, stop))
            played += games
            league.refit()
            on_round(games)
    except BaseException:
        league.refit()  # the games that did finish count
        raise
    return played


def _lone_round(
    league: League, focus: Sequence[int], goal: Goal, block: int, room: int
) -> list[tuple[Pairing, tuple[int, ...]]]:
    """In a game for one player there is nobody to choose: those with the fewest games play next."""
    wanting = [id_ for id_ in focus if goal.wants(league.ratings[id_], patient=True)]
    wanting.sort(key=lambda id_: league.ratings[id_].games)
    return [((id_,), ()) for id_ in [id_ for id_ in wanting for _ in range(block)][:room]]


class _Scheduler:
    def __init__(self, league: League, focus: Sequence[int], others: Sequence[int], goal: Goal, block: int) -> None:
        self._league, self._focus, self._goal, self._block = league, focus, goal, block  # in samples
        self._field = {*league.anchors, *focus, *others}
        self._field |= {*league.enter_without_search(sorted(self._field), only_played=True)}
        self._spent: set[Pairing] = set()  # no opening is left
        self._patience = _PATIENCE + len(focus)
        self._has_widened = False

    def next_round(self, room: int) -> list[tuple[Pairing, tuple[int, ...]]]:
        """Up to `room` openings with their pairings; none when there is nothing more to do."""
        league, goal = self._league, self._goal
        unlinked = any(league.ratings[id_].games and league.ratings[id_].elo is None for id_ in self._focus)
        if unlinked and not (self._patience > 0 and (self._allowed() & self._bridges()).any()):
            self._widen()
        wanting = [id_ for id_ in self._focus if goal.wants(league.ratings[id_], self._patience > 0)]
        if not wanting:
            return []
        linking = self._patience > 0 and any(league.ratings[id_].elo is None for id_ in wanting)
        # A precision is measured from the anchor; otherwise people also compare the players with each other.
        planner = planner_for(league, *((wanting, 0) if goal.precision or linking else (self._focus, 4)))
        ids, allowed = np.array(list(league.index)), self._allowed()
        games = np.array([league.ratings[id_].games for id_ in league.index])

        chosen: dict[Pairing, list[tuple[int, ...]]] = {}
        asked = Counter[Pairing]()
        while (size := min(self._block, room - sum(map(len, chosen.values())))) > 0:
            # Left alone, the planner would spend everything on the weakest link, so those short of games go first.
            short = np.isin(ids, wanting) & (games < (goal.games or 1))
            options = allowed & (short[:, None] | short[None])
            if not options.any():
                if goal.games and (chosen or not linking):  # the games just chosen may be link enough
                    break
                self._patience -= linking
                options = allowed & self._bridges() if linking else allowed
            if (picked := planner.pick(options, 2 * size)) is None:
                break
            pairing = (int(ids[picked[0]]), int(ids[picked[1]]))
            if lost := [id_ for id_ in pairing if id_ not in self._focus and not league.can_play(id_)]:
                self._field -= {*lost}
                return self.next_round(room)
            asked[pairing] += size
            games[list(picked)] += league.sample_games * size
            if openings := league.new_openings(pairing, asked[pairing]):
                chosen[pairing] = openings
            if len(openings) < asked[pairing]:
                allowed[picked] = False
                self._spent.add(pairing)
        return [(pairing, opening) for pairing, openings in chosen.items() for opening in openings]

    def _widen(self) -> None:
        """Search alone can carry untrained weights above the whole ladder, as it does at Caro. Without it they start
        within its reach, and then climb. If they give no link either, there is none to be had."""
        new = set() if self._has_widened else {*self._league.enter_without_search(sorted(self._field))} - self._field
        self._field |= new
        self._patience, self._has_widened = _PATIENCE * bool(new), True
        if new:
            self._league.refit()

    def _allowed(self) -> np.ndarray:
        index = self._league.index
        allowed = np.triu(np.outer(*[np.isin(list(index), list(self._field))] * 2), 1)
        for a, b in self._spent:
            allowed[index[a], index[b]] = False
        return allowed

    def _bridges(self) -> np.ndarray:
        """Pairings that could link two groups of players, less those where a bound already says who would sweep."""
        ratings = list(self._league.ratings.values())
        group = groups(Evidence.of(self._league.games).points_taken(len(ratings)))
        elo = np.array([each.elo for each in ratings], float)  # None becomes NaN, which compares as false
        bound = np.array([each.low if each.elo is None else None for each in ratings], float)
        hopeless = bound[:, None] > elo[None]
        return (group[:, None] != group[None]) & ~hopeless & ~hopeless.T


def _sparring_partners(league: League, focus: Sequence[int], sims: int) -> list[int]:
    """Players that may link the focus to the anchors: checkpoints of the same runs, and any that is already rated.

    An imported agent has no earlier selves here and may be far above the ladder, so it gets stepping stones: its own
    weights, faded toward untrained ones.
    """
    rules = (league.game.name, league.game.rules_version)
    checkpoints = [
        each for each in league.registry.runs.playable() if (each.run.game, each.run.origin.rules_version) == rules
    ]
    entrants = league.registry.results.entrants(league.pool_id)
    in_focus = {entrants[id_].checkpoint_id for id_ in focus}
    runs = {each.run.id for each in checkpoints if each.id in in_focus}
    rated = {(entrants[id_].checkpoint_id, entrants[id_].sims) for id_, rating in league.ratings.items() if rating.elo}
    ids = []
    for each in checkpoints:
        if each.id in in_focus and each.run.status == "imported":
            ids += league.enter([Agent(each.name, each, percent) for percent in _FADED], sims)
    for search in {sims, RATED_SIMS}:
        chosen = (
            each
            for each in checkpoints
            if (each.id, each.run.sims(search)) in rated or (search == sims and each.run.id in runs)
        )
        ids += league.enter([Agent(each.name, each) for each in chosen], search)
    league.refit()
    return ids
