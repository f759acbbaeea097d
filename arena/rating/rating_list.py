"""The stored players and games of one game, and the ratings that are fitted to them."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from zero.arena.rating.fit import Fit, Games, Link, fit
from zero.arena.rating.gains import gains_from_games, gains_in_return
from zero.arena.rating.mean_return import mean_returns
from zero.players.spec import AnchorSpec
from zero.registry import Registry
from zero.registry.identities import PlayerIdentity
from zero.registry.records import PlayedGame, Rating
from zero.storage.ladder import Ladder, Rung


class RatingList:
    """The attributes date from the last `read` or `refit`. `index` maps player ids to positions in the arrays."""

    def __init__(self, registry: Registry, list_id: int, ladder: Ladder | None) -> None:
        self._results, self.id, self.ladder = registry.results, list_id, ladder
        self._seats = self._results.rating_lists()[list_id].seats

    def enter(
        self, identities: Sequence[PlayerIdentity], formerly: Mapping[PlayerIdentity, PlayerIdentity] | None = None
    ) -> list[int]:
        """The player id of each, new or known."""
        return self._results.enter(self.id, identities, formerly or {})

    def add_games(self, games: Sequence[PlayedGame]) -> None:
        self._results.add_games(self.id, games)

    def read(self) -> None:
        self.complete = self._results.complete_pairings(self.id)  # before their games, so that all of those are read
        self._outcomes = self._results.outcomes(self.id)  # before the players, so that every player in it is known
        self.players = self._results.players_of(self.id)
        self.index = {id_: number for number, id_ in enumerate(self.players)}
        self.ids = {identity: id_ for id_, identity in self.players.items()}
        self.anchor = self.ids[AnchorSpec().identity]  # `random`, which is fixed at 0
        rungs = self.ladder.named_rungs.items() if self.ladder else ()
        self.rungs = {self.ids[PlayerIdentity.of_rung(name, rung)]: rung.elo for name, rung in rungs}  # weakest first
        self.games = Games.of(
            self._outcomes, self.index | self._former_rungs(), self.ladder.stake if self.ladder else None
        )
        self._chains = [
            {iteration: self.index[id_] for iteration, id_ in chain.items() if id_ in self.index}
            for chain in self._results.chains(self.id)
        ]
        self.links = [Link(*pair) for each in self._chains for pair in itertools.pairwise(each.values())]  # the prior

    def refit(self) -> None:
        """Fit every stored game, whoever played it, and store the ratings."""
        self.read()
        ratings, self.first_move = self._fit()
        if self.ladder and self.ladder.self_built:
            ratings = self._with_the_ladders_error(ratings, self.ladder)
        self.ratings = dict(zip(self.index, ratings, strict=True))
        if self._seats == 1:
            gains = gains_in_return(self._chains, ratings, self.ratings[self.anchor])
        else:
            complete = {(self.index[a], self.index[b]) for a, b in self.complete}
            gains = gains_from_games(self.games, self._chains, complete)
        self.gains = {id_: gains[number] for id_, number in self.index.items() if number in gains}
        self._results.save_ratings(self.ratings, self.ladder, self.games.stake, self.gains)

    def relative_to(self, origin: int) -> dict[int, Rating]:
        """By player id, each player's lead on `origin`."""
        if self._seats > 1:
            return dict(zip(self.index, self._fit(self.index[origin]).ratings, strict=True))
        means = dict(zip(self.index, self._fit().ratings, strict=True))
        leads = {id_: mean.minus(means[origin]) for id_, mean in means.items()}
        return leads | {origin: Rating(0, 0, 0, means[origin].games, "return")}

    def points(self, players: Sequence[int], opponents: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """[players, opponents] twice: the games between them, and the players' points."""
        played, points = self.games.cross_table(len(self.index))
        cells = np.ix_([self.index[id_] for id_ in players], [self.index[id_] for id_ in opponents])
        return played[cells], points[cells]

    def sample_scores(self, player: int, opponent: int) -> np.ndarray:
        """The player's mean score in each of their samples."""
        games, own = self.games, self.index[player]
        met = games.between(own, self.index[opponent])
        _, sample = np.unique(games.sample[met], return_inverse=True)
        scores = np.where(games.first == own, games.score, 1 - games.score)[met]
        return np.bincount(sample, scores) / np.bincount(sample)

    def samples_between(self, a: int, b: int) -> set[int]:
        numbers = (self.index.get(id_, -1) for id_ in (a, b))  # a player entered since the fit has no games
        return set(self.games.sample[self.games.between(*numbers)].tolist())

    def _with_the_ladders_error(self, ratings: list[Rating], ladder: Ladder) -> list[Rating]:
        """A player that is linked to the rungs only through random play is as unsure among them as their height is."""
        games, size = self.games, len(self.index)
        at_zero = [self.index[id_] for id_ in (self.anchor, next(iter(self.rungs)))]
        kept = ~np.isin(games.first, at_zero) & ~np.isin(games.second, at_zero)
        met = coo_array((np.ones(kept.sum()), (games.first[kept], games.second[kept])), (size, size))
        group = connected_components(met, directed=False)[1]
        # Rungs were placed by games of the players that they are copies of, the lowest by games against random play.
        originals = self._results.by_rung_digest(self.id)
        placed = self.index.keys() & {*self.rungs, *(originals.get(rung.digest, 0) for rung in ladder.rungs)}
        is_linked = np.isin(group, [group[self.index[id_]] for id_ in placed])
        return [
            each if linked else each.widened(ladder.margin_between(0, each.strength))
            for each, linked in zip(ratings, is_linked, strict=True)
        ]

    def _former_rungs(self) -> dict[int, int]:
        """The games of another ladder's rung count for the player that it was copied from, so they link as before."""
        former = {id_: each.version for id_, each in self.players.items() if each.is_rung and id_ not in self.rungs}
        originals = self._results.by_rung_digest(self.id) if former else {}
        originals |= {Rung().digest: self.anchor} | {self.players[id_].version: id_ for id_ in self.rungs}
        return {id_: self.index[originals[key]] for id_, key in former.items() if originals.get(key) in self.index}

    def _fit(self, origin: int | None = None) -> Fit:
        if self._seats == 1:
            return Fit(mean_returns(self._outcomes, self.index, self.anchor), 0.0)
        rungs = {self.index[id_]: elo for id_, elo in self.rungs.items()}
        return fit(self.games, len(self.index), self.index[self.anchor], self.links, rungs=rungs, origin=origin)


def fit_migrated(registry: Registry, list_id: int) -> None:
    """Refit a migrated list. An older ladder counted only wins, so a list with stakes leaves its ladder."""
    (rating_list := RatingList(registry, list_id, None)).read()
    ladder = None if rating_list.games.stake else registry.results.ladders().get(list_id)
    RatingList(registry, list_id, ladder).refit()
