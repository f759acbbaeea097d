"""The network for any board game whose structure is known: see `recipes.structure`."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import ClassVar, NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu

from zero.games.game import Game
from zero.networks import groups
from zero.networks.layers import Linear, OrbitConv, global_pool
from zero.networks.network import Network, Prediction
from zero.networks.resnet import pooling_block, through_blocks
from zero.recipes.encoded import EncodedGame
from zero.recipes.encoders.general import ADDED_PLANES
from zero.recipes.structure.tables import Tables
from zero.storage.structure import NEVER_LEGAL

_VALUE_WIDTH = 64
_MOST_KINDS = 96  # with more, moves are told apart by their direction, and not by their length
_MOST_ALIKE = 4  # kinds for moves that have the same cells, such as promotions


@final
class BoardNet(Network):
    """A ResNet on the board as the mover sees it, whose convolutions share weights between symmetric directions.

    A move's logit is read at its origin and at its target, with weights for its kind: its step in rows and columns.
    So what is learned of a move holds for the same move anywhere on the board, and for the other seat.
    """

    stem: Linear
    places: Linear  # a bias for each cell
    blocks: list[tuple[OrbitConv, Linear, OrbitConv]]
    cells: Linear  # for each cell: an owner logit, the parts of move logits, and two for the next legal moves
    summary: Linear
    others: Linear  # the logits of the moves that concern no cell
    value: Linear
    game: EncodedGame = eqx.field(static=True)

    kind: ClassVar = "board"
    can_grow: ClassVar = True
    output_layers: ClassVar = ("cells", "summary", "others", "value")

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        if isinstance(game, EncodedGame) and game.encoder.structure:
            return None
        return f"for the encoder general, on a game in which `zero check` finds pieces. Try resnet for {game.name}."

    def __init__(self, game: EncodedGame, blocks: int, channels: int, key: Array) -> None:
        self.game, keys, head = game, iter(jax.random.split(key, 3 * blocks + 6)), _policy_head(game)
        conv = partial(OrbitConv, orbits=self._tables.orbits)
        inputs = len(self._tables.view_features) + ADDED_PLANES
        if rules := self._tables.groups:
            inputs += groups.CONNECTION_PLANES * bool(rules.goals.size) + groups.LIBERTY_PLANES * rules.need_liberties
        self.stem = Linear(inputs, channels, next(keys))
        self.places = Linear(game.cells, channels, next(keys))
        self.blocks = [pooling_block(conv, channels, *islice(keys, 3)) for _ in range(blocks)]
        self.cells = Linear(channels, head.planes + 2, next(keys), 0.05)
        self.summary = Linear(2 * channels + 1, _VALUE_WIDTH, next(keys), 0.5)
        self.others = Linear(_VALUE_WIDTH, head.others, next(keys), 0.05)
        self.value = Linear(_VALUE_WIDTH, game.seats, next(keys), 0.05)

    @property
    def _tables(self) -> Tables:
        assert self.game.encoder.structure
        return self.game.encoder.structure

    def __call__(self, observation: Array) -> Prediction:
        return jax.tree.map(lambda x: x[0], self.on_batch(observation[None]))

    def on_batch(self, observations: Array) -> Prediction:
        tables, head, (batch, rows, columns, _) = self._tables, _policy_head(self.game), observations.shape
        x = observations.reshape(batch, rows * columns, -1).T  # as everything here, with the batch last
        is_second = x[len(x) - 1, 0] > 0

        def by_seat(array: Array, orders: np.ndarray) -> Array:
            """The rows of `array`, in the order that the mover's seat has."""
            if np.array_equal(*orders):
                return array if np.array_equal(orders[0], np.arange(len(array))) else array[orders[0]]
            return jnp.where(is_second[None], array[orders[1]], array[orders[0]])

        indicators = [(x[plane : plane + 1] == value).astype(x.dtype) for plane, value in tables.indicators]
        x = jnp.concatenate([x[:-ADDED_PLANES], *indicators, x[-ADDED_PLANES:]])
        features = np.append(tables.view_features, np.arange(len(tables.view_features), len(x)))
        view = (features[:, None] * rows * columns + tables.view_cells[None]).ravel()
        x = by_seat(x.reshape(-1, batch), np.stack([np.arange(len(view)), view])).reshape(-1, rows, columns, batch)
        x = jnp.concatenate([x, *(each.astype(x.dtype) for each in _group_planes(tables, x, is_second))])
        x = self.stem.on_first_axis(x) + self.places.weight.T.reshape(-1, rows, columns, 1)
        x = through_blocks(self.blocks, x)

        outputs, next_legal = jnp.split(self.cells.on_first_axis(x), [head.planes])
        as_mover_sees = np.stack([np.arange(rows * columns), tables.view_cells])
        next_legal = jnp.stack([by_seat(each.reshape(-1, batch), as_mover_sees) for each in jnp.unstack(next_legal)])
        if tables.drop_axis is not None:
            lines = outputs[1:].sum(axis=1 + tables.drop_axis, keepdims=True)
            outputs = jnp.concatenate([outputs[:1], jnp.broadcast_to(lines, outputs[1:].shape)])
        outputs = outputs.reshape(-1, batch)
        owners = outputs[: rows * columns]
        lead = 4 * jnp.tanh(owners / 2).mean(axis=0, keepdims=True)  # in pieces, which the value often follows
        summary = relu(self.summary.on_first_axis(jnp.concatenate([global_pool(x, (1, 2)), lead])))
        outputs = jnp.concatenate([outputs, self.others.on_first_axis(summary), jnp.zeros_like(lead)])
        logits, *more = (by_seat(outputs, orders) for orders in head.parts)
        as_seat_0_sees = np.stack([np.arange(rows * columns), tables.view_cells[tables.turn_cells]])
        values, owners = self.value.on_first_axis(summary), by_seat(owners, as_seat_0_sees)
        return Prediction(sum(more, logits).T, values.T, owners.T, next_legal.T)


def _group_planes(tables: Tables, x: Array, is_second: Array) -> Iterator[Array]:
    """`x` are the features in the mover's view."""
    if (rules := tables.groups) is None:
        return

    def by_seat(first: np.ndarray, second: np.ndarray) -> Array:
        """From two masks of [..., cells], each in its seat's observation."""
        first, second = (
            each.reshape(*each.shape[:-1], *x.shape[1:3], 1) for each in (first, second[..., tables.view_cells])
        )
        is_first = jnp.broadcast_to(~is_second, (*first.shape[:-1], len(is_second)))
        return is_first & first | ~is_first & second

    def pieces(owners: np.ndarray) -> Array:
        return jnp.stack([abs(x[np.flatnonzero(owners == side)]).sum(axis=0) > 0 for side in (1, -1)])

    sides = pieces(tables.owners[0])
    if (second := tables.owners[1][tables.view_features]).tolist() != tables.owners[0].tolist():
        sides = sides & ~is_second[None, None, None] | pieces(second) & is_second[None, None, None]
    empty = by_seat(*[rules.on_board[None]] * 2) & ~(sides[:1] | sides[1:])
    if rules.goals.size:
        goals = (np.stack([rules.goals[seat], rules.goals[1 - seat][:, tables.turn_cells]]) for seat in (0, 1))
        yield groups.connection_planes(rules.neighbours, sides, empty, by_seat(*goals))
    if rules.need_liberties:
        yield groups.liberty_planes(rules.neighbours, sides, empty)


class _PolicyHead(NamedTuple):
    planes: int  # of outputs for each cell, the owner's first
    others: int
    parts: list[np.ndarray]  # each [2, moves]: the outputs that add up to the logits. Planes, others, and then a zero.


@cache
def _policy_head(game: EncodedGame) -> _PolicyHead:
    tables = game.encoder.structure
    assert tables
    cells = np.stack([tables.targets, tables.origins])  # [2, seats, moves]
    cells[:, 1] = np.where(cells[:, 1] < 0, cells[:, 1], np.argsort(tables.view_cells)[cells[:, 1].clip(min=0)])
    has_cell, kinds = (cells >= 0).any(axis=0), _kinds(cells, game.observation_spec.shape[1], tables.targets)
    parts, planes = list[np.ndarray](), 1
    for each in cells:
        used, plane = np.unique(kinds[each >= 0], return_inverse=True)
        (part := np.full(each.shape, -1))[each >= 0] = (planes + plane) * game.cells + each[each >= 0]
        parts, planes = parts + [part] * bool(len(used)), planes + len(used)
    # Moves that were never legal share the first of the others.
    is_other = (~has_cell & (tables.targets != NEVER_LEGAL)).any(axis=0)
    parts[0] = np.where(has_cell, parts[0], planes * game.cells + (np.cumsum(is_other) * is_other)[None])
    others = 1 + int(is_other.sum())
    return _PolicyHead(planes, others, [np.where(part < 0, planes * game.cells + others, part) for part in parts])


def _kinds(cells: np.ndarray, columns: int, targets: np.ndarray) -> np.ndarray:
    """[seats, moves]: a number for each step from origin to target, and for each move of several with equal cells."""
    steps = np.diff(np.divmod(cells, columns), axis=1)[:, 0] * (cells >= 0).all(axis=0, keepdims=True)
    ranks, counts = np.zeros_like(targets), dict[tuple[int, ...], int]()
    for seat, move in zip(*np.nonzero((cells >= 0).any(axis=0)), strict=True):
        key = (seat, *cells[:, seat, move])
        ranks[seat, move] = min(counts.get(key, 0), _MOST_ALIKE - 1)
        counts[key] = counts.get(key, 0) + 1
    for told_apart in (steps, np.sign(steps)):
        keys = np.stack([*told_apart, *(cells >= 0), ranks]).reshape(5, -1)
        if (kinds := np.unique(keys, axis=1, return_inverse=True)[1]).max() < _MOST_KINDS:
            break
    return kinds.reshape(targets.shape)
