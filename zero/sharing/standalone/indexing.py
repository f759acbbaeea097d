"""Reading and writing at places that are only known when the page runs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jax import lax

from zero.sharing.standalone.arithmetic import as_rows, elementwise, expression, stored
from zero.sharing.standalone.machine import Machine, Value

_INT = np.dtype(np.int32)
_OUTSIDE = "-(2 ** 30)"  # keeps any place negative


class Places(NamedTuple):
    """Places in a flattened array, each the sum of a part that is known now and of one that the page computes."""

    known: np.ndarray
    computed: Value

    @property
    def operands(self) -> tuple[np.ndarray, np.ndarray]:
        return self.known, np.broadcast_to(self.computed.addresses, self.known.shape)


def take(machine: Machine, value: Value, places: Places, filler: Value | None = None) -> Value:
    result = machine.allocate(places.known.shape, value.dtype, value.is_fixed and places.computed.is_fixed)
    read, more = ("y < 0 ? E[x] : B[y]", [filler.addresses]) if filler else ("B[y]", [])
    loop = f"for (let x = 0; x < s0; x++) {{ const y = (C(x) + D[x]) | 0; A[x] = {read}; }}"
    operands = (result.addresses, value.addresses, *places.operands, *more)
    machine.emit(loop, [places.known.size], *operands, is_fixed=result.is_fixed)
    return result


def put(machine: Machine, into: Value, places: Places, updates: Value, combine: str = "b") -> Value:
    """This changes `into`. `combine` is an expression of the old number `a` and the new one `b`."""
    write = f"if (y >= 0) {{ const a = A[y], b = B[x]; A[y] = {stored(combine, into.dtype)}; }}"
    loop = f"for (let x = 0; x < s0; x++) {{ const y = (C(x) + D[x]) | 0; {write} }}"
    operands = (into.addresses, updates.addresses, *places.operands)
    machine.emit(loop, [places.known.size], *operands, is_fixed=into.is_fixed)
    return into


def slice_at(machine: Machine, shape: Sequence[int], sizes: Sequence[int], starts: Sequence[Value]) -> Places:
    """The places of a block, which is moved to lie within the array. The axes after the `starts` start at 0."""
    computed = _offset(machine, shape, sizes, dict(enumerate(starts)), clips=True)
    return Places(_numbered(shape)[tuple(map(slice, sizes))], computed)


def updated(machine: Machine, value: Value, places: Places, updates: Value, combine: str = "b") -> Value:
    is_fixed = value.is_fixed and places.computed.is_fixed and updates.is_fixed
    return put(
        machine, machine.copy(value, machine.allocate(value.shape, value.dtype, is_fixed)), places, updates, combine
    )


def gather(machine: Machine, value: Value, indices: Value, options: Any) -> Value:
    fills = options["mode"] == lax.GatherScatterMode.FILL_OR_DROP
    places = _slices(machine, value.shape, options["slice_sizes"], indices, options["dimension_numbers"], not fills)
    return take(machine, value, places, machine.constant(options["fill_value"], value.dtype) if fills else None)


def scatter(machine: Machine, name: str, value: Value, indices: Value, updates: Value, options: Any) -> Value:
    """`name` is the primitive that combines, or empty. A scatter writes where the gather with its numbers reads."""
    numbers, windows = lax.GatherDimensionNumbers(*options["dimension_numbers"]), iter(options["dimension_numbers"][0])
    dropped = (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    sizes = [1 if axis in dropped else updates.shape[next(windows)] for axis in range(len(value.shape))]
    places = _slices(machine, value.shape, sizes, indices, numbers, options["mode"] == lax.GatherScatterMode.CLIP)
    return updated(machine, value, places, updates, expression(name, value.dtype) if name else "b")


def sorted_by(
    machine: Machine, keys: Sequence[Value], values: Sequence[Value], axis: int, sign: int = 1
) -> list[Value]:
    """The values in the stable order of the keys along an axis, and last that order. A `sign` of -1 descends."""
    rows = [as_rows(each, [axis]) for each in keys]
    table = Value(np.stack([each.addresses for each in rows], -1), None, all(each.is_fixed for each in keys))
    order, (*_, length, count) = machine.allocate(rows[0].shape, _INT, table.is_fixed), table.shape
    sizes, table = [order.addresses.size, length, count, sign], machine.contiguous(table)
    machine.emit(
        "argsort(m, A(0), B(0), s0, s1, s2, s3);", sizes, order.addresses, table.addresses, is_fixed=order.is_fixed
    )
    places = Places(np.broadcast_to(_numbered(order.shape)[..., :1], order.shape), order)
    found = (*(take(machine, as_rows(each, [axis]), places) for each in values), order)
    return [each.moved(np.moveaxis, -1, axis) for each in found]


def _slices(
    machine: Machine, shape: Sequence[int], sizes: Sequence[int], indices: Value, numbers: Any, clips: bool
) -> Places:
    """The places that `lax.gather` reads."""
    batch, dropped = indices.shape[:-1], (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    starts = {axis: indices.moved(np.take, n, -1) for n, axis in enumerate(numbers.start_index_map)}
    within = _numbered(shape)[tuple(map(slice, sizes))].squeeze(dropped)
    known, grid = np.zeros(batch, np.int32), np.indices(batch, np.int32)
    for axis, of_indices in zip(numbers.operand_batching_dims, numbers.start_indices_batching_dims, strict=True):
        known += grid[of_indices] * math.prod(shape[axis + 1 :])
    batch_axes = [axis for axis in range(len(batch) + within.ndim) if axis not in numbers.offset_dims]
    computed = _offset(machine, shape, sizes, starts, clips).moved(np.broadcast_to, batch)
    return Places(
        np.asarray(np.expand_dims(known, numbers.offset_dims) + np.expand_dims(within, batch_axes)),
        computed.moved(np.expand_dims, numbers.offset_dims),
    )


def _offset(
    machine: Machine, shape: Sequence[int], sizes: Sequence[int], starts: dict[int, Value], clips: bool
) -> Value:
    """Where a block begins in the flattened array. If it sticks out and is not clipped, that is far below 0."""
    text = "a + Math.min(Math.max(b, 0), c) * d" if clips else f"a < 0 || b < 0 || b > c ? {_OUTSIDE} : a + b * d"
    offset = machine.constant(0, _INT)
    for axis, start in starts.items():
        last, stride = (
            machine.constant(each, _INT) for each in (shape[axis] - sizes[axis], math.prod(shape[axis + 1 :]))
        )
        offset = elementwise(machine, text, _INT, offset, start, last, stride)
    return offset


def _numbered(shape: Sequence[int]) -> np.ndarray:
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
