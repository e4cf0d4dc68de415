"""Checks the keys that say where in a script's logs its metrics and curves are."""

import re
from pathlib import Path

from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_analysis.records.patterns import value_group
from evigraph_events.errors import InputError
from evigraph_events.study import Curve, Design, Metric
from evigraph_sandbox.command_line import PLACEHOLDER


def check_logged(keys: TaskKeys, design: Design, document: YamlDocument) -> None:
    with document.at("metrics_file"):
        _check_path("metrics_file", keys.metrics_file or "", design)
    for name, entry in design.measures.items():
        section = "metrics" if name in design.metrics else "curves"
        with document.at(section, name, "file"):
            _check_path("file", entry.file, design)
        with document.at(section, name, "pattern"):
            if entry.pattern:
                _check_pattern(entry, design)
    patterns = [metric.pattern for metric in design.metrics.values()]
    if (
        keys.step
        and patterns
        and all(x and keys.step not in re.compile(x).groupindex for x in patterns)
    ):
        problem = rf"no `pattern` has a group (?P<{keys.step}>\d+); add it, or give only `at`"
        raise document.error(problem, "step")


def _check_pattern(entry: Metric | Curve, design: Design) -> None:
    if entry.file or entry.name:
        raise InputError("`pattern` reads what a cell prints, so it takes no `file` or `name`")
    if "\b" in entry.pattern:
        raise InputError(r"between double quotes, \b is a backspace; use single quotes")
    value_group(entry.pattern, design.keys_of(entry))


def _check_path(key: str, template: str, design: Design) -> None:
    settings = {name for one in design.settings.values() for name in one}
    for name in PLACEHOLDER.findall(template):
        if name not in {*design.factors, *settings, "seed", "out"}:
            raise InputError(f"`{key}` has {{{name}}}, but the task has no such factor")
    if Path(template).is_absolute() or (key == "metrics_file" and ".." in Path(template).parts):
        raise InputError("a cell can write only in its own folders; use {out}/metrics.json")
