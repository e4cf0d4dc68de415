"""What commands print, and how they exit."""

import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

import typer

from evigraph_events.messages import counted

if TYPE_CHECKING:
    from evigraph.runs.estimate import Estimate, SuppliedTable
    from evigraph.snapshots.summary import Summary


class Exit(IntEnum):
    PASSED = 0
    BAD_INPUT = 2
    FOUND = 3
    WAITING = 4
    INTERRUPTED = 130


_COLOURS = {
    "ready": "green",
    "supported": "green",
    "incomplete": "red",
    "contradicted": "magenta",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text from users, cells and models must not steer the terminal."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", str(text))


def print_json(value: object) -> None:
    import msgspec

    encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
    typer.echo(msgspec.json.format(encoder.encode(value)))


def paragraph(text: str, indent: str = "") -> str:
    """Wrapped to the terminal; left whole in a pipe."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    return "\n".join(
        textwrap.fill(
            line, width, initial_indent=indent, subsequent_indent=indent, break_long_words=False
        )
        for line in plain(text).splitlines()
    )


def _word(word: str) -> str:
    return typer.style(word, fg=_COLOURS.get(word, "yellow"), bold=True)


def print_summary(summary: "Summary") -> None:
    from evigraph.snapshots.summary import ANSWERED
    from evigraph_paper.wording.names import VERDICTS

    typer.echo(paragraph(summary.goal) + "\n")
    if lines := list(_adaptation(summary)):
        typer.echo(plain("\n".join(lines)) + "\n")
    for h in summary.hypotheses:
        mark = " (exploratory)" if h.exploratory else ""
        verdict = VERDICTS[h.verdict] if h.verdict else "no verdict"
        typer.echo(f"{plain(h.id)}  {_word(verdict)}{mark}")
        stated = "" if h.claim and h.unread else f"“{h.statement.strip()}”"
        typer.echo(paragraph("\n".join(filter(None, [stated, h.claim])), "    "))
    if summary.hypotheses:
        typer.echo()
    typer.echo(f"{_word(summary.status)}{': ' if summary.reason else ''}{plain(summary.reason)}")
    typer.echo(_spending(summary))
    run = shlex.quote(summary.run)
    for name in ("best.patch", "paper.md", "paper.pdf", "results.csv", "report.html"):
        if name in summary.files:
            typer.echo(f"  {summary.run}/{name}")
    if summary.status == "waiting" and summary.reason != ANSWERED:
        typer.echo(f"Next: evigraph pending {run}, then answer each, then evigraph resume {run}")
    elif summary.status in ("waiting", "interrupted"):
        typer.echo(f"Next: evigraph resume {run}")


def _adaptation(summary: "Summary") -> Iterator[str]:
    for reuse in summary.records:
        yield f"record {reuse.record}  {reuse.decision:<6}  {reuse.intervention}: {reuse.reason}"
    if summary.baseline_mean is not None:
        yield f"baseline  {summary.baseline_mean:.4g}"
    best = summary.best_round if summary.improved else None
    ends = {"first": summary.first_round, "best": best, "last": summary.last_round}
    for done in summary.rounds:
        result = (
            f"{done.mean:<7.4g} {done.outcome}"
            if done.valid
            else f"invalid ({', '.join(done.failed_gates)})"
        )
        marks = ", ".join(name for name, number in ends.items() if number == done.round)
        marks = marks and f" ({marks})"
        yield f"round {done.round:<3} {result:<21} {done.intervention}{marks}"
    for claim in summary.claims:
        yield f"{claim.kind:<9} {claim.intervention}: {claim.reason}"
    if summary.rounds and summary.status == "ready" and not summary.improved:
        yield "No round was shown to beat the baseline, so there is no patch."


def _spending(summary: "Summary") -> str:
    parts = [f"{counted(summary.cells_executed, 'cell')} executed"]
    if summary.cells_cached:
        parts.append(f"{summary.cells_cached:,} from the cache")
    if summary.model_calls:
        parts += [
            counted(summary.model_calls, "model call"),
            counted(summary.prompt_tokens + summary.completion_tokens, "token"),
            "cost unknown" if summary.usd is None else f"${summary.usd:.4g}",
        ]
    return ", ".join([*parts, counted(summary.events, "event")])


def print_estimate(plan: "Estimate") -> None:
    def cells(number: int | None) -> str:
        return "set once the study is designed" if number is None else counted(number, "cell")

    limits = {
        name: getattr(plan.budget, name) for name in ("model_calls", "tokens", "usd", "cells")
    }
    cost = "unknown" if plan.usd is None else f"about ${plan.usd:.2f}"
    rows = [
        ("Goal", plan.goal),
        *((f"  {name}", ", ".join(map(str, levels))) for name, levels in plan.factors.items()),
        ("Split", f"by whole groups of {plan.group}" if plan.group else ""),
        ("Metrics", ", ".join(plan.metrics)),
        ("Hypotheses", ", ".join(plan.hypotheses)),
        (
            "Model",
            plan.model
            + (f", since the task has no {plan.left_to_model}" if plan.left_to_model else ""),
        ),
        ("Pilots", cells(plan.pilot_cells)),
        ("Full scale", cells(plan.full_cells) + (" at most" if plan.full_cells else "")),
        (
            "Model calls",
            f"about {plan.model_calls} if nothing needs repair; cost {cost}"
            if plan.model_calls
            else "none",
        ),
        (
            "Budget",
            ", ".join(f"{name}={limit:g}" for name, limit in limits.items() if limit is not None),
        ),
    ]
    typer.echo(plain("\n".join(f"{label:<12} {text}" for label, text in rows if text)))
    if plan.to_confirm:
        typer.echo(paragraph(f"\n{plan.to_confirm}\nA run would ask you to confirm this."))
    if plan.results:
        typer.echo(plain("\n".join(["", *_supplied_lines(plan.results)])))


def _supplied_lines(table: "SuppliedTable") -> list[str]:
    columns = [
        [name, *("" if x is None else f"{x:.6g}" if type(x) is float else str(x) for x in values)]
        for name, values in table.columns.items()
    ]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    if more := table.rows - (len(lines) - 1):
        lines.append(f"and {counted(more, 'more row')}")
    if rule := table.steps:
        which = f"the best {rule.best}" if rule.best else "the last"
        lines.append(f"Step that counts: {which}, by {rule.column or 'the order of the rows'}")
    lines += (f"Left out: {counted(n, 'row')} ({why})" for why, n in table.left_out.items())
    lines += (f"Failed cells: {counted(n, 'row')} ({why})" for why, n in table.unfinished.items())
    return lines
