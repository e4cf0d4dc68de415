"""Which columns of a results sheet are its factors, where the task lists none."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from evigraph.tasks.categories import Coded, Codes, combined
from evigraph.tasks.column_types import Sheet, as_text, normalized
from evigraph.tasks.nested_json import POSITION, is_step
from evigraph.tasks.result_files import PATH_COLUMNS, short_name
from evigraph.tasks.selection import Selection
from evigraph_events.values import Level

FAMILIAR = ("condition", "method", "model", "dataset")
SETTINGS = re.compile(r"lr|k|n|learning_rate|batch_size|epochs|depth|width|alpha|dropout|size")
SETTING_PREFIX = re.compile(r"(h?params|config)[./]|params_|param_(?!count)", re.IGNORECASE)
_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|dev|eval|test(ing)?", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"(run_|experiment_)?(id|uuid)|run_?name|unnamed_.*|index|notes?|comments?|user|tags|sweep"
    r"|host(name)?|node|failed|source_(name|type)|artifact_uri|mlflow_.*|wandb.*"
    r"|(start|end)_time|created(_at)?|updated(_at)?|date|timestamp|commit|step|epoch"
    r"|datetime_(start|complete)|lifecycle_stage|trial_id"
    r"|((exit|run|job|trial)_)?(status|state)|(exit|return)_?code"
)


def is_bookkeeping(column: str) -> bool:
    return column.startswith("_") or bool(_BOOKKEEPING.fullmatch(short_name(column)))


def is_setting(column: str) -> bool:
    return bool(SETTINGS.fullmatch(short_name(column)) or SETTING_PREFIX.match(column))


def named_columns(rows: Selection, named: Collection[str]) -> dict[str, str]:
    """The name for each column that is named. Of several that agree in every row, one will do."""
    names = {}
    for name in named:
        if found := sorted(rows.columns.find(name), key=len):
            first, *others = (as_text(rows.sheet.frame[column]) for column in found)
            agree = all(first.equals(other) for other in others)
            names[found[0] if agree else rows.columns.one(name)] = name
    return names


def find_factors(
    rows: Selection,
    used: Collection[str],
    named: Collection[str],
    replicates: Codes,
    *,
    unpaired: bool = False,
) -> dict[str, str]:
    """Each factor's column. `named` are factors for certain, if they are columns at all."""
    columns = rows.columns
    names = named_columns(rows, named)
    free = [c for c in columns.every if c not in used and not c.lower().startswith("metrics.")]
    last = [c for c in free if c in PATH_COLUMNS and rows.sheet.has_files]
    candidates = [c for c in free if not is_bookkeeping(c) and c not in last]
    candidates = [c for c in candidates if not _counts_steps(rows.sheet, c)]
    # An "index" of words is no row number: it may be the kind of database index that is compared.
    candidates += [c for c in free if c.lower() == "index" and rows.sheet.try_numbers(c)[1].any()]

    # A restarted run repeats a cell, and says nothing about the design.
    finished = ~rows.unfinished | rows.unfinished.all()
    sheet, replicates = rows.sheet.rows(finished), combined(replicates[finished])
    # A time or a drawn value would make each replicate a condition of its own.
    lone = [
        name
        for name in candidates
        if (unpaired or name in sheet.settings) and short_name(name) not in FAMILIAR
        if sheet.frame[name].nunique() > len(replicates) / 2
    ]
    shared = [name for name in candidates if name not in lone]
    found = _splitting(sheet, shared, [c for c in free if c in names], replicates)
    found = found or _splitting(sheet, last or columns.find("run_name"), [], replicates)
    found = found or _splitting(sheet, lone, [], replicates)
    factors: dict[str, str] = {}
    for column in found:
        name = names.get(column, short_name(column))
        factors[f"{name}_" if name in factors else name] = column
    return factors


def _counts_steps(sheet: Sheet, name: str) -> bool:
    """Steps are a factor only if a task says so. `rounds` may be a setting, unless of `values`."""
    if not (is_step(name) or name == POSITION):
        return False
    is_series = not name.endswith("s") or f"{name[: name.rfind('.') + 1]}values" in sheet.frame
    return is_series and name in step_columns(sheet)


def step_columns(sheet: Sheet) -> list[str]:
    """If some change within a file, those that do not are where its log ended."""
    listed = () if sheet.separator else (POSITION,)
    names = [x for x in sheet.frame.columns if (is_step(x) or x in listed) and sheet.is_numeric(x)]
    if len(names) < 2:
        return names
    changing = sheet.frame[names].groupby(sheet.files[0]).nunique().max() > 1
    return [name for name in names if changing[name]] or names


def _splitting(
    sheet: Sheet, candidates: list[str], certain: list[str], replicates: Codes
) -> list[str]:
    """The columns that set conditions apart, in an order that does not depend on the file's.

    A factor splits the rows into conditions that are each replicated. A note, a time or a second
    measurement does not, and must not be taken for one: it would hide duplicate rows.
    """
    numeric = {name: sheet.is_numeric(name) for name in (*candidates, *certain)}

    def rank(name: str) -> tuple[int, bool, bool, str]:
        short = short_name(name)
        familiarity = (*FAMILIAR, short).index(short)
        return familiarity, numeric[name], not SETTINGS.fullmatch(short), short

    def codes(name: str) -> Codes:
        return pd.factorize(sheet.frame[name], use_na_sentinel=False)[0]

    chosen, size = list(certain), len(replicates)
    conditions = combined(replicates * 0, *map(codes, certain))
    # Where each run has a seed of its own, seeds say nothing about which rows belong together.
    own_seeds = replicates.max() + 1 > 0.75 * size
    # What is marked as a setting goes before what only goes with it, such as a text of them all.
    for name in sorted(
        set(candidates) - set(certain),
        key=lambda x: (
            short_name(x) not in FAMILIAR,
            not SETTING_PREFIX.match(x),
            "." in x,
            rank(x),
        ),
    ):
        short, finer = short_name(name), combined(conditions, codes(name))
        before, after = conditions.max() + 1, finer.max() + 1
        measured = numeric[name] and not (is_setting(name) or name in sheet.settings)
        replicated = after <= size / (3 if measured else 2)
        if short in FAMILIAR and not numeric[name]:
            fits = after > before or sheet.frame[name].nunique() == 1
        elif after == before:
            fits = False
        elif own_seeds:
            fits = replicated
        elif replicates.max() == 0:
            fits = not measured or sheet.frame[name].nunique() <= size / 2
        else:
            cells = combined(conditions, replicates).max() + 1
            gained = combined(finer, replicates).max() + 1 - cells
            fits = gained / (after - before) >= max(0.3 * cells / before, 1.5)
            # A study has at least one factor, however few seeds its conditions share.
            fits |= before == 1 and gained > 0 and replicated
        if fits:
            chosen, conditions = [*chosen, name], finer
    return sorted(chosen, key=rank)


def levels_in(rows: Selection, column: str) -> Coded:
    """A factor's levels, where no list of them says which spelling is meant."""
    coded = Coded.of(rows.sheet, column)
    spellings: dict[str, Level] = {}
    for level in (level for level in coded.levels if isinstance(level, str)):
        if (first := spellings.setdefault(normalized(str(level)), level)) != level:
            raise rows.refuse(
                f'column "{column}" has both "{first}" and "{level}"; spell one level one way, or'
                " list the levels under `factors`"
            )
    return coded


def parts_of_runs(
    sheet: Sheet, factors: Mapping[str, Coded], seeds: Codes, *, is_log: bool
) -> list[str]:
    """Factors that tell apart the measurements of one run, such as training and validation."""
    files = sheet.files[0]

    def is_of_file(codes: Codes) -> bool:
        return bool(combined(files, codes).max() == files.max())

    within = [name for name, factor in factors.items() if not is_of_file(factor.codes)]
    if is_log and files.max() > 0 and is_of_file(seeds) and len(within) < len(factors):
        return within
    splits = {
        name: [level for level in factor.levels if _SPLIT.fullmatch(str(level))]
        for name, factor in factors.items()
    }
    return [name for name, levels in splits.items() if len(levels) > 1]
