"""The whole tree of a small OpenSpiel game, for exact best responses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyspiel

from zero.games.adapters.openspiel import OpenSpiel
from zero.games.batch import start_states, take
from zero.games.game import Game, State

_PROBES = 200  # random games, which tell at once that most trees are far too large


class GameTree:
    def __init__(self, game: Game, adapter: OpenSpiel, decisions: dict[str, OpenSpiel]) -> None:
        """`decisions` has the game at one history of each information state."""
        self._game, self._keys, at = adapter.game, list(decisions), list(decisions.values())
        self._legal = [each.legal_moves() for each in at]
        start = take(start_states(game, np.zeros(1, np.uint32)), np.zeros(len(at), int))
        for row, moves in enumerate(self._legal):
            start.legal[row] = np.bincount(moves, minlength=game.num_moves)
        own = start.board.own._replace(observation=np.stack([each.observe() for each in at]))
        if game.has_information_state:
            own = own._replace(information_state=np.stack([each.information_state() for each in at]))
        seats = np.array([each.seat for each in at], np.int32)
        # A player can move in these, but no game can go on from them: they lack the moves that led there.
        self.states: State = start._replace(seat=seats, board=start.board._replace(own=own))

    def exploitability(self, policy: np.ndarray) -> float:
        """What a best response gains, as a mean over the seats. `policy` has a row of chances for each of `states`."""
        table = {}
        for key, moves, chances in zip(self._keys, self._legal, policy.astype(float), strict=True):
            table[key] = list(zip(moves, (chances[moves] / chances[moves].sum()).tolist(), strict=True))
        return max(0.0, pyspiel.nash_conv(self._game, table) / self._game.num_players())


def small_tree(game: Game, adapter: OpenSpiel, most_histories: int) -> GameTree | None:
    """None if it has more histories than that, or if a policy cannot be read off its information states."""
    if game.seats == 1 or game.needs_memory or not adapter.game.get_type().provides_information_state_string:
        return None
    if _estimated_histories(adapter.game) > 3 * most_histories:
        return None
    decisions: dict[str, OpenSpiel] = {}
    for count, (state, plies, first) in enumerate(_histories(adapter.game.new_initial_state())):
        if count > most_histories or plies > game.max_plies:
            return None
        if state.is_player_node() and (key := state.information_state_string()) not in decisions:
            decisions[key] = adapter.at(state, first)
    return GameTree(game, adapter, decisions)


def _histories(start: Any) -> Iterator[tuple[Any, int, int]]:
    """Each state, with the moves that seats have made, and the player who has made the first."""
    stack = [(start, 0, 0)]
    while stack:
        state, plies, first = stack.pop()
        if (is_decision := state.is_player_node()) and not plies:
            first = state.current_player()
        yield state, plies, first
        stack += [(state.child(action), plies + is_decision, first) for action in state.legal_actions()]


def _estimated_histories(game: Any) -> float:
    """Knuth's estimate of a tree's leaves: the mean product of the numbers of choices along random games."""
    rng, total = np.random.default_rng(0), 0.0
    for _ in range(_PROBES):
        state, product = game.new_initial_state(), 1.0
        while (actions := state.legal_actions()) and product < 1e15:
            product *= len(actions)
            state.apply_action(actions[rng.integers(len(actions))])
        total += product
    return total / _PROBES
