"""Optional dependencies."""

import importlib.util

from zero.errors import UsageError


def require(extra: str, what: str, *modules: str) -> None:
    if not all(map(importlib.util.find_spec, modules)):
        raise UsageError(f'{what} needs the extra {extra!r}. In a clone of zero: pip install ".[{extra}]"')
