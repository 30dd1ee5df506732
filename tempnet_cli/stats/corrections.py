"""Multiple-testing corrections, computed on log p-values because the p-values underflow."""

import math
from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.sorted_arrays import argsort_stable
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.elementary import log

# A p-value that equals alpha is not significant, whichever way it was rounded.
_TIE_TOLERANCE = 1e-12
# Above this, a harmonic number comes from its asymptotic expansion, which is then exact to rounding.
_MAX_SUMMED_TERM_COUNT = 1 << 24


@dataclass(frozen=True)
class Ranking:
    """Link indices by ascending p-value. The first `significant_count` form the backbone."""

    links: Ints
    log_adjusted: Floats
    significant_count: int


def rank_links(
    log_p: Floats, correction: str, alpha: float, *, everything: bool, test_count: int | None = None
) -> Ranking:
    """Sort the links and adjust their p-values for `test_count` hypotheses (default: one per link).

    Unless `everything` is set, only links with p < `alpha` are ranked. The others cannot change the selection.
    """
    log_alpha = math.log(alpha) - _TIE_TOLERANCE
    links = np.arange(len(log_p)) if everything else np.flatnonzero(log_p < log_alpha)
    links = links[argsort_stable(log_p[links])]
    test_count = len(log_p) if test_count is None else test_count
    log_adjusted = np.minimum(_adjust_log_p(log_p[links], correction, test_count), 0.0)
    return Ranking(links, log_adjusted, int(np.count_nonzero(log_adjusted < log_alpha)))


def compute_first_threshold(correction: str, alpha: float, test_count: int) -> float:
    """Return the p-value below which the first-ranked link is significant regardless of the others."""
    return alpha / math.exp(_adjust_log_p(np.zeros(1), correction, test_count)[0])


def _adjust_log_p(sorted_log_p: Floats, correction: str, test_count: int) -> Floats:
    if correction == "none":
        return sorted_log_p
    test_count = max(test_count, 1)
    if correction == "bonferroni":
        return sorted_log_p + math.log(test_count)
    # Capped, so that no p-value is adjusted downwards when there are more links than counted tests.
    rank = np.minimum(np.arange(1, len(sorted_log_p) + 1), test_count)
    if correction == "holm":
        return np.maximum.accumulate(sorted_log_p + log(test_count + 1 - rank))
    dependence_factor = _compute_harmonic_number(test_count) if correction == "fdr-by" else 1.0
    return np.minimum.accumulate((sorted_log_p + log(dependence_factor * test_count / rank))[::-1])[::-1]


def _compute_harmonic_number(n: int) -> float:
    if n <= _MAX_SUMMED_TERM_COUNT:
        return float((1 / np.arange(1, n + 1)).sum())
    return math.log(n) + np.euler_gamma + 1 / (2 * n) - 1 / (12 * n * n)
