"""Playing a player against itself from a game's start, and what those games add up to."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zero.arena.matches import ScheduledGame, play_games
from zero.arena.rating.fit import Z95
from zero.arena.rating.mean_return import mean_of
from zero.games.game import Game
from zero.players.player import Player
from zero.registry.records import Rating
from zero.runtime.clock import awake_seconds
from zero.storage.studies import Level, Seat

_FEWEST_GAMES, _PRECISION = 128, 0.05  # of the largest return


class Played(NamedTuple):
    moves: tuple[int, ...]  # from the start
    returns: tuple[float, ...]
    ending: str
    seed: int

    @property
    def winner(self) -> int | None:
        best = max(self.returns)
        return self.returns.index(best) if self.returns.count(best) == 1 else None


class Allowance(NamedTuple):
    """How much to play: `games`, or as many whole rounds of them as fit in `seconds`."""

    games: int
    seconds: float
    round_games: int
    is_exact: bool  # false if fewer games will do, once their results are sure enough

    def rounds(self) -> Iterator[int]:
        """The size of each round. The first is always played, and not timed, since it has to compile."""
        yield min(self.round_games, self.games)
        began, played = awake_seconds(), self.round_games
        for number, first in enumerate(range(played, self.games, self.round_games)):
            if number and (awake_seconds() - began) * (number + 2) / number > self.seconds:
                return
            yield min(self.round_games, self.games - first)


class SelfPlay:
    """`on_move` is called at each turn, with the number of games that have ended."""

    def __init__(self, game: Game, rng: np.random.Generator, on_move: Callable[[int], None]) -> None:
        self.game, self.rng, self._on_move, self._count = game, rng, on_move, 0

    def seeds(self, count: int) -> list[int]:
        return self.rng.integers(2**32, size=count).tolist()

    def play(self, players: Sequence[Player], scheduled: Sequence[ScheduledGame]) -> list[Played]:
        """In the order of `scheduled`."""

        def go_on() -> bool:
            self._on_move(self._count)
            return False

        played = {}
        for ended in play_games(self.game, dict(enumerate(players)), scheduled, self.rng, go_on):
            for number, moves, returns, ending in ended:
                played[number] = Played((*scheduled[number].opening, *moves), returns, ending, scheduled[number].seed)
            self._count += len(ended)
        return [played[number] for number in sorted(played)]

    def from_the_start(self, player: Player, allowance: Allowance) -> list[Played]:
        seats, played = (0,) * self.game.seats, list[Played]()
        for count in allowance.rounds():
            played += self.play([player], [ScheduledGame(seats, (), seed) for seed in self.seeds(count)])
            margin = Z95 * np.std([each.returns for each in played], axis=0).max() / math.sqrt(len(played))
            if not allowance.is_exact and len(played) >= _FEWEST_GAMES and margin <= _PRECISION * self.game.return_unit:
                break
        return played


def level_of(game: Game, agent: str, played: Sequence[Played]) -> Level:
    returns, winners = np.array([each.returns for each in played]), [each.winner for each in played]
    seats = []
    for seat in range(game.seats):
        mean = mean_return(game, returns[:, seat])
        seats.append(Seat(*_wilson(winners.count(seat), len(played)), mean.strength, mean.low or 0, mean.high or 0))
    plies = float(np.mean([len(each.moves) for each in played]))
    return Level(agent, len(played), winners.count(None) / len(played), plies, seats)


def mean_return(game: Game, returns: np.ndarray) -> Rating:
    """With its interval, which is all that the game allows if there is only one return."""
    mean, limit = float(returns.mean()), game.max_return
    if (found := mean_of(returns, 0)).low is None or found.high is None:
        low, high = (-limit, limit) if math.isfinite(limit) else (None, None)
        return Rating(mean, low, high, len(returns), "return")
    return Rating(mean, max(found.low, min(mean, -limit)), min(found.high, max(mean, limit)), len(returns), "return")


def _wilson(count: int, games: int) -> tuple[float, float, float]:
    """A share, and its Wilson interval."""
    share, weight = count / games, Z95**2 / games
    middle = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return share, min(share, max(0, middle - reach)), max(share, min(1, middle + reach))
