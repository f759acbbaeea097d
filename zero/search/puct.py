"""AlphaZero's search, PUCT (Silver et al., 2017), for when time is the budget.

Gumbel search must know its simulations in advance. This one can stop after any batch, and a part of its tree is a
tree too. It gathers the leaves of a batch with virtual losses. Each seat picks what is best for itself (max-n), and
with chance a move gains outcomes as it gains visits (progressive widening).
"""

import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from zero.search.gumbel import MASKED
from zero.search.leaves import Evaluator, Leaf
from zero.search.summary import ROOT, TreeSummary

# Values are in units of the largest return.
_EXPLORATION = 1.1
_PRIOR_TEMPERATURE = 2.5  # Gumbel search trains a policy that is too sharp for PUCT to explore with
_EVEN_PRIOR = 0.03  # the share that all candidates divide equally
_FIRST_PLAY_REDUCTION = 0.2  # how far below its parent an untried move is expected to be
_VIRTUAL_LOSS = 0.5
_VALUE_ERROR = 0.3  # the standard error of a move's value after one visit
_LEAST_SHARE = 0.1  # of the most visited move's visits, for another to be played

_OBJECT_BYTES = 900  # of a node and its edge
_SUMMARY_NODES = 160  # beside the moves of the root


class Edge(Struct, gc=False):
    move: int
    prior: float
    totals: list[float]  # by seat, the returns of all its visits
    outcomes: list["Node"] = []
    visits: int = 0
    pending: int = 0  # visits that wait for their leaf


class Node(Struct, gc=False):
    leaf: Leaf
    total: float  # of its visits, for the seat to move
    visits: int = 1
    edges: list[Edge] = []  # the likeliest first. Only the last may be untried.
    untried: np.ndarray | None = None  # the moves that have no edge yet, the likeliest first
    priors: np.ndarray | None = None  # by move

    @staticmethod
    def of(leaf: Leaf) -> "Node":
        return Node(leaf, leaf.values[leaf.seat])

    def after(self, move: int) -> list["Node"]:
        return next((edge.outcomes for edge in self.edges if edge.move == move), [])


Descent = list[tuple[Node, Edge]]


class Search:
    """The search of one live position. It reuses a node of `earlier`, from older trees, that has this position."""

    def __init__(self, evaluator: Evaluator, root: Leaf, earlier: Sequence[Node] = ()) -> None:
        self._evaluator, self._game = evaluator, evaluator.game
        self._low = self._high = root.values[root.seat]  # of all values, to scale returns that have no bound
        self.root = Node.of(root)
        self._open(self.root)
        while self._widen(self.root):
            pass
        if old := next((node for node in earlier if evaluator.are_alike(node.leaf.position, root.position)), None):
            self._adopt(old)

    def simulate(self) -> None:
        """Runs one batch of simulations."""
        wanted, new, repeats = self._evaluator.batch_size, list[Descent](), list[Descent]()
        for _ in range(2 * wanted):
            path, end = self._descend()
            if end:
                self._back_up(path, end)
            elif path[-1][1].pending > 1 and not self._game.chance:
                repeats.append(path)  # its virtual loss stays for now, to send the next descent elsewhere
            else:
                new.append(path)
            if len(new) == wanted:
                break
        for _, edge in itertools.chain(*repeats):
            edge.pending -= 1
        if new:
            ends = [path[-1] for path in new]
            leaves = self._evaluator.expand([node.leaf.position for node, _ in ends], [edge.move for _, edge in ends])
            for path, leaf in zip(new, leaves, strict=True):
                path[-1][1].outcomes.append(node := Node.of(leaf))
                self._back_up(path, node)

    def ranked(self) -> list[Edge]:
        """The moves of the root: the one to play, and then the most visited.

        Visits lag behind values, so it plays by a lower confidence bound, as Leela Zero and KataGo do.
        """
        edges = sorted(self.root.edges, key=lambda edge: -edge.visits)
        best = max((edge for edge in edges if edge.visits >= _LEAST_SHARE * edges[0].visits), key=self.lower_bound)
        return [best, *(edge for edge in edges if edge is not best)]

    def lower_bound(self, edge: Edge) -> float:
        return self.value(edge) - self._unit * _VALUE_ERROR / math.sqrt(max(1, edge.visits))

    def value(self, edge: Edge) -> float:
        """The mean value of a move of the root, for the seat that makes it."""
        seat = self.root.leaf.seat
        return edge.totals[seat] / edge.visits if edge.visits else self.root.leaf.values[seat]

    def line(self, edge: Edge) -> list[int]:
        """The principal variation, from that move on."""
        moves = [edge.move]
        while edge.outcomes and edge.outcomes[0].edges:
            if (edge := max(edge.outcomes[0].edges, key=lambda each: each.visits)).visits:
                moves.append(edge.move)
        return moves

    def policy(self) -> np.ndarray:
        """[moves]: shares of the visits. The priors count as one more, so that every candidate has some."""
        counts = np.zeros(self._game.num_moves, np.float32)
        for edge in self.root.edges:
            counts[edge.move] = edge.visits + edge.prior
        return counts / counts.sum()

    def summary(self) -> TreeSummary:
        """Every move of the root that was tried, and the most visited of the others. Its size is always the same."""
        rows, frontier, order = [(-1, 0, 0, 0.0)], list[tuple[float, int, int, Node, Edge]](), itertools.count()

        def offer(number: int, node: Node) -> None:
            for edge in node.edges:
                if edge.visits:
                    heapq.heappush(frontier, (-edge.visits if number else -math.inf, next(order), number, node, edge))

        offer(ROOT, self.root)
        most = 1 + len(frontier) + _SUMMARY_NODES
        while frontier and len(rows) < most:
            *_, parent, node, edge = heapq.heappop(frontier)
            offer(len(rows), edge.outcomes[0])
            rows.append((parent, edge.move, edge.visits, edge.totals[node.leaf.seat] / edge.visits))
        rows += rows[:1] * (1 + self._game.num_moves + _SUMMARY_NODES - len(rows))
        return TreeSummary(*map(np.array, zip(*rows, strict=True)))

    @property
    def _unit(self) -> float:
        return self._game.max_return if self._game.max_return < math.inf else (self._high - self._low) / 2 or 1.0

    def _descend(self) -> tuple[Descent, Node | None]:
        """Descends to a terminal node, or else to a move that needs a new outcome."""
        node, path, chance, unit = self.root, Descent(), self._game.chance, self._unit
        while True:
            edge = self._select(node, unit)
            path.append((node, edge))
            edge.pending += 1
            if not edge.outcomes or (chance and len(edge.outcomes) ** 2 < edge.visits + edge.pending):
                return path, None
            node = min(edge.outcomes, key=lambda each: each.visits) if chance else edge.outcomes[0]
            if node.leaf.is_terminal:
                node.visits += 1
                return path, node

    def _select(self, node: Node, unit: float) -> Edge:
        if not node.edges:
            self._open(node)
        seat, bonus, loss = node.leaf.seat, unit * _EXPLORATION * math.sqrt(node.visits), unit * _VIRTUAL_LOSS
        best, best_score, tried = node.edges[0], -math.inf, 0.0
        for edge in node.edges:
            if edge.visits:
                value = edge.totals[seat] / edge.visits
            else:
                value = node.total / node.visits - unit * _FIRST_PLAY_REDUCTION * math.sqrt(tried)
            count = 1 + edge.visits + edge.pending
            if (score := value + (bonus * edge.prior - loss * edge.pending) / count) > best_score:
                best, best_score = edge, score
            tried += edge.prior
        if best is node.edges[-1]:
            self._widen(node)
        return best

    def _open(self, node: Node) -> None:
        logits = self._evaluator.logits(node.leaf.position)
        weights, count = np.exp((logits - logits.max()) / _PRIOR_TEMPERATURE), int((logits > MASKED).sum())
        node.priors = weights * ((1 - _EVEN_PRIOR) / weights.sum()) + _EVEN_PRIOR / max(1, count)
        node.untried = np.argsort(-logits, kind="stable")[:count].astype(np.int32)
        self._widen(node)

    def _widen(self, node: Node) -> bool:
        """Adds an edge for the likeliest move that has none. No less likely move could be chosen before that one."""
        assert node.untried is not None and node.priors is not None
        if not len(node.untried):
            return False
        move, node.untried = int(node.untried[0]), node.untried[1:]
        node.edges.append(Edge(move, float(node.priors[move]), [0.0] * self._game.seats))
        return True

    def _back_up(self, path: Descent, end: Node) -> None:
        discount, returns, leaf = self._game.discount, end.leaf.values, end.leaf
        for node, edge in reversed(path):
            if discount != 1 or any(leaf.rewards):
                returns = [paid + discount * later for paid, later in zip(leaf.rewards, returns, strict=True)]
            for seat, each in enumerate(returns):
                edge.totals[seat] += each
            leaf = node.leaf
            node.total += returns[leaf.seat]
            node.visits += 1
            edge.visits += 1
            edge.pending -= 1
        self._low, self._high = min(self._low, returns[leaf.seat]), max(self._high, returns[leaf.seat])

    def _adopt(self, old: Node) -> None:
        """Takes over an old node's edges, but only for the root's moves: below a root, simpler rules may allow more."""
        known = {edge.move: edge for edge in old.edges if edge.visits}
        self.root.edges = [known.get(edge.move, edge) for edge in self.root.edges]
        self.root.visits += sum(edge.visits for edge in self.root.edges)
        self.root.total += sum(edge.totals[self.root.leaf.seat] for edge in self.root.edges)


def tree_size(node: Node) -> int:
    """A rough upper bound on the bytes of a node and its subtree."""
    return node.visits * (len(node.leaf.position) + _OBJECT_BYTES)
