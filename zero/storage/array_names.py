"""The names under which the arrays of a pytree are stored, such as `blocks.0.1.weight`."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax

Class = TypeVar("Class", bound=type)

_STORED_AS: dict[type, dict[str, str]] = {}


def stored_as(**names: str) -> Callable[[Class], Class]:
    """Give the stored names of a pytree class's fields, where released files differ from the code."""

    def record(kind: Class) -> Class:
        _STORED_AS[kind] = names
        return kind

    return record


def named_leaves(tree: Any, path: tuple[str, ...] = ()) -> dict[str, Any]:
    """The leaves by their stored names, in the order of `jax.tree.leaves`."""
    stored, leaves = _STORED_AS.get(type(tree), {}), dict[str, Any]()
    for keys, child in jax.tree.leaves_with_path(tree, is_leaf=lambda node: node is not tree):
        if not keys:
            return {".".join(path): tree}
        field = jax.tree_util.keystr(keys, simple=True)
        leaves |= named_leaves(child, (*path, stored.get(field, field)))
    return leaves
