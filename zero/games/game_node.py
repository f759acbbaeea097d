"""One game in progress. Each move makes a new node, so taking one back is going to the node before."""

from dataclasses import dataclass, field, replace

import numpy as np

from zero.games.batch import GameBatch, History, reward_error, step_states, take
from zero.games.game import Game, State
from zero.games.positions import Respell, illegal_move, parse_position


@dataclass(frozen=True, eq=False)
class GameNode:
    game: Game
    seed: int  # of the rolls, in a game of chance
    state: State  # of NumPy arrays
    returns: np.ndarray  # [seats], so far
    moves: tuple[int, ...] = ()
    before: "GameNode | None" = field(default=None, repr=False)
    komi: float | None = None  # of a game of Go whose state has been given one of its own
    fen: str = ""  # as in a `History`

    @staticmethod
    def start(game: Game, seed: int = 0, fen: str = "") -> "GameNode":
        batch = GameBatch(game, 1, [seed])
        if fen:
            batch.start_at(0, fen)
        return GameNode.of_batch(batch, 0)

    @staticmethod
    def of_batch(batch: GameBatch, row: int) -> "GameNode":
        """It does not know the nodes before it."""
        state, moves = take(batch.states, row), tuple(batch.moves[row])
        return GameNode(batch.game, int(batch.seeds[row]), state, batch.returns[row], moves, fen=batch.fens[row])

    @staticmethod
    def at(game: Game, text: str, near: "GameNode | None" = None, respell: Respell | None = None) -> "GameNode":
        """The node at the position `text`. Moves that the position shares with `near` are not played again."""
        position = parse_position(game, text, respell=respell)
        if near is None or (near.seed, near.fen) != (position.seed, position.fen):
            near = GameNode.start(game, position.seed, position.fen)
        if len((node := near.toward(position.moves)).moves) < len(position.moves):
            raise illegal_move(game, position, len(node.moves), node.state)
        return node

    def toward(self, moves: list[int]) -> "GameNode":
        """The node after those moves from this game's start, as far as they are legal."""
        node = self
        while node.before and list(node.moves) != moves[: len(node.moves)]:
            node = node.before
        for move in moves[len(node.moves) :]:
            if not node.state.legal[move]:
                break
            node = node.after(move)
        return node

    def after(self, move: int, state: State | None = None) -> "GameNode":
        """The node after a legal move. `state` replaces this node's state, to give another seat the turn."""
        before = take(state or self.state, None)
        now = take(step_states(self.game, before, np.array([move], np.int32), np.array([self.seed], np.uint32)), 0)
        node = replace(self, state=now, returns=self.returns + now.rewards, moves=(*self.moves, move), before=self)
        if not np.isfinite(now.rewards).all():
            raise reward_error(self.game, node.history)
        return node

    def line(self) -> list["GameNode"]:
        """The nodes from the start of the game to this one."""
        nodes = [self]
        while earlier := nodes[-1].before:
            nodes.append(earlier)
        return nodes[::-1]

    @property
    def history(self) -> History:
        return History(self.moves, self.seed, self.fen)

    @property
    def position(self) -> str:
        return self.history.text(self.game)
