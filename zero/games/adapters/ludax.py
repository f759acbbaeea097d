"""`ludax:NAME` and `my_game.ldx`: a game that Ludax compiles to JAX from its description.

Ludax numbers cells from the top left. Here they lie on a grid whose bottom row is first, and they name the moves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, final

import jax.numpy as jnp
import ludax.games
import numpy as np
from jax import Array

from zero.errors import UsageError, suggest
from zero.games.adapters.ludax_description import Description
from zero.games.display import numpy_for
from zero.games.game import BoardStyle, Game, State
from zero.games.grid import cell_names

_ON_SQUARES = {
    "nw": (1, -1),
    "n": (1, 0),
    "ne": (1, 1),
    "w": (0, -1),
    "e": (0, 1),
    "sw": (-1, -1),
    "s": (-1, 0),
    "se": (-1, 1),
}
_ON_HEXAGONS = {
    "nw": (1, 0),
    "ne": (1, 1),
    "w": (0, -1),
    "e": (0, 1),
    "sw": (-1, -1),
    "se": (-1, 0),
}  # both in Ludax's order
_LEAST_CAP = 300  # of a game in which pieces move
_SCORED = ("function_score", "result_by_score")


class Board(NamedTuple):
    state: Any  # Ludax's
    first: Array  # the player who is seat 0
    moves_again: Array  # the seat to move made the last move too


def bundled_file(game: str) -> Path:
    if game not in ludax.games.__all__:
        raise UsageError(
            f"Ludax has no game {game!r}. {suggest(game, ludax.games.__all__)} Name a file as my_game.ldx."
        )
    return Path(ludax.games.__file__).with_name(f"{game}.ldx")


def ludax_game(name: str, file: Path, data: bytes, options: dict[str, Any]) -> Game:
    if odd := set(options) - {"max_plies"}:
        raise UsageError(f"{name} has no option {odd.pop()!r}. Its only one is max_plies.")
    description = Description(file, data)
    return Ludax(name, description, description.environment(), options.get("max_plies"))


@final
@dataclass(frozen=True)
class Ludax(Game):
    description: Description
    env: Any
    cap: int | None

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        return tuple(self._actions)

    @cached_property
    def max_plies(self) -> int:
        if self.cap is not None:
            return self.cap
        if self.description.uses("play_move"):
            return max(_LEAST_CAP, 2 * self.env.board_size)
        return self.env.board_size * (
            1 + self.description.uses("force_pass") + 2 * self.description.uses("effect_capture")
        )

    @cached_property
    def moves_are_cells(self) -> bool:
        return not self.description.uses("play_move") and bool((self._grid >= 0).all())

    def init(self, key: Array) -> State:
        state = self.env.init(key)
        return self._state(Board(state, state.current_player, jnp.bool_(False)))

    def play(self, state: State, move: Array, key: Array) -> State:
        before, first, _ = state.board
        after = self.env.step(before, jnp.asarray([*self._actions.values()])[move])
        return self._state(Board(after, first, after.current_player == before.current_player))

    def observe(self, state: State) -> Array:
        """The mover's pieces of each kind, the opponent's, and then whatever else the rules depend on."""
        inner, player, grid = state.board.state.game_state, state.board.state.current_player, self._grid
        planes = [(kind == side)[grid] & (grid >= 0) for side in (player, 1 - player) for kind in inner.board]
        facts = [state.seat == 1, state.board.moves_again]
        if self.description.uses("mask_prev_move"):
            planes += [(grid == inner.previous_actions[side]) & (grid >= 0) for side in (player, 1 - player)]
        elif self.description.uses("effect_extra_turn"):  # the piece that may have to go on
            planes.append((grid == inner.previous_actions[-1]) & (grid >= 0) & state.board.moves_again)
        if self.description.uses("phase_once_through"):
            facts.append(inner.phase_idx / 4)
        if self.description.uses(*_SCORED):
            facts += [jnp.arcsinh(inner.scores[side]) / 4 for side in (player, 1 - player)]
        return jnp.stack([*planes, *(jnp.broadcast_to(each, grid.shape) for each in facts)], axis=-1)

    @cached_property
    def board_style(self) -> BoardStyle:  # type: ignore[override]
        squares: Any = "chequered" if self.description.uses("play_move") else "squares"
        pieces = dict[str, str]()
        for name in (each.strip('"') for each in self.env.game_info.piece_names):
            free = (each for each in name.upper() + ascii_uppercase if each.isalpha() and each not in pieces)
            pieces[next(free, str(len(pieces)))] = name[:32]
        off_board = tuple(np.flatnonzero(self._grid < 0).tolist())
        return BoardStyle("hexagons_left" if self._steps is _ON_HEXAGONS else squares, pieces, off_board=off_board)

    def picture(self, state: State) -> np.ndarray:
        players = state.board.state.game_state.board.max(axis=0)[self._grid].astype(np.int32)
        return numpy_for(players).where((players < 0) | (self._grid < 0), -1, (players - state.board.first) % 2)

    def piece_kinds(self, state: State) -> np.ndarray:
        return state.board.state.game_state.board.argmax(axis=0)[self._grid]

    def caption(self, state: State) -> str | None:
        if not self.description.uses(*_SCORED):
            return None
        scores, first = state.board.state.game_state.scores, state.board.first
        return f"Scores: Black {scores[first]:g}, White {scores[1 - first]:g}."

    def summary(self, state: State) -> str:
        black, white = ((self.picture(state) == seat).sum() for seat in (0, 1))
        return f"Black has {black} on the board, and White {white}" * self.description.uses("play_move", "effect_flip")

    def _state(self, board: Board) -> State:
        state, first, _ = board
        legal, rewards = state.legal_action_mask[np.array([*self._actions.values()])], jnp.roll(state.rewards, -first)
        return State((state.current_player - first) % 2, legal, rewards, state.terminated, jnp.int32(0), board)

    @cached_property
    def _grid(self) -> np.ndarray:
        """[rows, columns]: Ludax's number of each cell, or -1. A row of hexagons is half a cell left of the last."""
        info = self.env.game_info
        if side := info.hex_diameter:
            on_board = abs(np.indices((side, side)).sum(axis=0) - side + 1) <= side // 2
        else:
            on_board = np.ones(info.board_dims, bool)
        return np.where(on_board, on_board.cumsum().reshape(on_board.shape) - 1, -1)[::-1]

    @cached_property
    def _actions(self) -> dict[str, int]:
        """Ludax's number of each move, by its name. Moves that would leave the board are left out."""
        count, passes = int(self.env.num_actions), self.description.uses("force_pass")
        moves = dict(self._moves())
        each_way = self.env.board_size * self._moves_per_cell
        ways = range((count - passes) // each_way)  # several if a piece has two ways to make one step
        named = {
            name + f".{way + 1}" * bool(way): way * each_way + action for way in ways for name, action in moves.items()
        }
        return named | ({"pass": count - 1} if passes else {})

    @property
    def _steps(self) -> dict[str, tuple[int, int]]:
        return _ON_HEXAGONS if self.env.game_info.num_directions == len(_ON_HEXAGONS) else _ON_SQUARES

    @property
    def _moves_per_cell(self) -> int:
        uses = self.description.uses
        return self.env.board_size if uses("move_slide") else len(self._steps) if uses("play_move") else 1

    def _moves(self) -> Iterator[tuple[str, int]]:
        cells = {place: int(number) for place, number in np.ndenumerate(self._grid) if number >= 0}
        rows, columns = self._grid.shape
        names = dict(zip(np.ndindex(rows, columns), cell_names(rows, columns, ascii_lowercase), strict=True))
        uses = self.description.uses
        for (row, column), number in cells.items():
            name, first = names[row, column], number * self._moves_per_cell
            if uses("play_place"):
                yield name, number
            for direction, (word, (up, right)) in enumerate(self._steps.items() if uses("play_move") else ()):
                ray = [
                    to for n in range(1, max(self._grid.shape)) if (to := (row + n * up, column + n * right)) in cells
                ]
                if uses("move_slide"):
                    yield from ((name + names[to], first + cells[to]) for to in ray)
                elif ray:
                    yield f"{name}-{word}", first + direction
