"""The recorded code and inputs, with a driver that needs no EviGraph to run them again."""

from collections.abc import Sequence
from dataclasses import dataclass

from evigraph.exports.harness import OWN, script
from evigraph.exports.layout import all_files, laid_out
from evigraph.exports.plans import plan_file, plan_of
from evigraph.exports.readable_json import readable_json
from evigraph.exports.readmes import code_readme
from evigraph.exports.requirements import requirements
from evigraph.exports.standalone.plan import PLAN, Plan, Row
from evigraph_events.blobs import Blobs
from evigraph_events.state import Research
from evigraph_events.values import Blob
from evigraph_paper.measurements import Measurements


@dataclass(frozen=True)
class PortableStudy:
    files: dict[str, bytes]
    executables: list[str]
    recorded: list[tuple[Plan, list[Row]]]
    """Each execution's plan, with the rows that the run recorded for it."""


def portable_study(
    measured: Sequence[Measurements], drawing: dict[str, bytes], research: Research, blobs: Blobs
) -> PortableStudy:
    """`drawing` is the code that draws the figures."""
    executions = [each.execution for each in measured]
    experiments = laid_out(executions)
    everything = all_files(experiments)
    placed = sorted({f"{folder}/{file.name}": file for folder, file in everything}.items())
    files = {path: blobs.get(x.content) for path, x in placed if isinstance(x.content, Blob)}
    rows = [each.results.as_rows() for each in measured]
    plans = [plan_of(*each, everything) for each in zip(experiments, rows, strict=True)]
    recorded, scripts = list(zip(plans, rows, strict=True)), dict(drawing)
    if ways := [f"{OWN}.ways.{plan.program['way']}" for plan in plans if plan.program]:
        scripts |= script("run_study", ways)
        files[PLAN] = plan_file(plans)
        files |= {plan.supplied: readable_json(own) for plan, own in recorded if plan.supplied}
    described = list(zip(experiments, plans, strict=True))
    files["README.md"] = code_readme(described, research, blobs, draws=bool(drawing))
    files["requirements.txt"] = requirements(executions, scripts, blobs)
    executables = [path for path, file in placed if file.is_executable]
    return PortableStudy(files | scripts, executables, recorded)
