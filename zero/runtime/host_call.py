"""Calling Python from compiled code on the CPU, through XLA's foreign function interface.

JAX never caches a program that holds one of its own callbacks, so a game in Python would compile its search anew at
every start. A foreign function is known by name, and its program is cached like any other. The structures here are the
leading fields of those in XLA's `c_api.h`, which stay in place for as long as its major version does.
"""

import ctypes
import itertools
import math
import threading
import weakref
from collections.abc import Callable, Generator
from ctypes import POINTER, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from operator import attrgetter
from typing import Any

import jax
import numpy as np
from jax import Array

_TARGET, _MAJOR_VERSION, _METADATA_EXTENSION = "zero_host_callback", 0, 1
_numbers, _methods = itertools.count(), dict[int, weakref.WeakMethod]()
_interruptions = list[BaseException]()


def _struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": [("struct_size", c_size_t), *fields.items()]})


_Version = _struct(extension=c_void_p, major=c_int, minor=c_int)
_Extension = _struct(type=c_int, next=c_void_p, metadata=POINTER(_struct(version=_Version, traits=ctypes.c_uint32)))
_Buffer = _struct(extension=c_void_p, dtype=c_int, data=c_void_p, rank=c_int64, dims=POINTER(c_int64))
_Buffers = _struct(extension=c_void_p, count=c_int64, types=c_void_p, buffers=POINTER(POINTER(_Buffer)))
_Api = _struct(extension=c_void_p, version=_Version)
_CallFrame = _struct(
    extension=POINTER(_Extension), api=POINTER(_Api), context=c_void_p, stage=c_int, inputs=_Buffers, outputs=_Buffers
)


class HostCall:
    """Calls `method(output, rows)`, which fills zeroed [..., size] uint8 from [..., width] uint32. Under `vmap` it is
    called once. Its owner is not kept alive by it. Call `raise_interruption` before trusting a result."""

    def __init__(self, method: Callable[[np.ndarray, np.ndarray], None], size: int) -> None:
        self._number, self._size = (number := next(_numbers)), size
        _methods[number] = weakref.WeakMethod(method, lambda _: _methods.pop(number))

    def __call__(self, row: Array) -> Array:
        _register()
        call: Any = jax.ffi.ffi_call(_TARGET, jax.ShapeDtypeStruct((self._size,), np.uint8), vmap_method="expand_dims")
        return call(np.uint32(self._number), row)


def raise_interruption() -> None:
    """Raises what a call could not, such as Ctrl-C. Every output since then has been zeros."""
    if _interruptions:
        first = _interruptions[0]
        _interruptions.clear()
        raise first


@cache
def _register() -> Any:
    handler = ctypes.CFUNCTYPE(c_void_p, POINTER(_CallFrame))(_Handler())
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler), platform="cpu")
    return handler  # which the cache keeps alive


class _Handler(threading.local):
    """No exception may reach XLA. A signal's handler can raise one on entering a function, before any `try`. So a call
    runs no function, but resumes its thread's generator, which waits inside a `try`."""

    __call__ = property(attrgetter("_send"))

    def __init__(self) -> None:
        next(calls := _answer_calls())
        self._send = calls.send


def _answer_calls() -> Generator[None, Any, None]:
    while True:
        try:
            while True:
                _answer((yield).contents)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            _interruptions.append(error)


def _answer(frame: Any) -> None:
    if frame.extension and frame.extension.contents.type == _METADATA_EXTENSION:  # asked once, on registration
        # Minor versions only add fields, so XLA's own will do. JAX 0.7.2 has the first, and does not say so.
        metadata = frame.extension.contents.metadata.contents
        minor = frame.api.contents.version.minor if frame.api else 1
        metadata.version, metadata.traits = _Version(ctypes.sizeof(_Version), None, _MAJOR_VERSION, minor), 0
        return
    number, rows = (_array(each.contents, np.uint32) for each in frame.inputs.buffers[:2])
    method: Any = _methods[number.item()]()
    (output := _array(frame.outputs.buffers[0].contents, np.uint8))[:] = 0
    if not _interruptions:
        method(output, rows)


def _array(buffer: Any, dtype: Any) -> np.ndarray:
    shape = buffer.dims[: buffer.rank]
    memory = (ctypes.c_char * (math.prod(shape) * np.dtype(dtype).itemsize)).from_address(buffer.data)
    return np.frombuffer(memory, dtype).reshape(shape)
