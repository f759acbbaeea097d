"""Giving the turn in a game of Go, for rules that have the method `with_turn`."""

from dataclasses import replace

import jax
import numpy as np

from zero.games.game_node import GameNode
from zero.games.standards import is_go

_with_turn = jax.jit(lambda game, state, seat: game.with_turn(state, seat), static_argnums=0)


def with_turn(node: GameNode, seat: int) -> GameNode:
    return replace(node, state=jax.tree.map(np.asarray, _with_turn(node.game, node.state, np.int32(seat))))


def follows_a_pass(node: GameNode) -> bool:
    return is_go(node.game) and node.moves[-1:] == (node.game.num_moves - 1,)


def forgetting_a_pass(node: GameNode) -> GameNode:
    """The node without the last pass. Search would think that passing back ends the game with dead stones alive."""
    if not (follows_a_pass(node) and hasattr(node.game, "with_turn")):
        return node
    seat = int(node.state.seat)
    return with_turn(with_turn(node, 1 - seat), seat)  # a side that is given the turn again has not passed
