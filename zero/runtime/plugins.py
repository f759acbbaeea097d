"""Finding the classes that the files of a package define, so that adding one takes no list of them."""

import importlib
import pkgutil
from functools import cache
from typing import Any


@cache
def classes_by_kind(package: str, base: type) -> dict[str, Any]:
    """The subclasses of `base` that set the class attribute `kind`."""
    files = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    members = (each for file in files for each in vars(importlib.import_module(file.name)).values())
    classes = (each for each in members if isinstance(each, type) and issubclass(each, base))
    return {vars(each)["kind"]: each for each in classes if "kind" in vars(each)}
