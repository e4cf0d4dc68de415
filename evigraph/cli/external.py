"""The commands for a run that waits: `--model external`, and approvals."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import evigraph
from evigraph.cli import options
from evigraph.cli.output import plain, print_json
from evigraph_events.messages import counted


def pending(run: options.RunArgument = None, as_json: options.Json = False) -> None:
    """List the requests that can be answered now."""
    folder = options.folder_of(run)
    questions = evigraph.pending(folder)
    if as_json:
        print_json(questions)
        return
    for question in questions:
        typer.secho(f"Request {plain(question.id)} ({plain(question.role)})\n", bold=True)
        typer.echo(
            f"{plain(question.prompt)}\n\nThe reply's schema:\n{json.dumps(question.schema)}\n"
        )
        typer.echo(f"Next: evigraph answer {shlex.quote(str(folder))} {plain(question.id)} FILE\n")
    if not questions:
        typer.echo("Nothing is pending.")


def answer(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run's folder.")],
    request: Annotated[
        str, typer.Argument(metavar="ID", help="The request, as `pending` names it.")
    ],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The reply as JSON; - is stdin.")],
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", metavar="PATH", help="A file or folder of code, for its `files`."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check and record the reply to a pending request."""
    from evigraph.runs.answer import is_audit
    from evigraph.tasks.files import read_text
    from evigraph_actors.effects.external import MAX_REPLY_BYTES
    from evigraph_analysis.records.text import decoded

    if str(file) == "-":
        reply = decoded(sys.stdin.buffer.read(), "the input")
    else:
        reply = read_text(file, MAX_REPLY_BYTES)
    left = [question.id for question in evigraph.answer(run, request, reply, files or ())]
    if as_json:
        print_json({"answered": request, "pending": left})
    elif left:
        typer.echo(f"Recorded. {counted(len(left), 'request')} to go: {plain(', '.join(left))}")
    elif is_audit(run):
        typer.echo("Recorded. Next: run the same audit again")
    else:
        typer.echo(f"Recorded. Next: evigraph resume {shlex.quote(str(run))}")
