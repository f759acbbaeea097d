"""A player that is made weaker by some random moves."""

from collections.abc import Sequence
from typing import final

import numpy as np

from zero.games.batch import History
from zero.games.game import Game, State
from zero.players.player import Choice, Player


@final
class EpsilonGreedy(Player):
    stochastic = True

    def __init__(self, player: Player, epsilon: float) -> None:
        self._player, self._epsilon = player, epsilon
        self.batch_size, self.memory = player.batch_size, player.memory

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        self._player.batch_size = self.batch_size
        choice = self._player.act(game, states, histories, rng)
        any_move = np.argmax(states.legal * (1 + rng.random(states.legal.shape)), axis=1)
        return choice._replace(move=np.where(rng.random(len(any_move)) < self._epsilon, any_move, choice.move))
