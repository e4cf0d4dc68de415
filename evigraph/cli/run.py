"""The commands that make a run or move it on."""

import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evigraph
from evigraph.cli import options
from evigraph.cli.output import Exit, paragraph, plain, print_estimate, print_json, print_summary

if TYPE_CHECKING:
    from evigraph.runs.run import Run
    from evigraph.runs.start import Options

_EXITS = {"ready": Exit.PASSED, "waiting": Exit.WAITING, "interrupted": Exit.INTERRUPTED}


def run(
    context: typer.Context,
    task: Annotated[str, typer.Argument(metavar='TASK.yaml|"a goal"', show_default=False)],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder. Default: one under ./runs.")
    ] = None,
    model: options.Model = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="A table to study.")] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The table's column to predict.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|none", help="The column whose rows stay on one side."),
    ] = None,
    bib: Annotated[
        Path | None, typer.Option(metavar="FILE", help="BibTeX: the only literature to use.")
    ] = None,
    ray: options.Ray = "local",
    offline: options.Offline = False,
    budget: options.Budget = None,
    approve: Annotated[
        bool, typer.Option("--approve", help="Wait for your approval before full scale.")
    ] = False,
    unsandboxed: options.Unsandboxed = False,
    no_cache: options.NoCache = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the task, and show the plan and its cost.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Research a task file or a goal in words.

    \b
    evigraph run task.yaml
    evigraph run "Does scaling help kNN?" --data wine.csv --target quality
    evigraph run "Is UCB1 better than epsilon-greedy under drift?" --model external
    """
    given: Options = {
        "out": out,
        "model": model,
        "data": data,
        "target": target,
        "group": group,
        "bib": bib,
        "ray": ray,
        "offline": offline,
        "budget": options.limits_of(budget),
        "approve": approve,
        "unsandboxed": unsandboxed,
        "cache": not no_cache,
    }
    adapting = context.info_name == "adapt"
    if dry_run:
        (print_json if as_json else print_estimate)(
            evigraph.estimate(task, adapt=adapting, **given)
        )
        return
    try:
        _follow(partial(evigraph.adapt if adapting else evigraph.run, task, **given), as_json)
    except evigraph.UnconfirmedError as unconfirmed:
        if as_json or not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
            raise
        _confirm(unconfirmed)
        _follow(partial(evigraph.run, unconfirmed.task_file, **given), as_json)


def _confirm(unconfirmed: "evigraph.UnconfirmedError") -> None:
    typer.echo(paragraph(str(unconfirmed.offer)))
    try:
        if typer.confirm("Run this plan?"):
            return
        code = Exit.BAD_INPUT
    except typer.Abort:
        typer.echo()
        code = Exit.INTERRUPTED
    typer.echo("Nothing has run. Reword the goal, or edit the plan's task file and run it:")
    typer.echo(f"  {plain(unconfirmed.command)}")
    raise typer.Exit(code)


ADAPT_HELP = """Adapt a method to a copy of your repository, in rounds.

\b
evigraph adapt task.yaml                    the task's own rounds, with no model
evigraph adapt task.yaml --model external   a model writes the rounds, from the paper
"""


def resume(
    run: options.RunArgument = None,
    feedback: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Reopen a finished run with this.")
    ] = None,
    add: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run its `experiments` as a further round.")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, help="Bring the open verdicts up to N seeds in all."),
    ] = None,
    model: options.Model = None,
    budget: options.Budget = None,
    ray: Annotated[
        str | None, typer.Option(metavar="local|off|ADDRESS", help="Default: as the run had it.")
    ] = None,
    offline: options.Offline = False,
    unsandboxed: options.Unsandboxed = False,
    no_cache: options.NoCache = False,
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Go on after a crash, a wait or a spent budget.

    \b
    evigraph resume
    evigraph resume runs/mine --budget usd=10
    evigraph resume runs/mine --seeds 40
    evigraph resume runs/mine --add more.yaml
    evigraph resume runs/mine --feedback "Lead with the negative result."
    """
    drive_to_end = partial(
        evigraph.resume,
        options.folder_of(run),
        feedback=feedback,
        add=add,
        seeds=seeds,
        model=model,
        budget=options.limits_of(budget),
        ray=ray,
        offline=offline or None,
        unsandboxed=unsandboxed or None,
        cache=False if no_cache else None,
        trust=trust,
    )
    _follow(drive_to_end, as_json)


def fork(
    at: Annotated[int, typer.Option(metavar="N", help="Keep the first N events (whole batches).")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new run's folder.")],
    run: options.RunArgument = None,
    model: options.Model = None,
    budget: options.Budget = None,
    as_json: options.Json = False,
) -> None:
    """Make a new run from the first events of another, to resume."""
    limits = options.limits_of(budget)
    new = evigraph.fork(options.folder_of(run), at=at, out=out, model=model, budget=limits)
    if as_json:
        print_json(new.summary())
    else:
        typer.echo(
            f"{out} has {new.state.events} events. Next: evigraph resume {shlex.quote(str(out))}"
        )


def _follow(verb: Callable[..., "Run"], as_json: bool) -> None:
    from evigraph.cli.progress import live_progress
    from evigraph.runs.driver import Interrupted

    try:
        with live_progress() as listener:
            summary = verb(listener=listener).summary()
        code = _EXITS.get(summary.status, Exit.FOUND)
    except Interrupted as interrupted:
        summary, code = evigraph.status(interrupted.folder), Exit.INTERRUPTED
    (print_json if as_json else print_summary)(summary)
    raise typer.Exit(code)
