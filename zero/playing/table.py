"""One game in progress. Each move makes a new table, so taking one back is going to the table before."""

from dataclasses import dataclass, field, replace

import numpy as np

from zero.agents.positions import parse_position, why_illegal
from zero.agents.tables import position_text, start_states, step_states, take
from zero.errors import UsageError
from zero.games.game import Game, State


@dataclass(frozen=True, eq=False)
class Table:
    game: Game
    seed: int  # of the rolls, in a game of chance
    state: State  # of NumPy arrays
    returns: np.ndarray  # [seats], so far
    moves: tuple[int, ...] = ()
    before: "Table | None" = field(default=None, repr=False)

    @staticmethod
    def start(game: Game, seed: int = 0) -> "Table":
        return Table(game, seed, take(start_states(game, np.array([seed], np.uint32)), 0), np.zeros(game.seats))

    @staticmethod
    def at(game: Game, text: str) -> "Table":
        position = parse_position(game, text)
        table = Table.start(game, position.seed)
        for number, move in enumerate(position.moves, 1):
            if not table.state.legal[move]:
                raise UsageError(f"{position.where}: move {number}, {why_illegal(game, move, table.state.legal)}")
            table = table.after(move)
        return table

    def after(self, move: int, state: State | None = None) -> "Table":
        """The caller has seen that it is legal. `state` stands in for this one's, to give another seat the turn."""
        before = take(state or self.state, None)
        now = take(step_states(self.game, before, np.array([move], np.int32), np.array([self.seed], np.uint32)), 0)
        return replace(self, state=now, returns=self.returns + now.rewards, moves=(*self.moves, move), before=self)

    @property
    def position(self) -> str:
        """As a positions file has it."""
        return position_text(self.game, self.moves, self.seed) or "-"
