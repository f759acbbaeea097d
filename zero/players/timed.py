"""A player that searches for a set time, and keeps its tree from one move to the next."""

import time
from collections.abc import Iterator, Sequence
from typing import final

import jax
import numpy as np

from zero.games.batch import History, take
from zero.games.game import Game, State
from zero.networks.network import Network
from zero.players.player import Choice, Player
from zero.recipes.encoded import EncodedGame
from zero.runtime.devices import Devices
from zero.search.leaves import Evaluator
from zero.search.puct import Node, Search, tree_size

_LEAVES = (16, 64)  # in a batch, on a CPU and on an accelerator
_TREE_BYTES = 2**30  # a search stops when its tree reaches this size
_KEPT_BYTES = 2**28  # of the trees of other games than the newest
_FURTHEST = 8  # a kept tree is reused up to this many moves later


@final
class TimedPlayer(Player):
    stochastic = False  # its moves vary only with the machine's pace, so a repeated opening counts only once
    batch_size = 1

    def __init__(self, game: EncodedGame, devices: Devices, network: Network, seconds: float) -> None:
        self.seconds, self._encoded = seconds, game
        self.memory = sum(leaf.nbytes for leaf in jax.tree.leaves(network))
        self._network = jax.device_put(network, devices.mesh.local_devices[0])
        self._leaves, self._is_compiled = _LEAVES[devices.platform != "cpu"], False
        self._kept: dict[tuple[int, ...], list[Node]] = {}  # by a game's seed and moves, the oldest first

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        """Searches one game after another, so that each has the machine to itself, as it would with an engine."""
        choices = []
        for row, history in enumerate(histories):
            if not self._is_compiled:
                self.start(take(states, row), history, rng)
            deadline = time.monotonic() + self.seconds
            search = self.start(take(states, row), history, rng)
            search.simulate()  # however short the time, so that there is a tree to show
            for _ in think(search, deadline):
                pass
            choices.append(choice := choice_of(search))
            self.keep(History([*history.moves, choice.move], history.seed), search.root.after(choice.move))
        return jax.tree.map(lambda *rows: np.stack(rows), *choices)

    def start(self, state: State, history: History, rng: np.random.Generator) -> Search:
        """A search of one position, which goes on from a tree that was kept earlier in its game."""
        evaluator, earlier = Evaluator(self._encoded, self._network, self._leaves, rng), list[Node]()
        for played in range(len(history.moves), -1, -1)[: _FURTHEST + 1]:
            if earlier := self._kept.pop((history.seed, *history.moves[:played]), []):
                for move in history.moves[played:]:
                    earlier = [child for node in earlier for child in node.after(move)]
                break
        search, self._is_compiled = Search(evaluator, evaluator.root(state), earlier), True
        return search

    def keep(self, history: History, nodes: list[Node]) -> None:
        """Keeps subtrees for the next move. `nodes` are the positions that may follow `history`."""
        size = sum(tree_size(node) for kept in self._kept.values() for node in kept)
        while size > _KEPT_BYTES:
            size -= sum(map(tree_size, self._kept.pop(next(iter(self._kept)))))
        if nodes:
            self._kept[history.seed, *history.moves] = nodes

    def close(self) -> None:
        self._kept.clear()


def think(search: Search, deadline: float) -> Iterator[Search]:
    """Yields the search after each batch, until another would end after `deadline`. A forced move gets one batch."""
    now, took = time.monotonic(), 0.0
    while now + took < deadline and tree_size(search.root) < _TREE_BYTES:
        search.simulate()
        took, now = time.monotonic() - now, time.monotonic()
        yield search
        if len(search.root.edges) == 1:
            return


def choice_of(search: Search) -> Choice:
    best = search.ranked()[0]
    return Choice(best.move, search.value(best), search.policy(), search.summary())
