"""A task's `code`: the file, its local imports, and the signature of its `run`."""

import ast
from collections.abc import Collection
from pathlib import Path

from evigraph.tasks.arguments import Parameters, check_arguments
from evigraph.tasks.imports import parse_python, with_imports
from evigraph.tasks.packing import Packer
from evigraph.tasks.wrapper import with_wrapper
from evigraph_events.errors import InputError
from evigraph_events.study import Code, Design


def pack_code(
    entry: Path, root: Path, project: Collection[Path], packer: Packer, beside: Path
) -> Code:
    """`root` is where cells run, and `project` what its repository brings.

    An entry outside it is a wrapper, in the folder `beside` it.
    """
    packer.note(entry)  # It cannot be read in place.
    if not entry.is_relative_to(root):
        files = with_wrapper(packer.files([], root, project), [entry], beside, packer)
        return Code(entry.relative_to(beside).as_posix(), files, "user")
    files = packer.files(with_imports([entry], root), root, project)
    return Code(entry.relative_to(root).as_posix(), files, "user")


def check_run(entry: Path, design: Design, pilot: Collection[str]) -> None:
    if entry.suffix != ".py":
        raise InputError(f"{entry} is not a .py file; use `command` for any other program")
    tree = parse_python(entry)
    bindings = [node for statement in tree.body for node in _bindings(statement)]
    if not bindings:
        arguments = ", ".join([*design.factors, "seed"])
        raise InputError(
            f"{entry} has no `run`; add `def run({arguments}):` that returns a dict of the"
            " metrics, or use `command` to run it as a script"
        )
    run = bindings[-1]
    # Where `run` is imported, assigned or decorated, only executing the file would tell.
    function = ast.FunctionDef | ast.AsyncFunctionDef
    if not isinstance(run, function) or run.decorator_list or run not in tree.body:
        return
    if run.args.posonlyargs:
        raise InputError(f"{entry}:{run.lineno}: `run` gets its arguments by name; remove the /")
    program = f"`run` ({entry}:{run.lineno})"
    check_arguments(program, '"{}"', _parameters(run.args), design, pilot)


def _bindings(node: ast.AST) -> list[ast.AST]:
    """Whatever may give the module a `run`."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node] if node.name == "run" else []
        case ast.alias():
            return [node] if (node.asname or node.name) in ("run", "*") else []
        case ast.Name("run", ast.Store()):
            return [node]
        case ast.expr() if not isinstance(node, ast.Tuple):
            return []
    return [found for child in ast.iter_child_nodes(node) for found in _bindings(child)]


def _parameters(given: ast.arguments) -> Parameters:
    required = given.args[: len(given.args) - len(given.defaults)]
    defaults = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    required += [argument for argument, default in defaults if default is None]
    return Parameters(
        names=[argument.arg for argument in (*given.args, *given.kwonlyargs)],
        required=[argument.arg for argument in required],
        open_ended=given.kwarg is not None,
    )
