"""Copies of the modules that ran the cells and drew the figures, as far as a study needs them."""

import ast
from collections.abc import Iterable, Iterator
from importlib.resources import files as package_files
from importlib.resources.abc import Traversable

from evigraph_analysis.python_imports import imports

OWN, PLOTS = "evigraph.exports.standalone", "evigraph_paper.plots"
_EXPORTED_AS = {
    OWN: "study_harness",
    "evigraph_sandbox": "study_harness",
    "evigraph_analysis.records": "study_harness.records",
    "evigraph_events": "study_harness.events",
    PLOTS: "plots",
}
_EXCERPTS = {"evigraph_sandbox.calling": "call"}
"""Modules of which an export uses one function. The rest serves the sandbox."""


def script(name: str, loaded: Iterable[str]) -> dict[str, bytes]:
    """One of our scripts with all that it imports. `loaded` are modules that it finds by name."""
    files: dict[str, bytes] = {}
    modules = list(dict.fromkeys([f"{OWN}.{name}", *loaded]))
    for module in modules:
        if not (found := _find(module)):
            continue  # It is a name in a module.
        path, source = found
        text = source.read_text("utf-8")
        text = _excerpt(text, _EXCERPTS[module]) if module in _EXCERPTS else text
        needed = [imported for _, imported in imports(text.encode())]
        if module != modules[0]:
            needed.append(module.rpartition(".")[0])
        modules += [x for x in dict.fromkeys(needed) if x not in modules]
        for ours, theirs in _EXPORTED_AS.items():
            text = text.replace(ours, theirs)
        # Of two packages that become one, the first gives the __init__.py.
        files.setdefault(f"{name}.py" if module == modules[0] else path, text.encode())
    return files


def without_unused(code: bytes, shipped: Iterable[bytes]) -> bytes:
    """Less the optional fields of its classes that no shipped code reads."""
    nodes = (node for text in shipped for node in ast.walk(ast.parse(text)))
    read = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    unused: set[int] = set()
    for owner in (node for node in ast.parse(code).body if isinstance(node, ast.ClassDef)):
        for field, following in zip(owner.body, [*owner.body[1:], None], strict=True):
            if isinstance(field, ast.AnnAssign) and field.value and read.isdisjoint(_bound(field)):
                last = following if isinstance(following, ast.Expr) else field
                unused.update(range(field.lineno, (last.end_lineno or last.lineno) + 1))
    return b"".join(x for at, x in enumerate(code.splitlines(True), 1) if at not in unused)


def _find(module: str) -> tuple[str, Traversable] | None:
    """Its path in the export and its file, if it is a module that is exported."""
    for package, exported in _EXPORTED_AS.items():
        if f"{module}.".startswith(f"{package}."):
            stem = module.removeprefix(package).replace(".", "/")
            for path in (f"{stem}/__init__.py", *[f"{stem}.py"] * bool(stem)):
                if (file := package_files(package) / path.lstrip("/")).is_file():
                    return exported.replace(".", "/") + path, file
    return None


def _excerpt(text: str, function: str) -> str:
    """The function, with the definitions and imports that it needs."""
    body, lines = ast.parse(text).body, text.splitlines()
    defined = {name: node for node in body for name in _bound(node)}
    needed = [function]
    for name in needed:
        used = (node.id for node in ast.walk(defined[name]) if isinstance(node, ast.Name))
        needed += [x for x in dict.fromkeys(used) if x in defined and x not in needed]
    kept, end = [f'"""{(ast.get_docstring(ast.parse(text)) or "").partition(". ")[0]}."""', ""], 0
    for node in body:
        gap, end = lines[end : node.lineno - 1], node.end_lineno or node.lineno
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [x for x in node.names if x.name.partition(".")[0] in needed]
            kept += [ast.unparse(node)] if node.names else []
        elif set(_bound(node)) & set(needed):
            kept += [*gap, *lines[node.lineno - 1 : end]]
    return "\n".join([*kept, ""])


def _bound(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.AnnAssign(ast.Name(name)):
            yield name
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            yield from (alias.name.partition(".")[0] for alias in aliases)
