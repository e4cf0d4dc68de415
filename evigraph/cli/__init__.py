"""The command line: a thin layer on the Python API. Commands import what they need when called."""

import errno
import io
import logging
import signal
import sys
from typing import Annotated, NoReturn

import typer

from evigraph import __version__
from evigraph.cli import audit, external, inspect, records, run, setup, verify, view
from evigraph.cli.output import Exit, plain, print_json
from evigraph_events.errors import EviGraphError, InputError, full_disk

_BAD_PATH = (errno.EACCES, errno.EROFS, errno.ENAMETOOLONG, errno.ENOTDIR, errno.ELOOP)

app = typer.Typer(
    help="""Research a goal, and get a paper only if every number traces to a real execution.

    \b
    evigraph run "Does scaling help kNN?" --data wine.csv --target quality
    evigraph run task.yaml
    evigraph audit paper.tex --results results.csv

    RUN is a run's folder; where it is left out, the latest run started here.
    Exit codes: 0 ready or passed, 2 bad input, 3 incomplete or found something,
    4 waiting for an answer, 130 interrupted.
    """,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    run.run,
    run.resume,
    inspect.status,
    view.view,
    inspect.log,
    inspect.graph,
    inspect.sql,
    verify.replay,
    verify.verify,
    verify.reproduce,
    run.fork,
    external.pending,
    external.answer,
    audit.audit,
    view.export,
    setup.init,
    setup.schema,
    setup.doctor,
    setup.mcp,
):
    app.command(cls=setup.InitCommand if command is setup.init else None)(command)
app.command("adapt", help=run.ADAPT_HELP)(run.run)
app.add_typer(records.app, name="records")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"evigraph {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("evigraph").addHandler(logging.StreamHandler())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        for argument in sys.argv[1:]:
            if (shown := argument.encode(errors="replace").decode()) != argument:
                raise InputError(
                    f'the argument "{shown}" is not UTF-8; type it again, or rename it'
                )
        app()
    except EviGraphError as error:
        _fail(str(error), Exit.BAD_INPUT if isinstance(error, InputError) else Exit.FOUND)
    except OSError as error:
        if reason := full_disk(error):
            _fail(reason, Exit.FOUND)
        if error.errno not in _BAD_PATH or not error.filename:
            raise
        _fail(f"{error.filename}: {error.strerror}", Exit.BAD_INPUT)


def _fail(message: str, code: Exit) -> NoReturn:
    typer.echo(f"error: {plain(message)}", err=True)
    if "--json" in sys.argv:
        print_json({"error": message.encode(errors="replace").decode()})
    sys.exit(code)
