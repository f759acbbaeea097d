"""Giving the turn in a game of Go, for rules that have the method `with_turn`."""

from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import jax
import numpy as np

from zero.games.game import State
from zero.games.game_node import GameNode
from zero.games.standards import is_go

_with_turn = jax.jit(lambda game, state, seat: game.with_turn(state, seat), static_argnums=0)


def with_turn(node: GameNode, seat: int) -> GameNode:
    return replace(node, state=jax.tree.map(np.asarray, _with_turn(node.game, node.state, np.int32(seat))))


def passes_in_a_row(node: GameNode) -> int:
    """How many of the opponent's last moves were passes."""
    theirs, passing = node.moves[::-2], node.game.num_moves - 1
    return len([*takewhile(lambda move: move == passing, theirs)]) if is_go(node.game) else 0


def forgetting_a_pass(node: GameNode) -> GameNode:
    """The node without the last pass. Search would think that passing back ends the game with dead stones alive."""
    if not passes_in_a_row(node):
        return node
    return replace(node, state=jax.tree.map(np.asarray, without_the_pass(node.game, node.state)))


@partial(jax.jit, static_argnums=0)
def without_the_pass(game: Any, state: State) -> State:
    """A side that is given the turn again has not passed."""
    return game.with_turn(game.with_turn(state, 1 - state.seat), state.seat) if hasattr(game, "with_turn") else state
