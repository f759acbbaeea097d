"""Which modules of their own a user's file imports, found without running anything."""

import ast
import importlib.machinery
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

added_paths: list[str] = []  # folders that zero has put on `sys.path`, each for one user's file


def own_modules(file: Path, read: Callable[[Path], bytes] = Path.read_bytes) -> dict[str, Path]:
    """The user's modules that `file` imports, directly or not, by name. Libraries and zero itself are left out."""
    root, package = package_of(file)
    found, waiting = dict[str, Path](), [(file, package)]
    while waiting:
        importer, within = waiting.pop()
        for name in _imported(read(importer), within):
            if name not in found and (path := _find(name, [file.parent, root], package)) and path != file:
                found[name] = path
                waiting.append((path, name if path.stem == "__init__" else name.rpartition(".")[0]))
    return dict(sorted(found.items()))


def package_of(file: Path) -> tuple[Path, str]:
    """The folder from which `file` can be imported, and the name of its package, which is empty if it has none."""
    root, names = file.parent, list[str]()
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, names = root.parent, [root.name, *names]
    return root, ".".join(names)


def is_library(path: Path | str) -> bool:
    return any(Path(path).absolute().is_relative_to(folder) for folder in _library_folders())


@cache
def _library_folders() -> list[str]:
    paths = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    return [*paths, *site.getsitepackages(), site.getusersitepackages()]


@cache
def _imported(source: bytes, package: str) -> tuple[str, ...]:
    """The names of all modules that `source` may import, and of their parent packages."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # running the file will report the error
        return ()
    names = (name.split(".") for node in nodes for name in _names(node, package))
    return tuple(".".join(parts[:length]) for parts in names for length in range(1, len(parts) + 1))


def _names(node: ast.AST, package: str) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (each.name for each in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            above = package.split(".")[: package.count(".") + 2 - level] if level else []
            yield from (".".join(filter(None, [*above, module, each.name])) for each in names)
        case ast.Call(func=ast.Attribute(attr="import_module"), args=[ast.Constant(value=str(name)), *_]):
            yield name.strip(".")
        case ast.keyword(arg="entry_point", value=ast.Constant(value=str(name))):  # of a Gymnasium task
            yield name.partition(":")[0]


def _find(name: str, folders: list[Path], package: str) -> Path | None:
    top = name.partition(".")[0]
    if not top.isidentifier() or top == "zero" or (top != package.partition(".")[0] and _is_installed(top)):
        return None
    elsewhere = [Path(each).absolute() for each in sys.path if each not in added_paths and not is_library(each)]
    for folder in [*folders, *elsewhere, *_editable_install(top)]:
        stem = folder.joinpath(*name.split("."))
        for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if path.is_file():
                return path
    return None


@cache
def _is_installed(name: str) -> bool:
    libraries = [each for each in sys.path if is_library(each)]
    return name in sys.stdlib_module_names or importlib.machinery.PathFinder.find_spec(name, libraries) is not None


def _editable_install(name: str) -> list[Path]:
    """`pip install --editable` may use a finder of its own, in place of `sys.path`."""
    finders = (each for each in sys.meta_path if "editable" in getattr(each, "__module__", ""))
    specs = (spec for each in finders if (spec := each.find_spec(name, None)) and spec.origin)
    return [package_of(Path(spec.origin or ""))[0] for spec in specs]
