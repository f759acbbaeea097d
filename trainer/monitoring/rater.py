"""Rating a run's checkpoints as it goes."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from zero.arena.arena import Arena
from zero.arena.schedule.goal import QUOTABLE, Goal
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import play_rounds
from zero.arena.threshold import has_passed, rating_of
from zero.games.game import Game
from zero.players.spec import CheckpointSpec, PlayerSpec
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Run
from zero.runtime.clock import awake_seconds
from zero.runtime.devices import Devices

_SHARE = 0.09  # of training time, without a ladder; the closing games bring it to about a tenth
_EACH, _NEWEST = Goal(games=16), Goal(games=32)
_CLOSE_ENOUGH = Goal(precision=40)
_ENOUGH_EPISODES = Goal(games=256)  # a return has no known size
_LONGEST_GAME = 5000  # plies; a game of Atari can take minutes, so only the last checkpoint plays

_LADDER_SHARE = 0.06  # on a ladder, the closing games are the larger part
_CURVE, _CURVE_POINTS = Goal(precision=150), 5  # of each stretch of the run, the checkpoint that is best known
_WITHOUT_SEARCH = Goal(_NEWEST.games, 100)
_NEAR_THE_TARGET = 400  # Elo


class Rater:
    def __init__(self, registry: Registry, run: Run, game: Game, devices: Devices, stop: Callable[[], bool]) -> None:
        self._registry, self._run, self._stop = registry, run, stop
        self._game, self._devices, self._seconds = game, devices, 0.0

    @cached_property
    def _arena(self) -> Arena:
        """Made at first use, since it refits the whole rating list, and that is not training time."""
        return Arena(self._registry, self._game, self._devices)

    def catch_up(self, trained_seconds: float) -> None:
        """Give each checkpoint a rating, whatever that takes. Then narrow the intervals, if time is left over."""
        if self._game.max_plies > _LONGEST_GAME:
            return
        started, everyone = awake_seconds(), self._everyone()
        if self._arena.ladder:
            share, goal = _LADDER_SHARE, Goal(precision=QUOTABLE)
        else:
            share, goal = _SHARE, _CLOSE_ENOUGH if self._game.seats > 1 else _ENOUGH_EPISODES
        deadline = started + share * trained_seconds - self._seconds
        self._play(everyone, _EACH)
        self._play(everyone, goal, lambda: awake_seconds() > deadline)
        self._seconds += awake_seconds() - started

    def finish(self) -> None:
        """The newest checkpoint gets more games, and a rating without search. On a ladder, so do a few others."""
        everyone = self._everyone()
        if self._game.max_plies > _LONGEST_GAME:
            self._play(everyone[-1:], _EACH)
            return
        self._play(everyone, _EACH)
        network = self._arena.pool.enter(self._checkpoints(sims=0)[-1:])
        if not self._arena.ladder:
            self._play(everyone[-1:], _NEWEST)
            self._play(network, _EACH)
            return
        self._play(everyone[-1:], Goal(_NEWEST.games, QUOTABLE))
        self._play(network, _WITHOUT_SEARCH)
        ratings, stretches = self._arena.rating_list.ratings, np.array_split(everyone[:-1], _CURVE_POINTS)
        best_known = [min(each[::-1].tolist(), key=lambda id_: ratings[id_].margin) for each in stretches if len(each)]
        self._play(best_known, _CURVE)

    def has_reached(self, target: float | PlayerSpec) -> bool:
        """Whether the newest checkpoint is stronger, with confidence."""
        self._play(newest := self._everyone()[-1:], _EACH)
        look = len(self._registry.runs.checkpoints(self._run))
        return any(has_passed(self._arena, id_, target, look, self._stop) for id_ in newest)

    def is_near(self, target: float | PlayerSpec) -> bool:
        """Whether one of the next checkpoints may reach it. Call `has_reached` first."""
        bar, ratings = rating_of(self._arena, target).strength, self._arena.rating_list.ratings
        is_elo = self._game.seats > 1  # a return has no known size
        return is_elo and any(ratings[id_].strength + _NEAR_THE_TARGET > bar for id_ in self._everyone()[-1:])

    def close(self) -> None:
        """A target may be an engine, with processes of its own."""
        if "_arena" in vars(self):
            self._arena.pool.close()

    def _checkpoints(self, sims: int = RATED_SIMS) -> list[CheckpointSpec]:
        return [CheckpointSpec(each, sims) for each in self._registry.runs.playable(self._run) if each.cost.games]

    def _everyone(self) -> list[int]:
        """The run's checkpoints come last. On a ladder, the anchors are landmarks and need no games."""
        arena = self._arena
        anchors = [] if arena.ladder else arena.anchors[1:]
        return [*anchors, *filter(arena.pool.can_play, arena.pool.enter(self._checkpoints()))]

    def _play(self, focus: list[int], goal: Goal, enough: Callable[[], bool] = lambda: False) -> None:
        partners = enter_partners(self._arena, self._checkpoints()[-1:])
        play_rounds(self._arena, focus, goal, partners, stop=self._stop, enough=enough)
