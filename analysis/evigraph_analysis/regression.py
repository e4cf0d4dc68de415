"""The slope and the correlation of pairs of values: of all, and with each cluster left out."""

import numpy as np

from evigraph_analysis.expressions.tree import Aggregator
from evigraph_analysis.results import Floats, Integers
from evigraph_analysis.scaling import scale_of


def fitted(kind: Aggregator, x: Floats, y: Floats, clusters: Integers) -> Floats:
    """The value of all pairs, and then without each cluster. NaN where one side is constant."""
    scales = scale_of(x), scale_of(y)
    x, y = (v / scale - v[0] / scale for v, scale in zip((x, y), scales, strict=True))
    # Sums by cluster give every left-out fit at once, where refitting would take quadratic time.
    sums = np.array([np.bincount(clusters, v) for v in (1 + 0 * x, x, y, x * x, x * y, y * y)])
    n, sx, sy, xx, xy, yy = sums.sum(axis=1, keepdims=True) - np.pad(sums, ((0, 0), (1, 0)))
    with np.errstate(all="ignore"):
        across, up = (
            np.where(s - t * t / n > 1e-12 * s, s - t * t / n, np.nan)
            for s, t in ((xx, sx), (yy, sy))
        )
        together = xy - sx * sy / n
        if kind == "corr":
            return np.asarray(np.clip(together / np.sqrt(across * up), -1, 1))
        return np.asarray(together / across * (scales[1] / scales[0]))
