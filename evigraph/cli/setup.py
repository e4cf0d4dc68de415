"""The commands that set things up."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import evigraph
from evigraph.cli import options
from evigraph.cli.output import Exit, plain, print_json


class InitCommand(TyperCommand):
    """The parser drops `--`, and with it the difference between a file and a command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


def init(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="[FILE] [-- COMMAND]")] = Path("task.yaml"),
) -> None:
    """Write a task file to start from.

    With a command, as in `evigraph init -- python train.py`, run it once, and write a task with
    its seed argument and the metrics that it printed or saved.
    """
    evigraph.init(file, context.meta["command"])
    typer.echo(f"Wrote {file}. Edit it, then: evigraph run {file}")


class Described(StrEnum):
    TASK = "task"
    EVENT = "event"


def schema(of: Annotated[Described, typer.Argument()] = Described.TASK) -> None:
    """Print the JSON Schema of task files, or of the log's events."""
    if of is Described.TASK:
        from evigraph.tasks.keys import task_schema

        print_json(task_schema())
    else:
        import msgspec

        from evigraph_events.log import Event

        print_json(msgspec.json.schema(Event))


def doctor(
    model: options.Model = None,
    ray: options.Ray = "local",
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Make the calls that a run makes, and say what to fix."""
    checks = evigraph.doctor(model, ray, offline)
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            mark = typer.style("ok  " if check.ok else "FAIL", fg="green" if check.ok else "red")
            typer.echo(f"{mark}  {check.name}: {plain(check.detail)}")
    raise typer.Exit(Exit.PASSED if all(check.ok for check in checks) else Exit.FOUND)


def mcp(unsandboxed: options.Unsandboxed = False) -> None:
    """Serve these commands to a coding agent, over MCP on stdio."""
    from evigraph.mcp import serve

    serve(unsandboxed=unsandboxed)
