"""For learners: where a state's arrays go, and what they and compiled code take of a device."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax


def laid_out(shapes: Any, layout: Any) -> Any:
    """`shapes` with shardings. Each sharding in `layout` stands for a whole branch."""

    def branch(sharding: Any, leaves: Any) -> Any:
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), leaves)

    return jax.tree.map(branch, layout, shapes)


def bytes_on_a_device(template: Any) -> int:
    return sum(math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in jax.tree.leaves(template))


def compile_together(*lowerings: Callable[[], Any]) -> list[Any]:
    """Side by side, since most of compiling keeps only one core busy."""
    with ThreadPoolExecutor() as pool:
        return [each.result() for each in [pool.submit(lower().compile) for lower in lowerings]]


def scratch_bytes(compiled: Any) -> int:
    return compiled.memory_analysis().temp_size_in_bytes
