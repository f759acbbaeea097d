"""One pool at work: it plays samples of games, stores them, and refits the ratings."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from zero.agents.players import Player, check_sims
from zero.agents.tables import position_text
from zero.arena.anchors import ladder
from zero.arena.engines import USUAL_TIMEOUT, engine_player
from zero.arena.entrants import check_can_play, entrant, load_player
from zero.arena.matches import Fixture, play_games, seatings
from zero.arena.openings import draw_openings, opening_policy
from zero.arena.ratings import Games, Link, fit
from zero.arena.returns import mean_returns
from zero.devices import Devices
from zero.errors import ZeroError
from zero.games.game import CAPPED, Game
from zero.registry import Registry
from zero.registry.records import Agent, PlayedGame, Pool

Pairing = tuple[int, ...]  # two player ids; in a game for one player, one will do

_LOADED_NETWORKS = 64


class League:
    """Closing it ends the processes of outside engines, and takes a snapshot of the registry."""

    def __init__(
        self,
        registry: Registry,
        game: Game,
        devices: Devices,
        seed: int | None = None,
        engine_timeout: float = USUAL_TIMEOUT,
    ) -> None:
        self.registry, self.game, self.devices, self._engine_timeout = registry, game, devices, engine_timeout
        self.pool_id = registry.results.open_pool(Pool(game.name, game.rules_version, opening_policy(game), game.seats))
        self.sample_games = len(seatings((0,) if game.seats == 1 else (0, 1), game.seats))
        self.capped_games = 0  # of those that it has played
        self._rng = np.random.default_rng(seed)
        self._agents: dict[int, tuple[Agent, int]] = {}
        self._players: dict[int, Player] = {}
        self.anchors = self.enter([Agent(name) for name in ladder(game)], 0)
        self.refit()

    def enter(self, agents: Sequence[Agent], sims: int) -> list[int]:
        """Player ids for these agents. Only those entered can be asked to play."""
        check_sims(sims)
        for agent in agents:  # refuse a missing engine, or what cannot play this game, before it gets a row
            if agent.is_engine:
                engine_player(self.game, agent.name, self._engine_timeout)
            check_can_play(self.game, agent, sims)
        ids = self.registry.results.enter(self.pool_id, [entrant(agent, sims) for agent in agents])
        self._agents |= {id_: (agent, sims) for id_, agent in zip(ids, agents, strict=True)}
        return ids

    def enter_without_search(self, ids: Sequence[int], only_played: bool = False) -> list[int]:
        """Player ids for the same weights as these entered players have, at 0 simulations."""
        played = {self.entrants[id_] for id_, rating in self.ratings.items() if rating.games}
        agents = (self._agents[id_][0] for id_ in ids)
        return self.enter(
            [each for each in agents if each.checkpoint and (entrant(each, 0) in played or not only_played)], 0
        )

    def refit(self) -> None:
        """Fit every stored game of the pool, whoever played it, and store the ratings."""
        results = self.registry.results
        outcomes = results.outcomes(self.pool_id)  # before the entrants, so that it names no stranger
        self.entrants = results.entrants(self.pool_id)
        self.index = {id_: number for number, id_ in enumerate(self.entrants)}
        self.games = Games.of(outcomes, self.index)
        chains = ([self.index[id_] for id_ in chain if id_ in self.index] for chain in results.chains(self.pool_id))
        self.links = [Link(a, b) for chain in chains for a, b in itertools.pairwise(chain)]  # the prior
        if self.game.seats == 1:
            self.ratings, self.first_move = mean_returns(outcomes, self.index, self.anchors[0]), 0.0
        else:
            ratings, self.first_move = fit(self.games, len(self.index), self.index[self.anchors[0]], self.links)
            self.ratings = dict(zip(self.index, ratings, strict=True))
        results.save_ratings(self.ratings)

    def new_openings(self, pairing: Pairing, most: int) -> list[tuple[int, ...]]:
        """Openings that would add to the last fit. Two players who always answer alike can use each only once."""
        openings = list(self.openings)
        shuffled = (openings[number] for number in self._rng.permutation(len(openings)))
        if self.is_stochastic(pairing):
            return list(itertools.islice(itertools.cycle(shuffled), most))
        numbers = (self.index.get(id_, -1) for id_ in pairing)  # one entered since then has no games
        seen = set(self.games.sample[self.games.between(*numbers)].tolist())
        return list(itertools.islice((each for each in shuffled if self._sample(pairing, each) not in seen), most))

    def play(
        self, pairs: Sequence[tuple[Pairing, tuple[int, ...]]], stop: Callable[[], bool] = lambda: False
    ) -> list[tuple[PlayedGame, ...]]:
        """A sample for each opening, in the order of `seatings`. Stores each game as it ends; returns whole samples."""
        samples = [self._sample(*pair) for pair in pairs]
        fixtures = [
            Fixture(seats, opening, sample % 2**32)  # all games of a sample get the same luck
            for (pairing, opening), sample in zip(pairs, samples, strict=True)
            for seats in seatings(pairing, self.game.seats)
        ]
        size = len(fixtures) // len(pairs)
        players = {id_: self._player(id_) for fixture in fixtures for id_ in fixture.players}
        played: dict[int, PlayedGame] = {}
        for ended in play_games(self.game, players, fixtures, self._rng, stop):
            for number, moves, returns, ending in ended:
                seats, opening, seed = fixtures[number]
                texts = position_text(self.game, opening, seed), " ".join(self.game.move_names[each] for each in moves)
                played[number] = PlayedGame(seats, samples[number // size], *texts, returns, ending)
                self.capped_games += ending == CAPPED
            self.registry.results.add_games(self.pool_id, [played[each.fixture] for each in ended])
        groups = (range(first, first + size) for first in range(0, len(fixtures), size))
        return [tuple(played[number] for number in group) for group in groups if played.keys() >= set(group)]

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()
        self.registry.database.snapshot()

    @cached_property
    def openings(self) -> dict[tuple[int, ...], str]:
        return draw_openings(self.game, self._rng)

    def can_play(self, id_: int) -> bool:
        """False for a checkpoint whose weights are gone, damaged or made for other input planes."""
        try:
            self._player(id_)
        except ZeroError:
            return False
        return True

    def is_stochastic(self, pairing: Pairing) -> bool:
        return self.game.chance or self.game.seats == 1 or any(self._player(id_).stochastic for id_ in pairing)

    def _sample(self, pairing: Pairing, opening: tuple[int, ...]) -> int:
        """The same number for games that could only be repeats of each other."""
        if self.is_stochastic(pairing):
            return int(self._rng.integers(2**63))
        return (
            int.from_bytes(hashlib.sha256(repr((sorted(pairing), self.openings[opening])).encode()).digest()[:8]) >> 1
        )

    def _player(self, id_: int) -> Player:
        player = self._players.pop(id_, None)
        player = player or load_player(self.registry, self.game, self.devices, *self._agents[id_], self._engine_timeout)
        networks = [each for each in self._players if self._agents[each][0].checkpoint]
        if len(networks) >= _LOADED_NETWORKS:
            del self._players[networks[0]]  # the one longest unused
        self._players[id_] = player
        return player
