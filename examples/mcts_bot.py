"""Plain Monte Carlo tree search (UCT) with random playouts, for a game in Python that has no chance.

It needs no training, so it shows whether an agent has learned more than search alone would find.

zero match pawns-1 examples/mcts_bot.py:Mcts,file=examples/pawns.py,game=Pawns,playouts=1000
"""

import copy
import math
import random
import runpy
from typing import Any


class Node:
    def __init__(self, seat: int) -> None:
        self.seat, self.visits, self.total = seat, 0, 0.0  # the seat that moved here, and the sum of its returns
        self.children: dict[int, Node] = {}

    def bound(self, child: "Node") -> float:
        return child.total / child.visits + math.sqrt(2 * math.log(self.visits) / child.visits)


class Mcts:
    stochastic = True

    def __init__(self, file: str, game: str, playouts: int = 1000) -> None:
        self.rules, self.playouts = runpy.run_path(file)[game](), playouts
        self.names = [str(name) for name in self.rules.move_names]
        self.copy = getattr(type(self.rules), "copy", copy.deepcopy)

    def move(self, position: Any) -> str:
        self.rules.reset()
        for name in position.moves:
            self.rules.play(self.names.index(name))
        root, rng = Node(position.seat), random.Random(int(position.rng.integers(2**32)))
        for _ in range(self.playouts):
            self.simulate(root, self.rules.max_plies - len(position.moves), rng)
        return self.names[max(root.children, key=lambda move: root.children[move].visits)]

    def simulate(self, root: Node, plies_left: int, rng: random.Random) -> None:
        """Follows the tree, adds one node to it, and plays on at random."""
        game, path, rewards, in_tree = self.copy(self.rules), [root], [], True
        while plies_left and not game.is_over():
            legal, node = list(game.legal_moves()), path[-1]
            if not in_tree:
                move = rng.choice(legal)
            elif untried := [move for move in legal if move not in node.children]:
                move, in_tree = rng.choice(untried), False
                path.append(node.children.setdefault(move, Node(game.seat)))
            else:
                move = max(legal, key=lambda move, node=node: node.bound(node.children[move]))
                path.append(node.children[move])
            if (paid := game.play(move)) is not None:
                rewards.append(paid)
            plies_left -= 1
        for node in path:
            node.visits += 1
            node.total += sum(each[node.seat] for each in rewards)
