"""The commands that check a run."""

from typing import TYPE_CHECKING, Annotated

import typer

import evigraph
from evigraph.cli import options
from evigraph.cli.output import Exit, plain, print_json
from evigraph_events.messages import counted

if TYPE_CHECKING:
    from evigraph.runs.reproduce import Change

_CHANGES_SHOWN = 20


def replay(run: options.RunArgument = None, as_json: options.Json = False) -> None:
    """Decide everything again from the recorded effects."""
    found = evigraph.replay(options.folder_of(run))
    lines = [f"note: {note}" for note in found.notes]
    if found.difference and found.release != evigraph.__version__:
        lines += [
            f"Releases may decide or word a step differently, as at {found.difference.where}:",
            found.difference.diff,
            f"To check this run, replay it with EviGraph {found.release}; `verify` works with any.",
        ]
    elif found.difference:
        lines += [f"The replay differs at {found.difference.where}:", found.difference.diff]
    else:
        lines.append(f"The replay is faithful: {counted(found.events, 'event')}, {found.status}.")
        lines.append(f"state_hash {found.state_hash}")
    _finish(found if as_json else lines, found.faithful)


def verify(
    run: options.RunArgument = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Make missing or changed derived files again.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check the hash chain, blobs, invariants and derived files."""
    found = evigraph.verify(options.folder_of(run), restore=restore)
    lines = [*(f"Restored {name}" for name in found.restored), *found.problems]
    if found.ok:
        lines.append(f"Verified {counted(found.events, 'event')}, the last with hash {found.hash}")
    _finish(found if as_json else lines, found.ok)


def reproduce(
    run: options.RunArgument = None,
    ray: options.Ray = "local",
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Execute the cells again, and compare."""
    found = evigraph.reproduce(options.folder_of(run), ray=ray, trust=trust)
    lines = [f"Executed {counted(found.cells, 'cell')} again."]
    for title, changes in [
        ("Values", found.values),
        ("Verdicts", [_in_words(change) for change in found.verdicts]),
        ("Environment", found.environment),
    ]:
        lines.append(f"{title}: {counted(len(changes), 'difference') if changes else 'the same'}")
        lines += [
            f"  {c.what}: {c.recorded} then, {c.reproduced} now" for c in changes[:_CHANGES_SHOWN]
        ]
    lines += [f"A cell failed:\n{error}" for error in found.errors[:1]]
    _finish(found if as_json else lines, found.ok)


def _in_words(change: "Change") -> "Change":
    from msgspec.structs import replace

    from evigraph_paper.wording.names import VERDICTS

    words: dict[object, str] = dict(VERDICTS.items())
    return replace(change, recorded=words[change.recorded], reproduced=words[change.reproduced])


def _finish(report: object, passed: bool) -> None:
    if isinstance(report, list):
        typer.echo(plain("\n".join(report)))
    else:
        print_json(report)
    raise typer.Exit(Exit.PASSED if passed else Exit.FOUND)
