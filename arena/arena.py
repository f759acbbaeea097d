"""Playing rated games: a pool's players meet in samples, which are stored in a rating list.

A sample is one opening, played from every seating of a pairing. The fit counts it as one piece of evidence.
"""

import itertools
import math
import time
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from zero.arena.ladders.conditions import usable_ladder
from zero.arena.matches import ScheduledGame, play_games, seatings
from zero.arena.openings import draw_openings, opening_policy, sample_of
from zero.arena.pool import Pool
from zero.arena.rating.anchors import anchors_of
from zero.arena.rating.rating_list import RatingList
from zero.arena.schedule.limits import NO_LIMITS, Limits
from zero.games.batch import position_text
from zero.games.game import CAPPED, Game
from zero.players.build import build_player
from zero.players.spec import rung_specs
from zero.registry import Registry
from zero.registry.records import PlayedGame, RatingListKey
from zero.runtime.devices import Devices

Pairing = tuple[int, ...]  # two player ids; in a single-player game, one will do
Line = tuple[int, ...]  # the moves of an opening

_SECONDS_BETWEEN_COMMITS = 1.0  # a commit takes longer than a quick game, so games are stored in batches


class Arena:
    """Plays and stores the rated games of one game. `close` ends engines and bots, and snapshots the registry."""

    def __init__(self, registry: Registry, game: Game, devices: Devices, seed: int | None = None) -> None:
        self.registry, self.game, self.devices = registry, game, devices
        key = RatingListKey(game.name, game.rules_version, opening_policy(game), game.seats, game.rules_digest)
        self.rating_list = RatingList(registry, registry.results.open_list(key), None)
        self.pool = Pool(registry, self.rating_list, game, partial(build_player, registry, game, devices))
        self.anchors = self.pool.enter(anchors_of(game))
        self.sample_games = len(seatings((0,) if game.seats == 1 else (0, 1), game.seats))
        self.capped_games = 0  # among the games that this arena has played
        self._rng, self._ladder_stamp = np.random.default_rng(seed), list[tuple[int, int]]()
        self._take_ladder()

    def follow_ladder(self) -> None:
        """Take up the game's ladder again, if this process or another has changed it."""
        if self.registry.ladders.stamp(self.game.name) != self._ladder_stamp:
            self._take_ladder()

    @property
    def has_calibrated_ladder(self) -> bool:
        return self.ladder is not None and not self.ladder.ladder.self_built

    @cached_property
    def openings(self) -> dict[Line, str]:
        return draw_openings(self.game, self._rng)

    def new_openings(self, pairing: Pairing, most: int) -> list[Line]:
        """Up to `most` openings that would add evidence. Two deterministic players can use each only once."""
        openings = list(self.openings)
        shuffled = (openings[number] for number in self._rng.permutation(len(openings)))
        if self.is_stochastic(pairing):
            return list(itertools.islice(itertools.cycle(shuffled), most))
        seen = self.rating_list.samples_between(*pairing)
        return list(itertools.islice((each for each in shuffled if self._sample(pairing, each) not in seen), most))

    def play(self, pairs: Sequence[tuple[Pairing, Line]], limits: Limits = NO_LIMITS) -> list[tuple[PlayedGame, ...]]:
        """Play a sample for each pair, storing games as they end. Returns the complete samples, in `seatings` order."""
        samples = [self._sample(*pair) for pair in pairs]
        scheduled = [
            ScheduledGame(seats, opening, sample % 2**32)  # all games of a sample get the same chance outcomes
            for (pairing, opening), sample in zip(pairs, samples, strict=True)
            for seats in seatings(pairing, self.game.seats)
        ]
        size = len(scheduled) // len(pairs)
        players = {id_: self.pool.player(id_) for scheduled_game in scheduled for id_ in scheduled_game.players}
        played: dict[int, PlayedGame] = {}
        unsaved, commit_at = list[PlayedGame](), math.inf if limits.is_late else 0.0

        def stop() -> bool:
            if limits.is_late and limits.is_late():
                unsaved.clear()
                played.clear()
                return True
            return limits.stop()

        try:
            for ended in play_games(self.game, players, scheduled, self._rng, stop):
                for number, moves, returns, ending in ended:
                    seats, opening, seed = scheduled[number]
                    names = " ".join(self.game.move_names[each] for each in moves)
                    texts = position_text(self.game, opening, seed), names
                    played[number] = PlayedGame(seats, samples[number // size], *texts, returns, ending)
                    self.capped_games += ending == CAPPED
                    unsaved.append(played[number])
                if time.monotonic() > commit_at:
                    games, unsaved, commit_at = unsaved, [], time.monotonic() + _SECONDS_BETWEEN_COMMITS
                    self.rating_list.add_games(games)
        finally:
            if unsaved:
                self.rating_list.add_games(unsaved)
        groups = (range(first, first + size) for first in range(0, len(scheduled), size))
        return [tuple(played[number] for number in group) for group in groups if played.keys() >= set(group)]

    def play_until(self, pairing: Pairing, games: int, limits: Limits) -> None:
        """One round, which brings two players' stored games up to `games` as far as openings and limits allow."""
        stored = int(self.rating_list.points(pairing[:1], pairing[1:])[0].item())
        if (samples := math.ceil(min(games - stored, limits.affordable()) / self.sample_games)) <= 0:
            return
        openings = self.new_openings(pairing, samples + 1)  # one more, to see whether any will be left
        try:
            played = len(self.play([(pairing, each) for each in openings[:samples]], limits)) if openings else 0
            if played == len(openings):
                self.registry.results.add_complete_pairing(*pairing)
        finally:
            self.rating_list.refit()
        limits.on_round(self.sample_games * played)

    def is_stochastic(self, pairing: Pairing) -> bool:
        return self.game.chance or self.game.seats == 1 or any(map(self.pool.is_stochastic, pairing))

    def close(self) -> None:
        self.pool.close()
        self.follow_ladder()
        self.registry.database.snapshot()

    def _take_ladder(self) -> None:
        self._ladder_stamp = self.registry.ladders.stamp(self.game.name)
        self.ladder = found = usable_ladder(self.registry, self.game)
        self.rungs = self.pool.enter(rung_specs(found) if found else ())
        self.rating_list.ladder = found.ladder if found else None
        self.rating_list.refit()

    def _sample(self, pairing: Pairing, opening: Line) -> int:
        """A sample id, which is equal for games that could only repeat each other."""
        if self.is_stochastic(pairing):
            return int(self._rng.integers(2**63))
        return sample_of(pairing, self.openings[opening])
