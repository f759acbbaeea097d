"""The machine that `program.js` runs: one flat memory of numbers, and steps that each make one loop over it.

A value is an array of addresses. So whatever only moves data, such as a slice or a transpose, costs the page nothing.
A double holds any 32-bit number exactly, and each step rounds or wraps its results as their type would.
"""

import base64
import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec
import numpy as np

from zero.errors import ZeroError

_MOST_BYTES = 2**28  # of memory and tables together
_ARRAYS = {"f": ("Float32Array", "<f4"), "u": ("Uint32Array", "<u4"), "i": ("Int32Array", "<i4")}
_OPERAND = re.compile(r"\b([A-E])([\[(])(\w+)[\])]")


class Untranslatable(ZeroError):
    """Its message completes "A page cannot run this, since it ..."."""


class Value(NamedTuple):
    addresses: np.ndarray
    dtype: Any
    is_fixed: bool = False  # it follows from constants alone, so the page computes it once

    @property
    def shape(self) -> tuple[int, ...]:
        return self.addresses.shape

    def moved(self, function: Callable[..., Any], *arguments: Any) -> "Value":
        return self._replace(addresses=np.asarray(function(self.addresses, *arguments)))


class Machine:
    def __init__(self) -> None:
        self.steps: list[Any] = []
        self._setup: list[Any] = []
        self._size = self._table_size = 0
        self._constants: dict[tuple[str, bytes], int] = {}  # the address of each, by its array type and its bytes
        self._tables: dict[bytes, int] = {}  # the offset of each distinct table of addresses
        self._kernels: dict[str, int] = {}  # the number of each, by its source

    def allocate(self, shape: Sequence[int], dtype: Any, is_fixed: bool = False) -> Value:
        start, self._size = self._size, self._size + math.prod(shape)
        if 8 * self._size + 4 * self._table_size > _MOST_BYTES:
            raise Untranslatable(f"needs more than {_MOST_BYTES >> 20} MiB of memory")
        return Value(np.arange(start, self._size, dtype=np.int32).reshape(shape), dtype, is_fixed)

    def constant(self, numbers: Any, dtype: Any = None) -> Value:
        numbers = np.asarray(numbers, dtype)
        kind, layout = _ARRAYS.get(numbers.dtype.kind, _ARRAYS["i"])
        if (key := (kind, numbers.astype(layout).tobytes())) not in self._constants:
            self._constants[key] = self._size
            self.allocate(numbers.shape, numbers.dtype)
        addresses = self._constants[key] + np.arange(numbers.size, dtype=np.int32)
        return Value(addresses.reshape(numbers.shape), numbers.dtype, True)

    def emit(self, source: str, sizes: Sequence[int], *operands: np.ndarray, is_fixed: bool) -> None:
        """Add a step. In its JavaScript, `s0`, `s1`... are the `sizes`, and the operands are called `A` to `E`:
        `A[x]` is the number at the x-th address of the first, and `A(x)` is that address."""
        if not operands[0].size:
            return
        numbers, forms = list(sizes), []
        for operand in operands:
            flat, start = operand.ravel(), f"s{len(numbers)}"
            numbers.append(first := int(flat[0]) if flat.size else 0)
            if (flat == first).all():
                forms.append(start)
            elif (np.diff(flat) == 1).all():
                forms.append(f"{start} + {{}}")
            else:
                forms.append(f"{start} + at[s{len(numbers)} + {{}}]")
                numbers.append(self._table(flat - first))

        def spelled(found: re.Match[str]) -> str:
            address = forms[ord(found[1]) - ord("A")].format(found[3])
            return f"m[{address}]" if found[2] == "[" else f"({address})"

        names = ", ".join(f"s{n} = s[{n + 1}]" for n in range(len(numbers)))
        kernel = f"(s) => {{ const {names}; {_OPERAND.sub(spelled, source)} }}"
        (self._setup if is_fixed else self.steps).append(
            [self._kernels.setdefault(kernel, len(self._kernels)), *numbers]
        )

    def copy(self, source: Value, into: Value) -> Value:
        loop = "for (let x = 0; x < s0; x++) A[x] = B[x];"
        self.emit(loop, [into.addresses.size], into.addresses, source.addresses, is_fixed=into.is_fixed)
        return into

    def contiguous(self, value: Value) -> Value:
        """The same numbers, next to each other in memory."""
        if (np.diff(value.addresses.ravel()) == 1).all():
            return value
        return self.copy(value, self.allocate(value.shape, value.dtype, value.is_fixed))

    @contextmanager
    def block(self) -> Iterator[list[Any]]:
        """Meanwhile, new steps go to the list that this yields."""
        outer, self.steps = self.steps, []
        try:
            yield self.steps
        finally:
            self.steps = outer

    def packed(self, routines: dict[str, Any]) -> tuple[dict[str, Any], str]:
        """The data for `loadProgram`, and the source of the function `kernels` that it calls."""
        # Addresses mostly go up in even steps, so their differences compress to almost nothing.
        differences = np.diff(np.frombuffer(b"".join(self._tables), "<i4"), prepend=0).astype("<i4")
        code = {
            "memory": self._size,
            "addresses": len(differences),
            "constants": [(kind, address, len(data) // 4) for (kind, data), address in self._constants.items()],
            "setup": self._setup,
            "routines": routines,
        }
        numbers = differences.tobytes() + b"".join(data for _, data in self._constants)
        parts = {"code": msgspec.json.encode(code), "numbers": numbers}
        program = {name: base64.b64encode(zlib.compress(data)).decode() for name, data in parts.items()}
        return program, "const kernels = (m, at) => [\n" + ",\n".join(self._kernels) + "];"

    def _table(self, offsets: np.ndarray) -> int:
        if (key := offsets.astype("<i4").tobytes()) not in self._tables:
            self._tables[key], self._table_size = self._table_size, self._table_size + offsets.size
        return self._tables[key]
