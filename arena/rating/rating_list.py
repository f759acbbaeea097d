"""The stored players and games of one game, and the ratings that are fitted to them."""

import itertools
from collections.abc import Sequence

from zero.arena.rating.fit import Games, Link, fit
from zero.arena.rating.mean_return import mean_returns
from zero.registry import Registry
from zero.registry.records import PlayedGame, PlayerIdentity, RatingListKey


class RatingList:
    """The attributes are those of the last `refit`. Its arrays number players from 0, as `index` says."""

    def __init__(self, registry: Registry, key: RatingListKey, anchor: PlayerIdentity) -> None:
        """`anchor` is the player that is fixed at 0."""
        self._results, self._seats = registry.results, key.seats
        self.id = self._results.open_list(key)
        (self.anchor,) = self.enter([anchor])

    def enter(self, identities: Sequence[PlayerIdentity]) -> list[int]:
        """The player id of each, new or known."""
        return self._results.enter(self.id, identities)

    def add_games(self, games: Sequence[PlayedGame]) -> None:
        self._results.add_games(self.id, games)

    def refit(self) -> None:
        """Fit every stored game, whoever played it, and store the ratings."""
        outcomes = self._results.outcomes(self.id)  # before the players, so that it names none that they lack
        self.players = self._results.players_of(self.id)
        self.index = {id_: number for number, id_ in enumerate(self.players)}
        self.games = Games.of(outcomes, self.index)
        chains = ([self.index[id_] for id_ in chain if id_ in self.index] for chain in self._results.chains(self.id))
        self.links = [Link(a, b) for chain in chains for a, b in itertools.pairwise(chain)]  # the prior
        if self._seats == 1:
            self.ratings, self.first_move = mean_returns(outcomes, self.index, self.anchor), 0.0
        else:
            ratings, self.first_move = fit(self.games, len(self.index), self.index[self.anchor], self.links)
            self.ratings = dict(zip(self.index, ratings, strict=True))
        self._results.save_ratings(self.ratings)

    def samples_between(self, a: int, b: int) -> set[int]:
        numbers = (self.index.get(id_, -1) for id_ in (a, b))  # one that has entered since the fit has no games
        return set(self.games.sample[self.games.between(*numbers)].tolist())
