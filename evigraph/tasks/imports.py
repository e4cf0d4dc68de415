"""The local modules that a Python file imports, found without running it."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from evigraph.tasks.folders import files_under, is_foreign
from evigraph.tasks.reading import MEGABYTE, read_bytes
from evigraph_events.errors import InputError


def parse_python(path: Path) -> ast.Module:
    source = read_bytes(path, 16 * MEGABYTE)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno or 1}: not valid Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None


def with_imports(scripts: Sequence[Path], root: Path) -> list[Path]:
    """The scripts and all that they import from their own folders, `root` or its `src`."""
    search = list(dict.fromkeys([*(script.parent for script in scripts), root, root / "src"]))
    found = dict.fromkeys(scripts)
    queue = list(scripts)
    for path in queue:
        for imported in _imported(path, search):
            if imported not in found and imported.is_relative_to(root):
                found[imported] = None
                if imported.suffix == ".py":
                    queue.append(imported)
    return list(found)


def module_files(name: str, folder: Path) -> Iterator[Path]:
    """What importing `name` from `folder` reads.

    A package comes whole, as it may load its own modules and data by name.
    """
    for part in filter(None, name.split(".")):
        folder = folder / part
        if (folder / "__init__.py").is_file():
            yield from files_under(folder)
            return
        if (module := folder.with_name(f"{part}.py")).is_file():
            yield module
            return
        if not folder.is_dir() or is_foreign(folder):
            return


def _imported(path: Path, search: Sequence[Path]) -> Iterator[Path]:
    try:
        tree = parse_python(path)
    except InputError:
        return  # It may never be imported, or be written for a newer Python than ours.
    for node in ast.walk(tree):
        folders, names = search, []
        match node:
            case ast.Import():
                names = [alias.name for alias in node.names]
            case ast.ImportFrom():
                names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
                if node.level:
                    folders = path.parents[node.level - 1 : node.level]
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name("import_module" | "__import__"),
                args=[ast.Constant(str(name)), *_],
            ) if name.replace(".", "_").isidentifier():
                names = [name]
        for folder in folders:
            for name in names:
                yield from module_files(name, folder)
