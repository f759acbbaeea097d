"""Good play whose games differ. An agent by itself would play one game from the start, again and again."""

from collections.abc import Sequence
from typing import final

import numpy as np

from zero.games.batch import History
from zero.games.game import Game, State
from zero.players.player import Choice, Player
from zero.search.summary import ROOT

_TOLERANCE = 0.1  # of the largest return; a move that search values this much below its choice is as good
_OPENING_PLIES = 10
_LEAST_SHARE = 0.05  # of the best move's probability


@final
class VariedPlayer(Player):
    """Draws each move from among those that the player finds nearly as good as its best. It also counts moves."""

    stochastic = True

    def __init__(self, game: Game, player: Player) -> None:
        self._player, self.batch_size = player, player.batch_size
        self.played = np.zeros(game.num_moves)
        self.expected = np.zeros(game.num_moves)  # how often random play would have made each move in its place

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        choice = self._player.act(game, states, histories, rng)
        if not self._player.stochastic:
            weights = _weights(game, choice, np.less(states.ply, _OPENING_PLIES)) * states.legal
            drawn = np.argmax(weights / rng.exponential(size=weights.shape), axis=1)
            choice = choice._replace(move=np.where(weights.any(axis=1), drawn, choice.move))
        np.add.at(self.played, choice.move[choice.move >= 0], 1)
        self.expected += (states.legal / states.legal.sum(axis=1, keepdims=True)).sum(axis=0)
        return choice


def _weights(game: Game, choice: Choice, is_early: np.ndarray) -> np.ndarray:
    """[batch, moves]. Search vouches for the moves that it has tried, so those can be drawn more evenly.

    Early in a game they are drawn quite evenly, or all games would follow the few lines that the policy knows best.
    """
    policy = np.where(choice.policy >= _LEAST_SHARE * choice.policy.max(axis=1, keepdims=True), choice.policy, 0)
    if (tree := choice.tree) is None:
        return policy
    values = np.full(policy.shape, -np.inf)
    rows, nodes = np.nonzero((tree.parent == ROOT) & (tree.visits > 0))
    values[rows, tree.move[rows, nodes]] = tree.value[rows, nodes]
    chosen = np.take_along_axis(values, choice.move[:, None], axis=1)
    return np.where(is_early[:, None], 1, np.sqrt(policy)) * (values >= chosen - _TOLERANCE * game.return_unit)
