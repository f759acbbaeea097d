"""What a search looked at, in a form small enough to hand back with every move."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from mctx import Tree

ROOT = Tree.ROOT_INDEX


class TreeSummary(NamedTuple):
    """Every array ends with [nodes], and describes the move that leads to each node. The methods take one search."""

    parent: Any  # negative for the root, and below the end of a game
    move: Any
    visits: Any
    value: Any  # for the seat that makes the move

    def children(self, node: int, first: int | None = None) -> list[int]:
        """A node's children: the move `first`, then the most visited. With chance, a move's first outcome is used."""
        by_move = {self.move[child]: child for child in np.flatnonzero(self.parent == node)[::-1].tolist()}
        return sorted(by_move.values(), key=lambda n: (self.move[n] != first, -self.visits[n], -self.value[n]))

    def main_line(self, first: int) -> list[int]:
        nodes = self.children(ROOT, first)[:1]
        while nodes and (below := self.children(nodes[-1])):
            nodes.append(below[0])
        return nodes


@jax.vmap
def summarize_tree(tree: Tree) -> TreeSummary:
    edge = (tree.parents.clip(min=0), tree.action_from_parent.clip(min=0))
    value = tree.children_rewards[edge] + tree.children_discounts[edge] * tree.children_values[edge]
    parent = jnp.where(tree.embeddings.done[edge[0]], Tree.NO_PARENT, tree.parents)
    move = edge[1] if tree.extra_data.moves is None else tree.extra_data.moves[edge]
    return TreeSummary(parent, move, tree.children_visits[edge], value)
