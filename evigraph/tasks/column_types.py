"""Reads a table's columns as numbers, dates or text, however people spell them."""

import re
import unicodedata
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from evigraph_events.errors import InputError

_MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "#N/A", "?")
# Among words these can be real values, as in `penalty: none`. Among numbers they cannot.
NO_NUMBER = (
    r"(?i)|n\.?/?a\.?|-?nan|nat|null|none|nil|missing|unknown|<na>|\\n|[-–—.?]+|#[a-z/0]+[!?]?"
)
_PLAIN = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
_POINT = rf"{_PLAIN}|[-+]?[1-9]\d{{0,2}}(,\d{{3}})+(\.\d*)?"
_COMMA = r"(?i)[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d+)?|inf|infinity)"
_TRUTH = {"true": 1.0, "false": 0.0}
_DATE_HEADING = re.compile(r"(?i)(?<![a-z])date(time)?(?![a-z])")
_SERIALS = (10_000, 73_000)
"""The numbers as which spreadsheets store the days from 1927 to 2099."""
_DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-]\d{2}"
_DATE = (
    r"(\d{4}[/.-]\d\d?[/.-]\d\d?|\d{4}-\d\d|\d\d?/\d\d?/\d\d|\d\d?[/.-]\d\d?[/.-]\d{4}"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(\d\d)?|[A-Za-z]{3,9}\.? (\d\d?,? )?\d{4})([T ,].*)?"
)


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, which is empty where there is no value."""
    if column.dtype != "str":
        whole = column.astype(object).map(_spelled, na_action="ignore")
        column = whole.astype("str")
    text = column.fillna("").str.strip()
    return text if text.str.isascii().all() else text.str.normalize("NFC")


def normalized(text: str) -> str:
    """What two spellings of one word share. A single letter keeps its case."""
    plain = unicodedata.normalize("NFKC", text).removesuffix(".")
    return " ".join(plain.casefold().split()) if len(plain) > 1 else plain


def _spelled(value: object) -> str:
    # A workbook holds the number 3 as 3.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _figures(text: pd.Series) -> pd.Series:
    """Without currency and percent signs, spaces between thousands, or accountants' negatives."""
    plain = text if text.str.isascii().all() else text.str.normalize("NFKC").str.replace("−", "-")
    signed = plain.str.replace(r"^\((.+)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    bare = signed.str.replace(r"^(-?)[$€£¥] ?| ?[$€£¥%]$", r"\1", regex=True)
    spaced = bare.str.fullmatch(r"-?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
    return bare.mask(spaced, bare[spaced].str.replace("[ '’]", "", regex=True))


def _either_way(figure: str) -> str:
    whole = re.sub("[.,]", "", figure)
    mark = "point" if "." in figure else "comma"
    return (
        f"may have a decimal {mark} or a thousands {mark}; write the column's numbers as {whole}"
        f" or as {figure}0"
    )


def _floats(text: pd.Series) -> pd.Series:
    # Arrow rounds correctly, which pandas' own parser does not always do.
    values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, index=text.index)


@dataclass(frozen=True)
class Sheet:
    """A table as its file has it. The index is the row, after the file's name in a folder."""

    path: Path
    frame: pd.DataFrame
    whole: "Sheet | None" = None
    shared: frozenset[str] = frozenset()
    """Columns in which a number that the file has once is repeated for several replicates."""
    separator: str = ""
    """Between the fields, if the file is delimited text."""
    settings: frozenset[str] = frozenset()
    """Columns that were joined from the files beside those of the rows."""

    @property
    def has_files(self) -> bool:
        return isinstance(self.frame.index, pd.MultiIndex)

    @cached_property
    def files(self) -> tuple[NDArray[np.int64], list[str]]:
        """The number of each row's file, and the files' names."""
        index = self.frame.index
        if not isinstance(index, pd.MultiIndex):
            return np.zeros(len(index), np.int64), [self.path.name]
        codes, used = pd.factorize(np.asarray(index.codes[0]))
        return codes, index.levels[0][used].tolist()

    def filled(self, name: str) -> NDArray[np.bool_]:
        column = self.frame[name]
        return (column.notna() & (column != "")).to_numpy(bool)

    def is_numeric(self, name: str) -> bool:
        """By its first rows."""
        if name not in self._numeric:
            self._numeric[name] = not self.rows(slice(1000)).try_numbers(name)[1].any()
        return self._numeric[name]

    @cached_property
    def _numeric(self) -> dict[str, bool]:
        return {}

    def rows(self, which: slice | NDArray[Any]) -> "Sheet":
        """These rows, by position. Their numbers are read as in the whole table."""
        return replace(self, frame=self.frame.iloc[which], whole=self.whole or self)

    def place(self, row: object) -> str:
        return f"{row[0]} row {row[1]}" if isinstance(row, tuple) else f"row {row}"

    def refuse(self, name: str, wrong: pd.Series, problem: str) -> InputError:
        """A message about the first row that is `wrong`."""
        row = wrong.idxmax()
        # Where each seed had a column, a row of the file is several rows here.
        rows = (
            wrong.to_numpy()
            if wrong.index.equals(self.frame.index)
            else self.frame.index.isin([row])
        )
        value = as_text(self.frame[name][rows]).iloc[0][:60]
        return InputError(f'{self.path}: {self.place(row)}, column "{name}": "{value}" {problem}')

    def numbers(self, name: str, words: Mapping[str, float] | None = None) -> pd.Series:
        """The column as floats, with true as 1 and false as 0. Other text must be in `words`."""
        if words:
            text = as_text(self.frame[name])
            meant = text.map(words).to_numpy(float)
            rest = replace(self, frame=text.where(np.isnan(meant), "").to_frame(name))
            return rest.numbers(name, {}).where(np.isnan(meant), meant)
        values, stray = self.try_numbers(name)
        self.check_units(name, values)
        if stray.any():
            truth = as_text(self.frame[name][stray]).str.lower().map(_TRUTH)
            if truth.isna().any():
                advice = "" if words is None else ", or give its number in the metric's `values`"
                problem = f"is not a number; correct or empty it{advice}"
                raise self.refuse(name, truth.isna(), problem)
            return values.fillna(truth)
        return values

    def check_units(self, name: str, values: pd.Series) -> None:
        """Refuse `91%` beside `81`, and `$5` beside `€5`. `values` are the column's numbers."""
        if self.frame[name].dtype != "str":
            return
        text = self.frame[name].where((values.abs() > 0).to_numpy(), "")
        if not text.str.contains("[%％$€£¥]").any():
            return
        signs = text.str.normalize("NFKC").str.replace("[^%$€£¥]", "", regex=True)
        marked, odd = signs[signs != ""], signs != ""
        if marked.iloc[0] == "%":
            # Beside 91%, 0.81 is a share. Beside 1.5%, it may be a percentage without its sign.
            sizes = values.abs().to_numpy()
            odd |= sizes > (1 if sizes[odd].min() >= 0.1 else 0)
        if (odd := odd & (signs != marked.iloc[0])).any():
            other = text[(signs != "").to_numpy()].iloc[0]
            problem = f'stands beside "{other}"; write all its numbers in one unit, with one sign'
            raise self.refuse(name, odd, problem)

    def try_numbers(self, name: str) -> tuple[pd.Series, pd.Series]:
        """The numbers in a column, and where it holds something else."""
        column = self.frame[name]
        nowhere = pd.Series(False, index=column.index)
        if column.dtype.kind in "iuf":
            return column.astype(float), nowhere
        text = as_text(column)
        if self._is_plain(text):
            try:
                return _floats(text.mask(text == "")), nowhere
            except pa.ArrowInvalid:
                pass
        missing, figures = text.str.fullmatch(NO_NUMBER), _figures(text)
        point, comma = figures.str.fullmatch(_POINT), figures.str.fullmatch(_COMMA)
        if self._has_decimal_comma(name, figures, point, comma):
            valid, digits = comma, figures.str.replace(".", "").str.replace(",", ".")
        else:
            valid, digits = point, figures.str.replace(",", "")
        values = _floats(digits.mask(text.str.contains("[%％]"), digits + "e-2").where(valid))
        return values, ~valid & ~missing

    def _is_plain(self, text: pd.Series) -> bool:
        """Whether no point in the column can be a thousands mark."""
        if self._decimal_marks == {"."} and not text.head(100).str.fullmatch(f"{_COMMA}|").all():
            return True
        return not text.str.contains(".", regex=False).any()

    def _has_decimal_comma(
        self, name: str, figures: pd.Series, point: pd.Series, comma: pd.Series
    ) -> bool:
        if point.sum() != comma.sum():
            return bool(comma.sum() > point.sum())
        if self._decimal_marks == {","}:
            return True
        either = point & comma & figures.str.contains(",", regex=False)
        if either.any() and self._decimal_marks != {"."}:
            raise self.refuse(name, either, _either_way(figures[either].iloc[0]))
        either = point & comma & figures.str.contains(".", regex=False)
        if either.any() and self._may_be_thousands(figures[either], figures):
            raise self.refuse(name, either, _either_way(figures[either].iloc[0]))
        return False

    def _may_be_thousands(self, dotted: pd.Series, figures: pd.Series) -> bool:
        """`dotted` are those of a column's `figures` that look like 1.200."""
        # A program that pads 1.2 to 1.200 pads 950 too.
        padded = bool(dotted.str.endswith("0").any())
        whole = _floats(figures[figures.str.fullmatch(r"[-+]?\d{2,4}")]).abs()
        if whole.empty:
            return self.separator == ";" and self._decimal_marks != {"."}
        # 1.234 is nearer to 950 as 1234. 12.345 is nearer to 15 as it stands.
        is_nearer = bool(whole.median() / _floats(dotted).abs().median() > 1000**0.5)
        # One whole number among decimals may be a limit, or stand for a missing value.
        are_counts = is_nearer and whole.nunique() > 1
        # Semicolons go with decimal commas.
        signs = padded + is_nearer + are_counts + (self.separator in (";", "\t"))
        # Points elsewhere may have another source, such as a setting. Two signs outweigh them.
        return signs > (self._decimal_marks == {"."})

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """What the numbers that can be read in only one way say about the rest."""
        if self.whole:
            return self.whole._decimal_marks
        marks = set()
        for _, column in self.frame.iloc[:1000, :100].items():
            if column.dtype == "str":
                text = _figures(column[~column.str.fullmatch(NO_NUMBER)])
                point, comma = text.str.fullmatch(_POINT).all(), text.str.fullmatch(_COMMA).all()
                if point != comma:
                    marks.add("." if point else ",")
        return marks

    def typed(self, name: str) -> pd.Series:
        """The column as numbers, truth values or dates if it holds those, and else as text."""
        column = self.frame[name]
        if column.dtype.kind == "M":
            return pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
        values, stray = self.try_numbers(name)
        if not stray.any() and not _are_codes(column):
            self.check_units(name, values)
            finite = values.mask(np.isinf(values))
            if _DATE_HEADING.search(name) and finite.dropna().between(*_SERIALS).all():
                return pd.to_datetime(finite, unit="D", origin="1899-12-30").dt.as_unit("us")
            return finite.astype("int64") if (finite % 1 == 0).all() else finite
        self._check_not_numbers(name, values, stray)
        text = column.mask(column.isin(_MISSING))
        if (lower := text.dropna().str.lower()).isin(list(_TRUTH)).all():
            return (lower == "true").astype("boolean").reindex(text.index)
        dates = self._dates(name, text.mask(text.str.fullmatch(NO_NUMBER)))
        return text if dates is None else dates

    def _check_not_numbers(self, name: str, values: pd.Series, stray: pd.Series) -> None:
        """A slip or two must not turn a column of measurements into one of categories."""
        kinds = self.frame[name][stray].nunique()
        at_an_end = stray.sum() == 1 and (stray.iloc[0] or stray.iloc[-1]) and values.count() > 5
        if at_an_end or (0 < kinds <= 5 and values.nunique() > 10 and stray.mean() < 0.2):
            problem = "is not a number, as the rest of the column is; correct it or delete the row"
            raise self.refuse(name, stray, problem)

    def _dates(self, name: str, text: pd.Series) -> pd.Series | None:
        present = text.dropna()
        if present.empty or present.str.fullmatch(_DATE).mean() < 0.9:
            return None
        day_first = self._is_day_first(name, present)
        with warnings.catch_warnings(action="ignore"):
            guessed = guess_datetime_format(present.iloc[0], dayfirst=day_first)
            dates = pd.to_datetime(present, format=guessed or "ISO8601", errors="coerce", utc=True)
            rest = present[dates.isna()]
            others = pd.to_datetime(
                rest, format="mixed", dayfirst=day_first, errors="coerce", utc=True
            )
        dates = dates.dt.as_unit("us").fillna(others.dt.as_unit("us"))
        if dates.isna().mean() > 0.1:
            return None
        if dates.isna().any():
            raise self.refuse(name, dates.isna(), "is not a date; write it as 2024-01-31")
        return dates.dt.tz_localize(None).reindex(text.index)

    def _is_day_first(self, name: str, text: pd.Series) -> bool:
        numeric = text[text.str.match(_DAY_AND_MONTH)].drop_duplicates()
        first, second = (
            part.astype(int) for _, part in numeric.str.extract(_DAY_AND_MONTH).items()
        )
        days, months = (first > 12).any(), (second > 12).any()
        if days != months or (first == second).all():
            return bool(days)
        if not days and re.match(r"\d+\.", numeric.iloc[0]):
            return True
        problem = "may have its day or its month first; write dates as 2024-01-31"
        raise self.refuse(name, first != second, problem)


def _are_codes(column: pd.Series) -> bool:
    """Digits such as the postcode 01234, or too many for a float, are a name."""
    return column.dtype == "str" and bool(column.str.fullmatch(r"0\d{2,}|\d{16,}").any())
