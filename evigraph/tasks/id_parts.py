"""Parts that several identifiers share, such as `P007` in `P007_v2`, or 101 in 10102."""

import re
import string
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from evigraph.tasks.occasions import MOST_OCCASIONS, have_common_start
from evigraph_sandbox.tables.splits import FEWEST_UNITS

_TOKENS = (re.compile(r"[^\W_]+"), re.compile(r"[^\W\d_]+|\d+"))
_SPANS = [
    span
    for n in range(1, 9)
    for span in (slice(n), slice(-n), slice(n, None), slice(n, n + 1), slice(-n - 1, -n))
]


def shared_parts(ids: pd.Series, is_promising: Callable[[pd.Series], bool]) -> Iterator[pd.Series]:
    """One for each way in which a start, an end or a single token puts the rows into groups.

    Cutting every row is slow, so a part must first be promising in a sample.
    """
    # Enough rows that some pairs are likely to be among them, if there are any.
    sample = ids.dropna().sample(frac=min(1, 50 / len(ids) ** 0.5), random_state=0)
    seen = set()
    for token in _TOKENS:
        tokens = sample.map(token.findall)
        for span in _SPANS:
            codes, values = pd.factorize(part := _part(tokens, span))
            if FEWEST_UNITS <= len(values) < (codes >= 0).sum() and codes.tobytes() not in seen:
                seen.add(codes.tobytes())
                if is_promising(part):
                    yield _part(ids.map(token.findall, na_action="ignore"), span)


def packed_parts(ids: pd.Series) -> Iterator[pd.Series]:
    """The other digits, where the first or last ones number occasions from a common start."""
    if ids.dtype == "str":
        digits = ids.str.removeprefix(ids.min().rstrip(string.digits))
        ids = digits.where(digits.str.fullmatch(r"[0-9]{2,15}")).astype(float)
    if ids.isna().mean() > 0.2 or ids.abs().max() > 2**53:
        return
    numbers = ids.dropna().astype("int64")
    sample = numbers.sample(min(len(numbers), 20 * MOST_OCCASIONS), random_state=0)
    for base in (10**n for n in range(1, len(str(numbers.max())))):
        high, low = (np.unique(digits) for digits in np.divmod(sample, base))
        # A count, with gaps or in steps, uses every last digit that it can.
        is_count = len(low) * np.gcd.reduce([base, *np.diff(low)]) == base
        if is_count or min(len(high), len(low)) > MOST_OCCASIONS:
            continue
        occasion, subject = sorted((numbers // base, numbers % base), key=pd.Series.nunique)
        if have_common_start(occasion.groupby(subject).min()):
            yield subject.reindex(ids.index)


def _part(tokens: pd.Series, span: slice) -> pd.Series:
    return tokens.map(lambda own: " ".join(own[span]) or None, na_action="ignore").astype("str")
