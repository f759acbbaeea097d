"""Rating players that no rung is near: through a chain of games that leads down to `random`, or to the top rung."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.rating.fit import Evidence, groups
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.planner import Planner

_PATIENCE = 20  # blocks spent on linking players who have only a bound, or no rating, before giving up on them
_NO_FLUKE = 200  # Elo; a sweep of one block can be luck, and puts a bound less far than this above its victim
_AMONG_THEMSELVES = 4  # the weight of the players' gaps to each other, beside 1 for their gaps to the anchor


class Chain:
    """Chooses pairings among candidates: the anchors, the players in focus, and their partners.

    A player is *linked* once wins and losses connect it to the anchor, which gives it a rating and not just a bound.
    The goal applies to distances from `origin`.
    """

    def __init__(
        self, arena: Arena, focus: Sequence[int], partners: Sequence[int], goal: Goal, block: int, origin: int
    ) -> None:
        self._origin = origin
        self._arena, self._focus, self._goal, self._block = arena, focus, goal, block  # in samples
        self._candidates = {*arena.anchors, *arena.rungs, *focus, *partners}
        self._candidates |= {*arena.pool.enter_without_search(sorted(self._candidates), only_played=True)}
        self._out_of_openings: set[Pairing] = set()
        self._patience = _PATIENCE + len(focus)
        self._tried_without_search = False

    def next_round(self, max_samples: int) -> list[tuple[Pairing, Line]]:
        """Up to `max_samples` openings with their pairings; none when there is nothing more to do."""
        ratings = self._arena.rating_list.ratings
        unlinked = any(ratings[id_].games and ratings[id_].value is None for id_ in self._focus)
        if unlinked and not (self._patience > 0 and (self._allowed_pairings() & self._linking_pairings()).any()):
            self._add_players_without_search()
        if self._origin != self._arena.rating_list.anchor:
            ratings = self._arena.rating_list.relative_to(self._origin)
        unfinished = [id_ for id_ in self._focus if self._goal.needs_games(ratings[id_], self._patience > 0)]
        return self._fill(max_samples, unfinished) if unfinished else []

    def _fill(self, max_samples: int, unfinished: list[int]) -> list[tuple[Pairing, Line]]:
        """A block of games at a time, each for the pairing that tells most about the players in `unfinished`."""
        arena, goal, rating_list = self._arena, self._goal, self._arena.rating_list
        linking = self._patience > 0 and any(rating_list.ratings[id_].value is None for id_ in unfinished)
        # A precision is measured from the origin; otherwise people also compare the players with each other.
        aim = (unfinished, 0) if goal.precision or linking else (self._focus, _AMONG_THEMSELVES)
        planner = Planner(rating_list, arena.anchors, self._origin, *aim)
        ids, allowed = np.array(list(rating_list.index)), self._allowed_pairings()
        games = np.array([rating_list.ratings[id_].games for id_ in rating_list.index])
        chosen: dict[Pairing, list[Line]] = {}
        asked = Counter[Pairing]()
        while (size := min(self._block, max_samples - sum(map(len, chosen.values())))) > 0:
            # Left alone, the planner would spend everything on the weakest link, so those short of games go first.
            short = np.isin(ids, unfinished) & (games < (goal.games or 1))
            options = allowed & (short[:, None] | short[None])
            if not options.any():
                if goal.games and (chosen or not linking):  # the games just chosen may be link enough
                    break
                options = allowed
                if linking:
                    self._patience -= 1
                    options = allowed & self._linking_pairings()
            if (picked := planner.pick(options, 2 * size)) is None:
                break
            pairing = (int(ids[picked[0]]), int(ids[picked[1]]))
            if lost := [id_ for id_ in pairing if id_ not in self._focus and not arena.pool.can_play(id_)]:
                self._candidates -= {*lost}
                return self.next_round(max_samples)
            asked[pairing] += size
            games[list(picked)] += arena.sample_games * size
            if openings := arena.new_openings(pairing, asked[pairing]):
                chosen[pairing] = openings
            if len(openings) < asked[pairing]:
                allowed[picked] = False
                self._out_of_openings.add(pairing)
        return [(pairing, opening) for pairing, openings in chosen.items() for opening in openings]

    def _add_players_without_search(self) -> None:
        """Add the candidates' weights without search. If those give no link either, give up on linking.

        Search alone can carry untrained weights above every anchor, as it does at Caro. Without search, a run starts
        within the anchors' reach and then climbs.
        """
        self._patience = 0
        if self._tried_without_search:
            return
        self._tried_without_search = True
        if new := {*self._arena.pool.enter_without_search(sorted(self._candidates))} - self._candidates:
            self._candidates |= new
            self._patience = _PATIENCE + 2 * len(new)  # each may need a link down and a link up
            self._arena.rating_list.refit()

    def _allowed_pairings(self) -> np.ndarray:
        index = self._arena.rating_list.index
        allowed = np.triu(np.outer(*[np.isin(list(index), list(self._candidates))] * 2), 1)
        for a, b in self._out_of_openings:
            allowed[index[a], index[b]] = False
        return allowed

    def _linking_pairings(self) -> np.ndarray:
        """Pairings that could link two groups of players, less those where a bound already says who would sweep."""
        rating_list = self._arena.rating_list
        ratings, index = list(rating_list.ratings.values()), rating_list.index
        known = [(index[rating_list.anchor], index[rung]) for rung in rating_list.rungs]
        group = groups(Evidence.of(rating_list.games).points_taken(len(ratings), known))
        elo = np.array([each.value for each in ratings], float)  # None becomes NaN, which compares as false
        bound = np.array([each.low if each.value is None else None for each in ratings], float)
        hopeless = bound[:, None] > elo[None] + _NO_FLUKE
        return (group[:, None] != group[None]) & ~hopeless & ~hopeless.T
