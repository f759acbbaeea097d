"""A match of a fixed length between any two players, on the arena's openings, with nothing stored."""

from typing import NamedTuple

import numpy as np

from zero.arena.matches import Fixture, play_games
from zero.arena.openings import draw_openings
from zero.arena.rating.fit import Games, fit
from zero.games.game import Game
from zero.players.player import Player
from zero.registry.records import Rating, score


class Result(NamedTuple):
    points: float
    games: int
    lead: Rating

    def __str__(self) -> str:
        return f"{self.points:g} of {self.games} points, a lead of {self.lead} Elo"


def head_to_head(game: Game, ours: Player, theirs: Player, games: int) -> Result:
    rng = np.random.default_rng(0)
    openings = list(draw_openings(game, rng))[: games // 2]
    fixtures = [Fixture(seats, opening) for opening in openings for seats in ((0, 1), (1, 0))]
    ended = sorted(each for batch in play_games(game, {0: theirs, 1: ours}, fixtures, rng) for each in batch)
    first, scores = np.arange(len(ended)) % 2, np.array([score(*each.returns) for each in ended])
    lead = fit(Games(first, 1 - first, scores, np.arange(len(ended)) // 2), players=2, anchor=0).ratings[1]
    return Result(np.where(first, scores, 1 - scores).sum(), len(ended), lead)
