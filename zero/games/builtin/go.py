"""Go with area scoring, no suicide and positional superko.

Each stone carries the *reach* of its chain: a bit set of the chain and the points next to it. Reach changes only
when chains join, and a chain's liberties are its reach and the empty points, so a move needs no flood fill.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.games.bitsets import count, pack, pack_table, shifted, union, unpack
from zero.games.display import numpy_for
from zero.games.game import CAPPED, Game, Opening, State, Symmetries
from zero.games.grid import go_move_names, neighbours, square_symmetries
from zero.games.standards import go_score

EMPTY = -1


class Board(NamedTuple):
    stones: Array  # [points] int8, a seat or EMPTY
    liberties: Array  # [points] int8, of the chain on each point, counted up to 5
    reach: Array  # [words, points] uint32; meaningless on empty points
    history: Array  # [2, words, positions] uint32, each seat's stones as bit sets, newest position first
    last_move: Array  # [] int32, -1 at the start
    komi: Array | None = None  # [] float32, in place of the game's own; see `with_komi`


@final
@dataclass(frozen=True)
class Go(Game):
    size: int
    komi: float = 7.5

    moves_are_cells = True
    has_owners = True
    state_layout = "go"
    planes = (
        "1 on each stone of the mover",
        "1 on each stone of the other side",
        "all 1 if the mover is Black",
        "all 1 if the last move was a pass",
    )

    @property
    def points(self) -> int:
        """The number of points on the board, which is also the number of the move `pass`."""
        return self.size * self.size

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        return go_move_names(self.size)

    @property
    def max_plies(self) -> int:
        return 2 * self.points

    @property
    def opening(self) -> Opening:
        """Stones near the edge are bad enough to decide a game, so openings avoid them."""
        margin, plies = (2, 4) if self.size >= 9 else (1, 2)
        inner = np.arange(self.points).reshape(self.size, self.size)[margin:-margin, margin:-margin]
        return Opening(plies, tuple(inner.ravel().tolist()), by_picture=True)

    @property
    def go_komi(self) -> float:  # type: ignore[override]
        return self.komi

    @property
    def rules_note(self) -> str:  # type: ignore[override]
        return (
            "Take turns to put a stone on an empty point. Stones that touch along a line form a chain, which is "
            "captured once no empty point touches it. No move may bring back an earlier position. Pass when there is "
            "nothing to gain: two passes end the game. Each side then scores its stones and the empty points that it "
            f"alone surrounds, and White gets {self.komi:g} more for moving second, which is called komi."
        )

    @property
    def anchor_playouts(self) -> tuple[int, ...]:  # type: ignore[override]
        """A playout is some hundred moves long, so the ladder is short."""
        return (16, 64) if self.size <= 9 else (16,)

    @cached_property
    def symmetries(self) -> Symmetries:
        cells = square_symmetries(self.size)
        return Symmetries(cells, np.pad(cells, ((0, 0), (0, 1)), constant_values=self.points))

    def init(self, key: Array) -> State:
        words = -(-self.points // 32)
        board = Board(
            stones=jnp.full(self.points, EMPTY, jnp.int8),
            liberties=jnp.zeros(self.points, jnp.int8),
            reach=jnp.zeros((words, self.points), jnp.uint32),
            history=jnp.zeros((2, words, self.max_plies), jnp.uint32),
            last_move=jnp.int32(-1),
        )
        start = jnp.int32(0)
        return State(start, jnp.ones(self.num_moves, bool), jnp.zeros(2), jnp.bool_(False), start, board)

    def play(self, state: State, move: Array, key: Array) -> State:
        board = self._place(state.board, state.seat.astype(jnp.int8), move)
        seat, ply = 1 - state.seat, state.ply + 1
        done = ((move == self.points) & (state.board.last_move == self.points)) | (ply == self.max_plies)
        result = jnp.where(done, jnp.sign(self._lead(board, done)), 0)
        legal = self._legal(board, seat.astype(jnp.int8))
        return State(seat, legal, jnp.stack([result, 0 - result]), done, ply, board)

    def observe(self, state: State) -> Array:
        stones, seat = state.board.stones, state.seat.astype(jnp.int8)
        flags = (jnp.full(self.points, flag) for flag in (seat == 0, state.board.last_move == self.points))
        return jnp.stack([stones == seat, stones == 1 - seat, *flags], axis=-1).reshape(self.size, self.size, -1)

    def set_up(self, stones: Array, seat: Array) -> State:
        """A game that starts from these stones, which are [points] as in `Board`. Every chain must have a liberty."""

        def add(point: Array, board: Board) -> Board:
            return self._place(board, stones[point], jnp.where(stones[point] == EMPTY, self.points, point))

        start = self.init(jax.random.key(0))
        board = lax.fori_loop(0, self.points, add, start.board)
        board = board._replace(history=board.history.at[..., 1:].set(0), last_move=start.board.last_move)
        return self.with_turn(start._replace(board=board), seat)

    def with_komi(self, state: State, komi: Array) -> State:
        """For GTP. A komi that is part of the state can change without recompiling."""
        return state._replace(board=state.board._replace(komi=komi))

    def with_turn(self, state: State, seat: Array) -> State:
        """Gives `seat` the turn, even after two passes or the move cap. In GTP, the controller ends the game."""
        own_pass = (seat != state.seat) & (state.board.last_move == self.points)
        board = state.board._replace(last_move=jnp.where(own_pass, -1, state.board.last_move))
        legal, ply = self._legal(board, seat.astype(jnp.int8)), jnp.minimum(state.ply, self.points)
        return State(seat, legal, state.rewards, jnp.bool_(False), ply, board)

    def for_search(self, state: State) -> State:
        """Two positions of history make superko simple ko. The legal moves of `state` itself stay exact."""
        return state._replace(board=state.board._replace(history=state.board.history[..., :2]))

    def owners(self, state: State) -> Array:
        black, white = (unpack(area, self.points) for area in self._areas(state.board, state.done))
        return jnp.where(black == white, EMPTY, white.astype(jnp.int8))

    def picture(self, state: State) -> np.ndarray:
        return state.board.stones.reshape(self.size, self.size)

    def why_illegal(self, state: State, move: int) -> str:
        stones, liberties, last = state.board.stones, state.board.liberties, state.board.last_move
        if stones[move] != EMPTY:
            return "That point is taken."
        around = numpy_for(stones).asarray(self.neighbours)
        beside = around[move]  # the move's own point stands in for those off the board
        capturable = (stones[beside] == 1 - state.seat) & (liberties[beside] == 1)
        is_free = (stones[beside] == EMPTY) & (beside != move)
        if not (capturable | is_free | ((stones[beside] == state.seat) & (liberties[beside] > 1))).any():
            return "It is suicide: the stone would have no liberty, and would capture nothing."
        takes_back = capturable.any() & (capturable == (beside == last)).all()
        if takes_back and ((stones[around[last]] != stones[last]) | (around[last] == last)).all():
            return "It is ko: a stone that has just captured one cannot be taken back at once. Play elsewhere first."
        return "It would bring back an earlier position, which the superko rule forbids."

    def capped(self, state: State) -> Array:
        return state.ply == self.max_plies

    def ending(self, state: State) -> str:
        return CAPPED if self.capped(state) else "two passes"

    def summary(self, state: State) -> str:
        return f"{self.ending(state)}, {go_score(float(jax.jit(Go.margin, static_argnums=0)(self, state)))}"

    def margin(self, state: State) -> Array:
        """Black's lead in points after komi, counting the board as it stands."""
        return self._lead(state.board, jnp.bool_(True))

    def _place(self, board: Board, seat: Array, move: Array) -> Board:
        """Add a stone, join its chains and lift what it captures. A pass names no point, so it changes none."""
        placed = jnp.arange(self.points) == move
        bit = jnp.where(jnp.arange(len(board.reach)) == move // 32, jnp.uint32(1) << (move % 32).astype(jnp.uint32), 0)
        touched = count(board.reach & bit[:, None]) > 0
        joined = touched & (board.stones == seat)
        captured = touched & (board.stones == 1 - seat) & (board.liberties == 1)
        stones = jnp.where(placed, seat, jnp.where(captured, EMPTY, board.stones))

        parts = jnp.where(placed[None], self.lone_reach, jnp.where(joined[None], board.reach, 0))
        reach = jnp.where((placed | joined)[None], union(parts, axis=1)[:, None], board.reach)
        position = pack(jnp.stack([stones == 0, stones == 1]))
        free = count(reach & ~(position[0] | position[1])[:, None])
        liberties = jnp.where(stones == EMPTY, 0, jnp.minimum(free, 5)).astype(jnp.int8)
        history = jnp.concatenate([position[..., None], board.history[..., :-1]], axis=-1)
        return Board(stones, liberties, reach, history, move, board.komi)

    def _legal(self, board: Board, seat: Array) -> Array:
        capturable = (board.stones == 1 - seat) & (board.liberties == 1)
        # A stone has a liberty if it is played next to one of these.
        gives_liberty = pack((board.stones == EMPTY) | capturable | ((board.stones == seat) & (board.liberties > 1)))
        black, white = board.history[..., 0]
        points = self._around(gives_liberty) & ~(black | white | self._repeats(board, seat, capturable))
        passing = pack_table(np.arange(self.num_moves)[None] == self.points)[0]
        return unpack(lax.optimization_barrier(points | passing), self.num_moves)  # or XLA redoes it for each point

    def _repeats(self, board: Board, seat: Array, capturable: Array) -> Array:
        """The set of moves that would bring back an earlier position. Exact, with no hashing.

        Such a position has all of the mover's stones and one more, and lacks just what that stone would capture.
        """
        own, theirs = jnp.where(seat == 0, board.history, board.history[::-1])  # each [words, positions]
        changed = own ^ own[:, :1]
        one_more = (lax.population_count(changed).sum(axis=0) == 1) & jnp.all(changed & own[:, :1] == 0, axis=0)
        bit = 32 * jnp.arange(len(changed))[:, None] + 31 - lax.clz(changed).astype(jnp.int32)
        point = jnp.where(changed != 0, bit, 0).max(axis=0)
        around = jnp.asarray(self.neighbours)[point]  # [positions, 4]
        captured = union(jnp.where(capturable[around][None], board.reach[:, around], 0), axis=2)
        same = one_more & jnp.all(theirs == theirs[:, :1] & ~captured, axis=0)
        return union(jnp.where(same[None], changed, 0), axis=1)

    def _areas(self, board: Board, needed: Array) -> Array:
        """[2, words]: each seat's stones and the empty points that they reach. The flood fill runs only while
        `needed` is true for some game of the batch."""
        stones = board.history[..., 0]

        def grow(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            wider = carry[0] | (jax.vmap(self._around)(carry[0]) & ~stones[::-1])
            return wider, jnp.any(wider != carry[0])

        return lax.while_loop(lambda carry: carry[1], grow, (stones, needed))[0]

    def _lead(self, board: Board, needed: Array) -> Array:
        """Black's lead after komi. Points that both sides reach cancel out."""
        black, white = self._areas(board, needed)
        return (count(black) - count(white)).astype(jnp.float32) - (self.komi if board.komi is None else board.komi)

    def _around(self, points: Array) -> Array:
        """The set of points next to a set of points."""
        column = np.arange(self.points) % self.size
        board, not_first, not_last = pack_table(np.stack([column >= 0, column > 0, column < self.size - 1]))
        sideways = shifted(points & not_last, 1) | shifted(points & not_first, -1)
        return (sideways | shifted(points, self.size) | shifted(points, -self.size)) & board

    @cached_property
    def neighbours(self) -> np.ndarray:
        return neighbours(self.size)

    @cached_property
    def lone_reach(self) -> np.ndarray:
        """[words, points]: the reach of a lone stone on each point."""
        near = np.eye(self.points, dtype=bool)
        np.put_along_axis(near, self.neighbours, True, axis=1)
        return pack_table(near).T
