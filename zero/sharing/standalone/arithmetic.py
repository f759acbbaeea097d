"""JAX's arithmetic as JavaScript: element by element, along axes, and as matrix products."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from zero.sharing.standalone.machine import Machine, Untranslatable, Value

_AS_IN_MATH = (
    "abs acos acosh asin asinh atan atanh cbrt ceil cos cosh exp expm1 floor log log1p sign sin sinh sqrt tan tanh"
)
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "pow": "**", "and": "&", "or": "|", "xor": "^"}
_SIGNS |= {
    "eq": "===",
    "ne": "!==",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq_to": "===",
    "lt_to": "<",
    "le_to": "<=",
}

# Of the operands a, b and c. BITS is the width of the first, and MASK has that many ones.
EXPRESSIONS = {
    **{name: f"Math.{name}(a)" for name in _AS_IN_MATH.split()},
    **{name: f"Math.{name}(a, b)" for name in ("atan2", "max", "min")},
    **{name: f"a {sign} b" for name, sign in _SIGNS.items()},
    "add_any": "a + b",
    "neg": "-a",
    "square": "a * a",
    "exp2": "2 ** a",
    "rsqrt": "1 / Math.sqrt(a)",
    "logistic": "1 / (1 + Math.exp(-a))",
    "erf_inv": "inverseErf(a)",
    "is_finite": "Number.isFinite(a)",
    "clamp": "Math.min(Math.max(a, b), c)",
    "not": "a ^ MASK",
    "shift_left": "b >>> 0 < BITS ? a << b : 0",
    "shift_right_logical": "b >>> 0 < BITS ? (a & MASK) >>> b : 0",
    "shift_right_arithmetic": "a << (32 - BITS) >> (32 - BITS) >> Math.min(b >>> 0, 31)",
    "population_count": "countBits(a & MASK)",
    "clz": "Math.clz32(a & MASK) - 32 + BITS",
    "random_seed": "keyOf(0, a)",
    "random_fold_in": "foldIn(a, b)",
}
_OF_INTEGERS = {"mul": "Math.imul(a, b)", "square": "Math.imul(a, a)", "div": "b ? a / b : -1", "rem": "b ? a % b : a"}
_STORED_AS = {
    "bool": "({}) ? 1 : 0",
    "int8": "({}) << 24 >> 24",
    "int16": "({}) << 16 >> 16",
    "int32": "({}) | 0",
    "uint8": "({}) & 255",
    "uint16": "({}) & 65535",
    "uint32": "({}) >>> 0",
    "float32": "Math.fround({})",
    "key<fry>": "{}",  # the number of a key in the list of `random.js`
}


def expression(name: str, dtype: Any) -> str:
    """A primitive of `EXPRESSIONS`, for a first operand of this type."""
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return EXPRESSIONS[name]
    text = _OF_INTEGERS.get(name, EXPRESSIONS[name]) if dtype.kind in "iu" else EXPRESSIONS[name]
    bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    return text.replace("BITS", str(bits)).replace("MASK", str(2**bits - 1))


def stored(text: str, dtype: Any) -> str:
    if str(dtype) not in _STORED_AS:
        raise Untranslatable(f"computes in {dtype}")
    return _STORED_AS[str(dtype)].format(text)


def elementwise(machine: Machine, text: str, dtype: Any, *operands: Value) -> Value:
    """An expression of `a`, `b`..., which are broadcast against each other."""
    addresses = np.broadcast_arrays(*(each.addresses for each in operands))
    result = machine.allocate(addresses[0].shape, dtype, all(each.is_fixed for each in operands))
    reads = ", ".join(f"{name} = {operand}[x]" for name, operand in zip("abcd"[: len(operands)], "BCDE", strict=False))
    loop = f"for (let x = 0; x < s0; x++) {{ const {reads}; A[x] = {stored(text, dtype)}; }}"
    machine.emit(loop, [result.addresses.size], result.addresses, *addresses, is_fixed=result.is_fixed)
    return result


def convert(machine: Machine, value: Value, dtype: np.dtype) -> Value:
    if dtype.kind == "b":
        return elementwise(machine, "a !== 0", dtype, value)
    if value.dtype.kind == "f" and dtype.kind in "iu":
        return elementwise(
            machine, f"Math.min(Math.max(a, {np.iinfo(dtype).min}), {np.iinfo(dtype).max})", dtype, value
        )
    return value._replace(dtype=dtype) if np.can_cast(value.dtype, dtype) else elementwise(machine, "a", dtype, value)


def bitcast(machine: Machine, value: Value, dtype: np.dtype) -> Value:
    if dtype.itemsize != value.dtype.itemsize:
        raise Untranslatable(f"reads {value.dtype} as {dtype}")
    bits = "bitsOf(a)" if value.dtype.kind == "f" else "a"
    return elementwise(machine, f"floatOf({bits})" if dtype.kind == "f" else bits, dtype, value)


def reduce(machine: Machine, name: str, value: Value, axes: Sequence[int]) -> Value:
    rows = as_rows(value, axes)
    if not rows.shape[-1]:
        return machine.constant(np.full(rows.shape[:-1], identity(name, value.dtype)))
    return _fold(machine, name, rows, machine.allocate(rows.shape[:-1], value.dtype, value.is_fixed), "", "A[row] = a;")


def accumulate(machine: Machine, name: str, value: Value, axis: int, reverse: bool) -> Value:
    order = slice(None, None, -1 if reverse else 1)
    rows = as_rows(value, [axis]).moved(lambda x: x[..., order])
    result = _fold(machine, name, rows, machine.allocate(rows.shape, value.dtype, value.is_fixed), "A[x] = a;", "")
    return result.moved(lambda x: np.moveaxis(x[..., order], -1, axis))


def _fold(machine: Machine, name: str, rows: Value, result: Value, after_each: str, after_row: str) -> Value:
    combine = f"const b = B[x]; a = {stored(expression(name, rows.dtype), rows.dtype)}; {after_each}"
    loop = (
        f"for (let row = 0, x = 0; row < s0; row++) {{ let a = B[x]; {after_each} "
        f"for (const end = x + s1; ++x < end;) {{ {combine} }} {after_row} }}"
    )
    sizes = [math.prod(rows.shape[:-1]), rows.shape[-1]]
    machine.emit(loop, sizes, result.addresses, rows.addresses, is_fixed=result.is_fixed)
    return result


def identity(name: str, dtype: np.dtype) -> np.ndarray:
    """The number that changes nothing in a reduction."""
    if name not in ("max", "min"):
        return np.array({"mul": 1, "and": -1}.get(name, 0)).astype(dtype)
    ends = {"f": (-np.inf, np.inf), "b": (False, True)}.get(dtype.kind) or (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array(ends[name == "min"], dtype)


def arg_extreme(machine: Machine, sign: str, value: Value, axes: Sequence[int], dtype: Any) -> Value:
    """The first place of the largest number if `sign` is ">", or of the smallest."""
    rows = as_rows(value, axes)
    result = machine.allocate(rows.shape[:-1], dtype, value.is_fixed)
    loop = (
        "for (let row = 0; row < s0; row++) { const start = row * s1; let best = start; "
        f"for (let x = start; x < start + s1; x++) if (B[x] {sign} B[best]) best = x; A[row] = best - start; }}"
    )
    machine.emit(
        loop, [result.addresses.size, rows.shape[-1]], result.addresses, rows.addresses, is_fixed=result.is_fixed
    )
    return result


def product(machine: Machine, left: Value, right: Value, dtype: np.dtype) -> Value:
    """From [batch, rows, depth] and [batch, columns, depth] to [batch, rows, columns]."""
    (batch, rows, depth), columns = left.shape, right.shape[1]
    result = machine.allocate((batch, rows, columns), np.dtype(float), left.is_fixed and right.is_fixed)
    operands = (each.addresses for each in (result, machine.contiguous(left), machine.contiguous(right)))
    call = "multiply(m, A(0), B(0), C(0), s0, s1, s2, s3);"
    machine.emit(call, [batch, rows, columns, depth], *operands, is_fixed=result.is_fixed)
    return result._replace(dtype=dtype) if dtype.kind == "f" else elementwise(machine, "a", dtype, result)


def dot_general(machine: Machine, left: Value, right: Value, numbers: Any, dtype: np.dtype) -> Value:
    def stacked(value: Value, summed: Sequence[int], batch: Sequence[int]) -> Value:
        groups = (batch, [n for n in range(len(value.shape)) if n not in (*summed, *batch)], summed)
        sizes = [math.prod(value.shape[n] for n in group) for group in groups]
        return value.moved(lambda x: x.transpose([n for group in groups for n in group]).reshape(sizes))

    (summed_left, summed_right), (batch_left, batch_right) = numbers
    return product(machine, stacked(left, summed_left, batch_left), stacked(right, summed_right, batch_right), dtype)


def convolve(machine: Machine, image: Value, kernel: Value, options: Any, dtype: np.dtype) -> Value:
    """A convolution as a product of the image's patches with the kernel (im2col), for each group of channels."""
    if options["batch_group_count"] != 1:
        raise Untranslatable("uses a convolution with groups in its batch")
    image_order, kernel_order, result_order = options["dimension_numbers"]
    planes, filters = image.addresses.transpose(image_order), kernel.addresses.transpose(kernel_order)
    windows = {"padding": options["padding"], "strides": options["window_strides"], "shape": filters.shape[2:]}
    dilations = {"base_dilation": options["lhs_dilation"], "dilation": options["rhs_dilation"]}
    patches = windows_of(planes, machine.constant(0, image.dtype), **windows, **dilations)  # [batch, channels, ...]
    groups, places = options["feature_group_count"], (len(planes), *patches.shape[2 : planes.ndim])
    rows = np.moveaxis(patches, 1, planes.ndim - 1).reshape(math.prod(places), groups, -1).swapaxes(0, 1)
    columns = filters.reshape(groups, len(filters) // groups, -1)
    made = product(machine, image._replace(addresses=rows), kernel._replace(addresses=columns), dtype)
    return made.moved(
        lambda x: np.moveaxis(x.swapaxes(0, 1).reshape(*places, -1), -1, 1).transpose(np.argsort(result_order))
    )


def reduce_window(machine: Machine, name: str, value: Value, options: Any) -> Value:
    outside, rank = machine.constant(identity(name, value.dtype)), len(value.shape)
    keys = ("window_dimensions", "window_strides", "padding", "base_dilation", "window_dilation")
    windows = value.moved(windows_of, outside, *(options[key] for key in keys))
    return reduce(machine, name, windows, range(rank, 2 * rank))


def windows_of(
    x: np.ndarray, outside: Value, shape: Any, strides: Any, padding: Any, base_dilation: Any, dilation: Any
) -> np.ndarray:
    """Windows that slide over the last axes: [..., *places, *shape]."""
    whole = x.ndim - len(shape)
    config = [(0, 0, 0)] * whole + [(*ends, step - 1) for ends, step in zip(padding, base_dilation, strict=True)]
    spans = [(size - 1) * step + 1 for size, step in zip(shape, dilation, strict=True)]
    axes: Any = tuple(range(whole, x.ndim))
    windows: Any = np.lib.stride_tricks.sliding_window_view(pad(x, outside.addresses, config), spans, axes)
    return windows[(..., *(slice(None, None, step) for step in (*strides, *dilation)))]


def pad(x: np.ndarray, filler: np.ndarray, config: Sequence[tuple[int, int, int]]) -> np.ndarray:
    """As `lax.pad`."""
    for axis, (low, high, between) in enumerate(config):
        places = low + (1 + between) * np.arange(size := x.shape[axis])
        length = low + size + max(0, size - 1) * between + high
        kept, result = (places >= 0) & (places < length), np.full((length, *np.delete(x.shape, axis)), filler, x.dtype)
        result[places[kept]] = np.moveaxis(x, axis, 0)[kept]
        x = np.moveaxis(result, 0, axis)
    return x


def as_rows(value: Value, axes: Sequence[int]) -> Value:
    """With `axes` flattened into one last axis."""
    rest, length = np.delete(np.array(value.shape, int), list(axes)), math.prod(value.shape[axis] for axis in axes)
    return value.moved(lambda x: np.moveaxis(x, list(axes), range(-len(axes), 0)).reshape((*rest, length)))
