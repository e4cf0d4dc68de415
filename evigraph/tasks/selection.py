"""The rows of a results sheet that count. Every row that is dropped is counted, with the reason."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evigraph.tasks.categories import Coded, Codes, Mask
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.result_files import Columns
from evigraph_analysis.levels import as_number
from evigraph_events.errors import InputError
from evigraph_events.messages import listing
from evigraph_events.values import Level

_OWNERS = ("", "exit_", "run_", "job_", "trial_")
_EXIT_CODES = ("exit_code", "return_code")
STATUS_COLUMNS = (
    *(owner + word for owner in _OWNERS for word in ("status", "state")),
    *_EXIT_CODES,
    "failed",
    "lifecycle_stage",
)
_FINISHED = r"finished|completed?|success(ful)?|succeeded|done|ok|terminated"
_UNFINISHED = (
    r"fail(ed)?|killed|crashed|running|scheduled|preempted|error|pruned|waiting|interrupted"
    r"|timeout|cancell?ed|started|queued"
)
_UNDER_WAY = r"(?i)|running|started|training|active|ongoing|pending|in[-_ ]?progress"
_MOST_REASONS = 5


@dataclass
class Selection:
    sheet: Sheet
    columns: Columns
    stops: NDArray[np.object_]
    """For each row whose run did not finish, the tracker's word for it."""
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def unfinished(self) -> Mask:
        return self.stops.astype(bool)

    def zeros(self) -> Codes:
        return np.zeros(len(self.stops), np.int64)

    def refuse(self, problem: str) -> InputError:
        return InputError(f"{self.sheet.path}: {problem}")

    def refuse_twins(self, column: str, coded: Coded, same: list[int]) -> InputError:
        rows = pd.Series(coded.codes == same[1], self.sheet.frame.index)
        problem = (
            f'may or may not be the level "{coded.levels[same[0]]}"; spell one level one way, or'
            " name the levels in quotes under `factors`"
        )
        return self.sheet.refuse(column, rows, problem)

    def drop(self, rows: Mask, reason: str) -> None:
        if rows.all():
            raise self.refuse(f"no row is left; in each, {reason}")
        self.left_out[reason] += int(rows.sum())
        self.keep(~rows)

    def keep_only(
        self, name: str, wanted: tuple[Level, ...], *, need_each: bool, spared: Mask | None = None
    ) -> None:
        found = Coded.of(self.sheet, column := self.columns.one(name))
        numbers = [level for level in wanted if not isinstance(level, str)]
        for same in found.twins():
            if as_number(found.levels[same[0]]) in numbers:
                raise self.refuse_twins(column, found, same)
        places = found.places(wanted)
        absent = [wanted[place] for place in np.setdiff1d(range(len(wanted)), places)]
        if len(absent) == len(wanted) or (need_each and absent):
            raise self.refuse(
                f"no row has {name} {listing(absent)}; there is {listing(found.levels)}"
            )
        kept = places >= 0 if spared is None else (places >= 0) | spared
        codes, counts = np.unique(found.codes[~kept], return_counts=True)
        for code, count in zip(codes, counts.tolist(), strict=True):
            level = "empty" if found.levels[code] is None else found.levels[code]
            reason = f"is {level}" if len(codes) <= _MOST_REASONS else "has another value"
            self.left_out[f"{name} {reason}"] += count
        self.keep(kept)

    def keep(self, rows: Mask) -> None:
        if not rows.all():
            self.sheet, self.stops = self.sheet.rows(rows), self.stops[rows]

    def become(self, sheet: Sheet, rows: Codes) -> None:
        """`sheet` has a row for each of `rows`, and columns of its own."""
        self.sheet, self.stops = sheet, self.stops[rows]
        self.columns = replace(self.columns, every=list(sheet.frame.columns))


def changing_statuses(sheet: Sheet) -> dict[str, Mask]:
    """Each status in the rows of a log, with those rows that were written before a run ended."""
    columns = Columns(sheet.path, list(sheet.frame.columns), {})
    found = {
        column: as_text(sheet.frame[column]).str.fullmatch(_UNDER_WAY).to_numpy(bool)
        for name in STATUS_COLUMNS
        for column in columns.find(name)
        if column not in sheet.settings
    }
    return {column: rows for column, rows in found.items() if rows.any()}


def stops_in(
    sheet: Sheet, declared: Collection[str] = (), accepted: Collection[str] = ()
) -> NDArray[np.object_]:
    """Each row's status, unless that is a word for finished, or an unknown one in `accepted`."""
    stops = np.full(len(sheet.frame), "", object)
    columns = Columns(sheet.path, list(sheet.frame.columns), {})
    for name in (name for name in STATUS_COLUMNS if name not in declared):
        for column in columns.find(name):
            codes, kinds = pd.factorize(sheet.frame[column], use_na_sentinel=False)
            text = as_text(pd.Series(kinds))
            rows = _have_stopped(name, text.str.lower(), codes, accepted)[codes]
            text = text.str.replace(r"^(-?\d+)$", r"exit code \1", regex=True)
            stops[rows] = "failed" if name == "failed" else text.to_numpy()[codes[rows]]
    return stops


def _have_stopped(name: str, words: pd.Series, codes: Codes, accepted: Collection[str]) -> Mask:
    if flag := {"failed": "true", "lifecycle_stage": "deleted"}.get(name):
        return (words == flag).to_numpy(bool)
    if name in (*_EXIT_CODES, "exit_status") and words.str.fullmatch(r"(-?\d+)?").all():
        return (~words.isin(("", "0"))).to_numpy(bool)
    words = words.str.removeprefix("trialstate.")
    finished, failed = words.str.fullmatch(_FINISHED), words.str.fullmatch(_UNFINISHED)
    known = finished | failed
    # Among other words, `OK` may be a state of the US.
    is_status = (known & (words != "ok")).any() or known.to_numpy()[codes].mean() > 0.5
    stopped = failed | ~(finished | words.isin(("", *accepted)))
    return (stopped & bool(is_status)).to_numpy(bool)
