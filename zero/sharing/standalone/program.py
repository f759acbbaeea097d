"""From a JAX function to a list of steps that `program.js` runs on one flat array of numbers.

Each value is traced as an array of addresses. So whatever only moves data (slices, padding, transposes) happens here,
and the page needs just arithmetic, sums and matrix products, whatever the network.
"""

import base64
import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Literal

from zero.errors import ZeroError
from zero.sharing.jaxprs import called_by, evaluated

_MOVEMENTS = {"broadcast_in_dim", "concatenate", "copy", "pad", "reshape", "rev", "slice", "split", "squeeze", "stack"}
_MOVEMENTS |= {"stop_gradient", "transpose", "unstack"}
_ELEMENTWISE = {"abs", "add", "cos", "div", "exp", "expm1", "log", "log1p", "logistic", "max", "min", "mul", "neg"}
_ELEMENTWISE |= {"pow", "rsqrt", "sign", "sin", "sqrt", "square", "sub", "tanh"}
_ELEMENTWISE |= {"eq", "ge", "gt", "le", "lt", "ne", "select_n"}
_REDUCTIONS = {"reduce_sum": "add", "reduce_max": "max", "reduce_min": "min"}
_MOST_WORDS = 2**26  # of memory and tables together, at four bytes each


class _Addresses(NamedTuple):
    """The memory address of each element of an array. Values of any other type are constants."""

    array: np.ndarray


def to_program(function: Callable[[Any], Sequence[Any]], shape: Sequence[int]) -> dict[str, Any]:
    """Translate a function of one float32 array. That input lies at the start of the memory."""
    traced, program = jax.make_jaxpr(function)(jax.ShapeDtypeStruct(shape, np.float32)), _Program()
    outputs = [program.table(program.locate(each)) for each in program.run(traced, [program.allocate(shape)])]
    # Addresses mostly go up in even steps, so their differences compress to almost nothing.
    steps = np.diff(np.frombuffer(b"".join(program.tables), "<i4"), prepend=0).astype("<i4")
    data = steps.tobytes() + b"".join(numbers.tobytes() for _, numbers in program.constants)
    return {
        "memory": program.size,
        "addresses": len(steps),
        "constants": [(address, len(numbers)) for address, numbers in program.constants],
        "steps": program.steps,
        "outputs": outputs,
        "data": base64.b64encode(zlib.compress(data)).decode(),
    }


class _Program:
    def __init__(self) -> None:
        self.size = self._table_size = 0
        self.steps: list[dict[str, Any]] = []
        self.constants: list[tuple[int, np.ndarray]] = []
        self.tables: dict[bytes, int] = {}  # the offset of each distinct table of addresses

    def run(self, traced: Any, arguments: Sequence[Any]) -> list[Any]:
        known = dict(zip([*traced.jaxpr.constvars, *traced.jaxpr.invars], [*traced.consts, *arguments], strict=True))

        def read(each: Any) -> Any:
            return np.asarray(each.val) if isinstance(each, Literal) else known[each]

        for step in traced.jaxpr.eqns:
            inputs = [*map(read, step.invars)]
            if called := called_by(step):
                made = self.run(called, inputs)
            elif not any(isinstance(each, _Addresses) for each in inputs):
                made = evaluated(step, inputs)
            elif step.primitive.name in _MOVEMENTS:
                made = [*map(_Addresses, evaluated(step, [*map(self.locate, inputs)]))]
            else:
                made = [self._compute(step, [*map(self.locate, inputs)])]
            known.update(zip(step.outvars, made, strict=True))
        return [*map(read, traced.jaxpr.outvars)]

    def allocate(self, shape: Sequence[int]) -> _Addresses:
        start, self.size = self.size, self.size + math.prod(shape)
        if self.size + self._table_size > _MOST_WORDS:
            raise ZeroError("The network is too large for a page. Share it as a .zero file.")
        return _Addresses(np.arange(start, self.size, dtype=np.int32).reshape(shape))

    def locate(self, value: Any) -> np.ndarray:
        """The addresses of a value. A constant's distinct numbers are stored once each, in order of appearance."""
        if isinstance(value, _Addresses):
            return value.array
        numbers, first, which = np.unique(np.asarray(value, "<f4").ravel(), return_index=True, return_inverse=True)
        order = np.argsort(first)
        self.constants.append((self.size, numbers[order]))
        return self.allocate(order.shape).array[np.argsort(order)][which].reshape(np.shape(value))

    def table(self, addresses: np.ndarray) -> tuple[int, int, int]:
        """Store a table of addresses. Returns its offset, its length, and the base to add to each entry."""
        base = int(addresses.min())
        if (key := (addresses - base).astype("<i4").tobytes()) not in self.tables:
            self.tables[key], self._table_size = self._table_size, self._table_size + addresses.size
        return self.tables[key], addresses.size, base

    def _emit(self, name: str, shape: Sequence[int], inputs: Sequence[np.ndarray], depth: int = 0) -> _Addresses:
        """Add a step. With a `depth`, each result reduces that many consecutive entries."""
        self.steps.append({"name": name, "output": self.size, "inputs": [*map(self.table, inputs)], "depth": depth})
        return self.allocate(shape)

    def _compute(self, step: Any, inputs: list[np.ndarray]) -> _Addresses:
        name, options, result = step.primitive.name, step.params, step.outvars[0].aval
        match name:
            case _ if name in _ELEMENTWISE and not np.issubdtype(result.dtype, np.integer):
                return self._emit(name, result.shape, np.broadcast_arrays(*inputs))
            case "integer_pow":
                return self._emit("pow", result.shape, np.broadcast_arrays(*inputs, self.locate(options["y"])))
            case "convert_element_type" if np.issubdtype(result.dtype, np.floating):
                return _Addresses(inputs[0])
            case _ if name in _REDUCTIONS:
                rows = [_axes_last(inputs[0], options["axes"])]
                return self._emit(_REDUCTIONS[name], result.shape, rows, rows[0].shape[-1])
            case "dot_general" if not options["dimension_numbers"][1][0]:  # no batch axes
                rows = [*map(_axes_last, inputs, options["dimension_numbers"][0])]
                return self._emit("product", result.shape, rows, rows[0].shape[-1])
            case "conv_general_dilated" if _is_plain(options):
                return self._convolution(inputs[0], inputs[1], options)
        raise ZeroError(f"The network uses JAX's {name} in a way that a page cannot. Share it as a .zero file.")

    def _convolution(self, image: np.ndarray, kernel: np.ndarray, options: Any) -> _Addresses:
        """A convolution as a matrix product of the image's patches with the kernel (im2col)."""
        image_order, kernel_order, result_order = options["dimension_numbers"]
        image, kernel = image.transpose(image_order), kernel.transpose(kernel_order)  # channels second, then the board
        padded = np.pad(image, [(0, 0), (0, 0), *options["padding"]], constant_values=self.locate(0))
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape[1:], tuple(range(1, image.ndim)))
        patches = windows[:, 0][tuple(slice(None, None, stride) for stride in (1, *options["window_strides"]))]
        shape = (*patches.shape[: image.ndim - 1], len(kernel))
        made = self._emit("product", shape, [patches, kernel], kernel[0].size).array
        return _Addresses(np.moveaxis(made, -1, 1).transpose(np.argsort(result_order)))


def _axes_last(array: np.ndarray, axes: Sequence[int]) -> np.ndarray:
    """The array as a matrix, with `axes` flattened into its last axis."""
    return np.moveaxis(array, axes, range(-len(axes), 0)).reshape(-1, math.prod(array.shape[axis] for axis in axes))


def _is_plain(convolution: Any) -> bool:
    return {*convolution["lhs_dilation"], *convolution["rhs_dilation"], convolution["feature_group_count"]} == {1}
