"""A task's `results`, as the source of a study."""

import dataclasses
import io
import re
import zipfile
from pathlib import Path

import numpy as np

from evigraph.tasks.design import with_named_levels
from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.packing import Packer, absolute
from evigraph.tasks.result_files import Location
from evigraph.tasks.results import read_results
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.expressions.tree import describe
from evigraph_analysis.results import Results
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Design, Supplied
from evigraph_events.values import Blob

# How a prediction names a factor: as a filter, or as what a generator runs over.
_FACTOR = re.compile(r"([\w.]+)\s*=(?!=)|\bin\s+([\w.]+)")


def load_supplied(
    keys: TaskKeys, design: Design, document: YamlDocument, packer: Packer
) -> tuple[Design, Supplied]:
    assert keys.results
    names = [*design.factors, *design.metrics, "seed", design.unit, *keys.where]
    for name in keys.columns:
        if name not in names and design.factors and design.metrics:
            problem = f'"{name}" is no factor or metric of the task{suggestion(name, names)}'
            raise document.error(f"{problem}; write `name: its column`", "columns", name)
        if name in design.metrics and design.metrics[name].name:
            raise document.error(f'"{name}" has a `name` already; keep one', "columns", name)
    predictions = [entry.prediction or "" for entry in keys.hypotheses]
    mentioned = dict.fromkeys(_factors_in(" ".join(predictions)))
    tuned = keys.tune.over if keys.tune else ()
    mentioned |= dict.fromkeys(tuned)
    with document.at("results"):
        location = Location.of(document.folder, keys.results)
        reading = read_results(
            location, design, keys.columns, keys.where, mentioned=mentioned, sheet=keys.sheet
        )
        path, design, results = location.path, reading.design, reading.results
        if design.paired:
            _check_pairs(path, design, results)
        original = _archive(path, reading.files, packer) if path.is_dir() else packer.file(path)
    design = with_named_levels(design, keys, document)
    results = dataclasses.replace(results, tuning=design.tuning)
    estimates = Estimates(results)
    for index, prediction in enumerate(predictions):
        with document.at("hypotheses", index, "prediction"):
            if prediction:
                estimates.check_rows(parse_prediction(prediction, design).term)
                _check_parts(prediction, [x for x in reading.parts if x not in tuned], design)
    stored = packer.blobs.put(results.encode())
    notes = reading.left_out, reading.unfinished, reading.steps
    return design, Supplied(absolute(path).name, original, stored, *notes)


def _factors_in(prediction: str) -> list[str]:
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", prediction)
    return list(map("".join, _FACTOR.findall(unquoted)))


def _check_parts(prediction: str, parts: list[str], design: Design) -> None:
    for name in (name for name in parts if name not in _factors_in(prediction)):
        levels = design.factors[name]
        raise InputError(
            f'"{name}" is {listing(levels)} within one run, and the prediction would average over'
            f" them. Name one in it, or keep one, as in `where: {{{name}: {levels[-1]}}}`. To"
            " average, list every factor in `factors`"
        )


def _check_pairs(path: Path, design: Design, results: Results) -> None:
    """Each condition that the file has must have every seed."""
    cells = np.flatnonzero(results.cell_starts)
    conditions = results.condition_numbers[cells]
    short = np.flatnonzero(np.bincount(conditions) < len(design.seeds))
    if len(short):
        rows = cells[conditions == short[0]]
        present = {results.key(row, ["seed"])["seed"] for row in rows}
        absent = listing(seed for seed in design.seeds if seed not in present)
        others = f", and {len(short) - 1:,} more lack some" if len(short) > 1 else ""
        raise InputError(
            f"{path}: {describe(results.key(rows[0], design.factors))} has no row for seed"
            f" {absent}{others}. Add the rows, list the shared seeds under `seeds`, or say"
            " `paired: false`"
        )


def _archive(folder: Path, files: list[Path], packer: Packer) -> Blob:
    """The files that were read as one ZIP, with no clock time in it."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in files:
            name = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(name, packer.note(path), zipfile.ZIP_DEFLATED, compresslevel=1)
    return packer.blobs.put(data.getvalue())
