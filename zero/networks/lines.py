"""Networks for games that are won by lines. In each block, cells inform the lines that hold them, and those lines
their cells. All compute the same function of the same weights, apart from rounding."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import ClassVar, NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu

from zero.games.game import Game
from zero.networks.heads import Heads
from zero.networks.layers import Linear, global_pool
from zero.networks.network import Network, Prediction

_LINE_SCALE = 0.3  # about ten lines pass through a cell
_DIRECT_SCALE = 10  # so that a single weight can learn as fast as the blocks
_LOGIT_BOUND = 6  # logits, either way
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # up and right

Block = tuple[Linear, Linear, Linear, Linear]  # to the lines, to the cells, from the whole board, and out


class _MessagePassing(Network):
    """The weights of these networks. The subclasses differ in how they lay out a batch, and in their outputs."""

    stem: Linear
    blocks: list[Block]
    heads: Heads
    direct: Linear | None  # from a cell's planes straight to its move
    game: Game = eqx.field(static=True)

    can_grow: ClassVar = True
    output_layers: ClassVar = ("heads", "direct")
    has_extra_logits: ClassVar = False

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        keys, planes = iter(jax.random.split(key, 4 * blocks + 3)), game.observation_spec.shape[-1]
        self.game = game
        self.stem = Linear(planes, channels, next(keys), 0.7)
        self.blocks = [_block(game, channels, keys) for _ in range(blocks)]
        self.heads = Heads(game, channels, next(keys), self.has_extra_logits)
        self.direct = Linear(planes, 1, next(keys), 0) if game.moves_are_cells else None

    def __call__(self, observation: Array) -> Prediction:
        return jax.tree.map(lambda x: x[0], self.on_batch(observation[None]))

    @abstractmethod
    def on_batch(self, observations: Array) -> Prediction: ...

    def _cell_outputs(self, x: Array, planes: Array) -> Array:
        """The blocks can be wildly wrong in positions unlike any in self-play, so their logits are bounded."""
        outputs = self.heads.cells.on_first_axis(x)
        if not self.direct:
            return outputs
        bounded = _LOGIT_BOUND * jnp.tanh(outputs[:1] / _LOGIT_BOUND)
        return jnp.concatenate([bounded + _DIRECT_SCALE * self.direct.on_first_axis(planes), outputs[1:]])


@final
class LineNet(_MessagePassing):
    """For lines of any shape. It multiplies by `game.lines`, which takes work in the square of the board."""

    kind: ClassVar = "lines"

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        no_lines = f"for games that are won by lines, and {game.name} is not. Try rings."
        return Network.why_unsuitable(game) or (no_lines if game.lines is None else None)

    def on_batch(self, observations: Array) -> Prediction:
        lines, columns = np.asarray(self.game.lines, observations.dtype), observations.shape[2]
        planes = observations.reshape(len(observations), len(lines), -1).transpose(2, 0, 1)
        x = self.stem.on_first_axis(planes)
        for to_lines, to_cells, pooled, out in self.blocks:  # x is [channels, batch, cells]
            cells = relu(x)
            seen = [cells, relu(to_lines.on_first_axis(cells @ lines)) @ (_LINE_SCALE * lines.T).astype(lines.dtype)]
            if self.game.column_policy:  # stones fall, so the cells above and below matter
                padded = jnp.pad(cells, ((0, 0), (0, 0), (columns, columns)))
                seen += [padded[..., 2 * columns :], padded[..., : -2 * columns]]
            bias = pooled.on_first_axis(global_pool(cells, (2,)))[..., None]
            x += out.on_first_axis(relu(to_cells.on_first_axis(jnp.concatenate(seen)) + bias))
        x = relu(x)
        outputs = self._cell_outputs(x, planes)
        return jax.vmap(self.heads, 1)(global_pool(x, (2,)), outputs)


class _Sliding(_MessagePassing):
    """For k in a row, where the lines are windows that slide over the board. It adds up shifted boards."""

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        fits = 0 < (game.k_in_a_row or 0) <= max(game.observation_spec.shape[:2])
        no_windows = f"for games won by k in a row, and {game.name} is not. Try rings."
        return Network.why_unsuitable(game) or (None if fits else no_windows)

    def on_batch(self, observations: Array) -> Prediction:
        batch, rows, columns, _ = observations.shape
        windows, planes = Windows(rows, columns, self.game.k_in_a_row or 0), observations.transpose(3, 1, 2, 0)
        x = self.stem.on_first_axis(planes)
        for to_lines, to_cells, pooled, out in self.blocks:  # x is [channels, rows, columns, batch]
            cells = relu(x)
            lines = relu(to_lines.on_first_axis(sum_over_cells(windows, cells)))
            seen = [cells, _LINE_SCALE * sum_over_windows(windows, lines)]
            if self.game.column_policy:
                padded = jnp.pad(cells, ((0, 0), (1, 1), (0, 0), (0, 0)))
                seen += [padded[:, 2:], padded[:, :-2]]
            bias = pooled.on_first_axis(global_pool(cells, (1, 2)))[:, None, None]
            x += out.on_first_axis(relu(to_cells.on_first_axis(jnp.concatenate(seen)) + bias))
        x = relu(x)
        outputs = self._cell_outputs(x, planes).reshape(-1, rows * columns, batch)
        return jax.vmap(self.heads, -1)(global_pool(x, (1, 2)), outputs)


@final
class WindowNet(_Sliding):
    kind: ClassVar = "windows"


@final
class WindowNet2(_Sliding):
    kind: ClassVar = "windows2"
    has_extra_logits: ClassVar = True


def _block(game: Game, channels: int, keys: Iterator[Array]) -> Block:
    return (
        Linear(channels, channels, next(keys), 0.4),
        Linear((4 if game.column_policy else 2) * channels, channels, next(keys)),
        Linear(2 * channels, channels, next(keys), 0.1),
        Linear(channels, channels, next(keys), 0.1),
    )


class Direction(NamedTuple):
    """The windows of one direction, which form a grid."""

    rows: int
    columns: int
    offsets: list[tuple[int, int]]  # of a window's cells, from the corner of the box around it


class Windows(NamedTuple):
    """The straight runs of k cells. Boards are [channels, rows, columns, batch], windows [channels, windows, batch]."""

    rows: int  # of the board
    columns: int
    k: int

    def directions(self) -> Iterator[Direction]:
        """The directions in which a window fits on the board."""
        reach = self.k - 1
        for up, right in _DIRECTIONS:
            rows, columns = self.rows - reach * up, self.columns - reach * abs(right)
            if rows > 0 and columns > 0:
                yield Direction(rows, columns, [(n * up, n * right + reach * (right < 0)) for n in range(self.k)])


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def sum_over_cells(windows: Windows, board: Array) -> Array:
    """For each window, the sum over its cells."""
    grids = (_sliding_sum(board, rows, columns, offsets) for rows, columns, offsets in windows.directions())
    return jnp.concatenate([grid.reshape(len(board), -1, board.shape[-1]) for grid in grids], axis=1)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def sum_over_windows(windows: Windows, x: Array) -> Array:
    """For each cell, the sum over the windows that hold it."""
    boards = []
    for rows, columns, offsets in windows.directions():
        grid, x = x[:, : rows * columns].reshape(len(x), rows, columns, -1), x[:, rows * columns :]
        padded = jnp.pad(grid, ((0, 0), (windows.rows - rows,) * 2, (windows.columns - columns,) * 2, (0, 0)))
        boards.append(_sliding_sum(padded, windows.rows, windows.columns, offsets))  # a window is its own half turn
    return sum(boards[1:], boards[0])


# Each sum is the other's transpose, and so its gradient. The gradients that JAX would derive are slower on a CPU.
sum_over_cells.defvjp(
    lambda windows, board: (sum_over_cells(windows, board), None),
    lambda windows, _, gradient: (sum_over_windows(windows, gradient),),
)
sum_over_windows.defvjp(
    lambda windows, x: (sum_over_windows(windows, x), None),
    lambda windows, _, gradient: (sum_over_cells(windows, gradient),),
)


def _sliding_sum(x: Array, rows: int, columns: int, offsets: list[tuple[int, int]]) -> Array:
    first, *others = (x[:, up : up + rows, right : right + columns] for up, right in offsets)
    return sum(others, first)
