"""What a stranger reads first: how to install the package, run it and redraw its figures."""

import itertools
from collections.abc import Sequence

import jinja2

from evigraph.exports.layout import Experiment
from evigraph.exports.standalone.plan import Plan
from evigraph_events.blobs import Blobs
from evigraph_events.effects import Environment
from evigraph_events.state import Research
from evigraph_paper.document import one_line


def with_instructions(paper: bytes, *, runs: bool, draws: bool, is_older: bool) -> bytes:
    """The paper, with the package's commands. If it `is_older`, another release wrote it."""
    commands = [
        "pip install -r code/requirements.txt",
        *["python code/run_study.py     # run the experiments again"] * runs,
        *["python code/draw_figures.py  # redraw the figures into charts/"] * draws,
    ]
    note = [
        "This package works by itself, as [code/README.md](code/README.md) explains. The "
        "`evigraph` commands in the paper need the run's folder, which is not part of it.",
        "",
        "```sh",
        *commands,
        "```",
        *[
            "",
            "A later release chose the figures in `charts/`, so they may differ from the paper's.",
        ]
        * (draws and is_older),
    ]
    title, _, rest = paper.decode().partition("\n")
    return "\n".join([title, "", *(f"> {line}".rstrip() for line in note), rest]).encode()


def code_readme(
    experiments: Sequence[tuple[Experiment, Plan]], research: Research, blobs: Blobs, *, draws: bool
) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evigraph.exports", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {"one_line": one_line, "code": _code, "spans": _spans}
    ran = [experiment for experiment, plan in experiments if not plan.supplied]
    used = (blobs.value(blob, Environment) for x in ran for blob in x.execution.environments)
    text = templates.get_template("code_readme.jinja").render(
        experiments=experiments,
        ran=ran,
        cells=sum(sum(each.execution.seed_counts) for each in ran),
        machines=list(dict.fromkeys(f"Python {x.python} on {x.hardware}" for x in used)),
        folders={folder for _, plan in experiments for folder in plan.files},
        purposes={protocol.name: protocol.purpose for _, protocol in research.protocols},
        figures=draws,
    )
    return text.encode()


def _code(text: str) -> str:
    return f"`` {one_line(text)} ``" if "`" in text else f"`{one_line(text)}`"


def _spans(seeds: Sequence[int]) -> str:
    """As in "0 to 9, 20"."""
    groups = itertools.groupby(enumerate(seeds), lambda pair: pair[1] - pair[0])
    spans = ([seed for _, seed in group] for _, group in groups)
    return ", ".join(f"{x[0]} to {x[-1]}" if len(x) > 1 else str(x[0]) for x in spans)
