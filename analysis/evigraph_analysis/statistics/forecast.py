"""How many replicates an open comparison would take, if its effect is as large as it looks."""

import math

from scipy import special

from evigraph_analysis.statistics.looks import FURTHER_SHARE

POWER = 0.8


def replicates_needed(
    effect: float, reach: float, fixed: float, count: int, level: float, alpha: float
) -> float:
    """`reach` is from the estimate to its bound at `level`, and `fixed` as in `Bounds`."""
    if fixed == 1 or not effect:
        return math.inf
    if not math.isfinite(reach):
        return 2.0 * count
    error = reach / effect / -float(special.stdtrit(max(count - 1, 1), level))
    z = -float(special.ndtri(alpha * FURTHER_SHARE))
    if (room := 1 - fixed * (z * error) ** 2) <= 0:
        return math.inf
    growth = (1 - fixed) * ((z + float(special.ndtri(POWER))) * error) ** 2 / room
    return max(count * growth + z * z / 2, 1.5 * count)
