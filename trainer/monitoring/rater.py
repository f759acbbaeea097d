"""Rating a run's checkpoints as it goes. The most useful games come first, and the budget decides how far it gets."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np

from zero.arena.arena import Arena
from zero.arena.ladders.self_built import Climber
from zero.arena.rating.anchors import anchors_of
from zero.arena.schedule.doubling import FIRST_LOOK, play_doubling
from zero.arena.schedule.goal import QUOTABLE, Goal
from zero.arena.schedule.limits import Limits
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rival import play_rival
from zero.arena.schedule.rounds import play_rounds
from zero.arena.threshold import has_passed, rating_of
from zero.games.game import Game
from zero.players.spec import CheckpointSpec, PlayerSpec
from zero.registry import Registry
from zero.registry.records import Rating, Run
from zero.runtime.devices import Devices

_EACH, _NEWEST = Goal(games=16), Goal(games=32)
_ROUGHLY, _CLOSELY, _QUOTABLY = (Goal(_NEWEST.games, elo) for elo in (100, 72, QUOTABLE))  # on a ladder
_CURVE, _CURVE_POINTS = Goal(precision=150), 5  # of each stretch of the run, the checkpoint that is best known
_WITHOUT_A_LADDER = Goal(precision=40)
_ENOUGH_EPISODES = Goal(games=256)  # a return has no known size
_LONGEST_GAME = 5000  # plies; a game of Atari can take minutes, so only the last checkpoint plays
_NEAR_THE_TARGET = 400  # Elo


class Rater:
    def __init__(self, registry: Registry, run: Run, game: Game, devices: Devices, limits: Limits) -> None:
        self._registry, self._run, self._game, self._devices, self._limits = registry, run, game, devices, limits
        self._learns_from: int | None = 0 if run.info.ancestors else None  # an iteration

    @cached_property
    def _arena(self) -> Arena:
        """Made at first use, since it refits the whole rating list, and that is not training time."""
        return Arena(self._registry, self._game, self._devices)

    def catch_up(self) -> None:
        if self._game.max_plies > _LONGEST_GAME or not (newest := self._newest()):
            return
        with self._climbing(newest):
            arena, everyone = self._arena, self._specs()
            goal = _QUOTABLY if arena.ladder else _WITHOUT_A_LADDER if self._game.seats > 1 else _ENOUGH_EPISODES
            self._play([newest], _EACH)
            self._play(everyone, _EACH)
            self._play([newest] * bool(arena.ladder), goal)
            play_doubling(arena, newest, self._limits, FIRST_LOOK)
            self._play(everyone, goal)

    def finish(self) -> None:
        if not (newest := self._newest()):
            return
        with self._climbing(newest):
            if self._game.max_plies > _LONGEST_GAME:
                self._play([newest], _EACH)
                return
            arena, everyone = self._arena, self._specs()
            self._play([newest], _ROUGHLY if arena.ladder else _NEWEST)
            play_doubling(arena, newest, self._limits, FIRST_LOOK)
            play_rival(arena, newest, self._limits)
            self._play([newest] * bool(arena.ladder), _CLOSELY)
            self._play([replace(newest, sims=0)], _ROUGHLY if arena.ladder else _EACH)
            self._play(self._curve_points(everyone[:-1]), _EACH)
            play_doubling(arena, newest, self._limits)
            self._play(everyone, _EACH)
            if arena.ladder:
                self._play([newest], _QUOTABLY)
                self._play(self._curve_points(everyone[:-1]), _CURVE)
            if not arena.has_calibrated_ladder:  # on that, they are landmarks
                self._play(anchors_of(self._game)[1:], _EACH)

    def has_learned(self) -> bool:
        return bool(self._specs())

    def has_reached(self, target: float | PlayerSpec) -> bool:
        """Whether the newest checkpoint is stronger, with confidence."""
        if not (newest := self._newest()):
            return False
        with self._climbing(newest):
            self._play([newest], _EACH)
        (player,), look = self._arena.pool.enter([newest]), len(self._registry.runs.checkpoints(self._run))
        return has_passed(self._arena, player, target, look, self._limits.stop)

    def is_near(self, target: float | PlayerSpec) -> bool:
        """Whether one of the next checkpoints may reach it. Call `has_reached` first."""
        if self._game.seats == 1 or not (newest := self._newest()):  # a return has no known size
            return False
        (player,), bar = self._arena.pool.enter([newest]), rating_of(self._arena, target).strength
        return self._arena.rating_list.ratings[player].strength + _NEAR_THE_TARGET > bar

    def close(self) -> None:
        """A target may be an engine, with processes of its own."""
        if "_arena" in vars(self):
            self._arena.pool.close()

    @contextmanager
    def _climbing(self, newest: CheckpointSpec) -> Iterator[None]:
        """Around the games of a checkpoint. First the ladder is raised to it, and afterwards it may become a rung."""
        self._arena.follow_ladder()
        (climber := Climber(self._arena, self._limits)).approach(newest)
        yield
        climber.climb(newest)

    def _specs(self) -> list[CheckpointSpec]:
        """The checkpoints that have had an update. Untrained weights are not worth a game."""
        if self._learns_from is None:
            metrics = self._registry.runs.metrics(self._run)
            updated = (n for n, row in metrics.items() if any(key.endswith("_loss") for key in row))
            self._learns_from = next(updated, None) if 1 in metrics else 0  # an imported run has no early metrics
        first = math.inf if self._learns_from is None else self._learns_from
        playable = self._registry.runs.playable(self._run)
        return [CheckpointSpec(each) for each in playable if each.cost.games and each.cost.iteration >= first]

    def _newest(self) -> CheckpointSpec | None:
        """The newest checkpoint that can play."""
        return next(
            (each for each in self._specs()[::-1] if self._arena.pool.can_play(*self._arena.pool.enter([each]))), None
        )

    def _curve_points(self, specs: Sequence[CheckpointSpec]) -> list[PlayerSpec]:
        ids, ratings = self._arena.pool.enter(specs), self._arena.rating_list.ratings
        stretches = (each[::-1].tolist() for each in np.array_split(ids, _CURVE_POINTS) if len(each))
        return [
            self._arena.pool.specs[min(each, key=lambda id_: ratings.get(id_, Rating()).margin)] for each in stretches
        ]

    def _play(self, specs: Sequence[PlayerSpec], goal: Goal) -> None:
        if not specs or self._limits.are_reached():
            return
        pool, learned = self._arena.pool, self._specs()
        untrained = [CheckpointSpec(each) for each in self._registry.runs.playable(self._run)][: -len(learned)]
        partners = [id_ for id_ in enter_partners(self._arena, learned[-1:]) if pool.specs[id_] not in untrained]
        play_rounds(self._arena, list(filter(pool.can_play, pool.enter(specs))), goal, partners, limits=self._limits)
