"""Exact lower bounds for 0/1 values. An upper bound is the lower bound of the opposite.

The bounds on differences are melded intervals (Fay, Proschan and Brittain 2015; Fay and Lumbard
2021), which exclude zero just when Fisher's or McNemar's exact test does.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from evigraph_analysis.results import Floats
from evigraph_analysis.statistics.bounds import root

# Integration over a probability, in steps that are even on the normal scale to resolve the tails.
_STEPS = np.linspace(-6, 6, 97)
_QUANTILES = special.ndtr(_STEPS)
_WEIGHTS = np.exp(-(_STEPS**2) / 2) / np.exp(-(_STEPS**2) / 2).sum()


def share_at_least(ones: int, n: int, alpha: float) -> float:
    """Clopper and Pearson's bound."""
    return float(special.betaincinv(ones, n - ones + 1, alpha)) if ones else 0.0


@lru_cache(maxsize=4096)
def paired_gap_at_least(wins: int, losses: int, n: int, alpha: float) -> float:
    """The gap is the share of pairs that disagree, times the lead of wins among those."""
    disagree = wins + losses
    if not wins:
        return share_at_least(n - disagree, n, alpha) - 1
    ahead = special.betainc(wins, losses + 1, 0.5) < alpha
    shares = _low_shares(disagree, n) if ahead else 1 - _low_shares(n - disagree, n)
    shares = np.maximum(shares, 1e-300)
    return root(lambda gap: _below(wins, disagree, (gap / shares + 1) / 2), alpha, 1.0)


@lru_cache(maxsize=4096)
def unpaired_gap_at_least(ones: int, n: int, other_ones: int, other_n: int, alpha: float) -> float:
    if not ones:
        return share_at_least(other_n - other_ones, other_n, alpha) - 1
    if other_ones == other_n:
        return share_at_least(ones, n, alpha) - 1
    if n > other_n:  # Integrate over the better known share, where the integrand is smoother.
        return unpaired_gap_at_least(other_n - other_ones, other_n, n - ones, n, alpha)
    others = 1 - _low_shares(other_n - other_ones, other_n)
    return root(lambda gap: _below(ones, n, gap + others), alpha, 1.0)


def _low_shares(ones: int, n: int) -> Floats:
    return np.asarray(special.betaincinv(ones, n - ones + 1, _QUANTILES) if ones else 0 * _STEPS)


def _below(ones: int, n: int, shares: Floats) -> float:
    return float(_WEIGHTS @ special.betainc(ones, n - ones + 1, np.clip(shares, 0, 1)))
