"""Runs that failed before they logged a metric. They are failed cells, as those that did are."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evigraph.tasks.column_types import Sheet
from evigraph.tasks.factors import FAMILIAR
from evigraph.tasks.measures import LONG_NAMES, LONG_VALUES
from evigraph.tasks.replicates import COUNTERS, SEEDS
from evigraph.tasks.result_files import Columns, Location, in_path
from evigraph.tasks.run_settings import folder_of, lineage, run_settings
from evigraph.tasks.selection import stops_in
from evigraph.tasks.sheets import as_sheet
from evigraph_analysis.records.record import Record


def crashed_folders(settings: Mapping[str, Record], holders: Collection[str]) -> set[str]:
    """Those that are as deep as the folders with metrics, have none, and say that they failed."""
    homes = set(map(folder_of, holders))
    depths = {home.count("/") for home in homes}
    above = {parent for home in homes for parent in lineage(home)}
    names = [
        name
        for name, record in settings.items()
        if record and (folder := folder_of(name)) not in above
        if folder.count("/") in depths and homes.isdisjoint(lineage(folder))
    ]
    if not names:
        return set()
    stops = stops_in(as_sheet(Path(), pd.DataFrame([settings[x] for x in names], dtype=object)))
    return {folder_of(name) for name, stop in zip(names, stops, strict=True) if stop}


def with_empty_rows(
    sheet: Sheet,
    crashed: Collection[str],
    settings: Mapping[str, Record],
    location: Location,
    named: Collection[str],
) -> Sheet:
    """A row in place of each missing log, if the run's settings say which cell it is."""
    own, files = Columns(sheet.path, list(sheet.frame.columns), {}), sheet.files[1]
    kinds = {name.rpartition("/")[2] for name in files}
    if not crashed or len(kinds) > 1 or (own.first(LONG_NAMES) and own.first(LONG_VALUES)):
        return sheet
    missing = [f"{folder}/{kind}" for folder in sorted(crashed) for kind in kinds]
    stated = run_settings([*missing, *files], settings).own

    def keys(file: str, record: Record) -> set[str]:
        columns = Columns(sheet.path, [*record, *in_path(file)], {})
        return set(filter(columns.find, needed))

    needed = [*named, *SEEDS, *COUNTERS, *FAMILIAR]
    known = keys(files[0], stated[len(missing)]) | set(filter(own.find, needed))
    placed = [
        (file, 1)
        for file, record in zip(missing, stated, strict=False)
        if location.admits(file) and known <= keys(file, record)
    ]
    if not placed:
        return sheet
    empty = sheet.frame.iloc[:0].reset_index(drop=True).reindex(range(len(placed)))
    empty = empty.fillna(dict.fromkeys(empty.select_dtypes("str").columns, ""))
    frame = pd.concat([sheet.frame, empty.set_axis(pd.MultiIndex.from_tuples(placed))])
    return replace(sheet, frame=frame)
