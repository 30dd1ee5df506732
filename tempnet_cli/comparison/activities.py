"""Agreement between true and estimated edge activity (Bagrow & Lehmann 2021)."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from tempnet_cli.arrays.pairs import decode_pairs
from tempnet_cli.backbone.filters.disparity import compute_disparity_scores
from tempnet_cli.comparison.alignment import SIDES, AlignedCells
from tempnet_cli.comparison.ranks import compute_ranks, iterate_ranks
from tempnet_cli.core.array_types import Floats
from tempnet_cli.stats.corrections import rank_links

# Two arrays of paired values, and the number of times that each pair occurs.
PairedValues = tuple[Floats, Floats, int]


def score_cells(cells: AlignedCells, alpha: float) -> dict[str, float]:
    """Return the row that `compare activities` writes. `alpha` is the level of the truth's disparity backbone."""
    truth_square_sum, error_square_sum = _sum_terms(((x * x, (y - x) ** 2), n) for x, y, n in _iterate_values(cells))
    true_mean, mean = (float(strengths.sum()) / cells.matrix_size for strengths in cells.strengths)
    mean_rank = (cells.matrix_size + 1) / 2
    true_strengths, strengths = cells.strengths
    return {
        "pearson": compute_pearson(_iterate_values(cells), true_mean, mean),
        "spearman": compute_pearson(_iterate_rank_pairs(cells), mean_rank, mean_rank),
        "relative_error": math.sqrt(error_square_sum / truth_square_sum),
        "tie_strength_pearson": compute_pearson([(*cells.strengths, 1)], true_strengths.mean(), strengths.mean()),
        "backbone_auc": _compute_backbone_auc(cells, alpha),
    }


def compute_pearson(parts: Iterable[PairedValues], x_mean: float, y_mean: float) -> float:
    """Return Pearson's r, or NaN if either variable is constant."""
    centered = ((x - x_mean, y - y_mean, count) for x, y, count in parts)
    xx, yy, xy = _sum_terms(((x * x, y * y, x * y), count) for x, y, count in centered)
    # In this form, equal variables give exactly 1.
    return float(np.clip(xy / xx * math.sqrt(xx / yy), -1, 1)) if xx and yy else math.nan


def _sum_terms(parts: Iterable[tuple[tuple[Floats, ...], int]]) -> list[float]:
    """Sum each array times its part's count. The additions are sequential, so the split into parts has no effect."""
    totals: dict[int, float] = {}
    for terms, count in parts:
        for index, values in enumerate(terms):
            totals[index] = float(np.cumsum(np.append(totals.get(index, 0.0), values * float(count)))[-1])
    return list(totals.values())


def _iterate_side(cells: AlignedCells, side: str) -> Iterator[tuple[Floats, int]]:
    """Yield the listed cells, and then one zero with the number of all other cells."""
    yield from ((part.read(side), 1) for part in cells.parts)
    yield np.zeros(1), cells.matrix_size - cells.cell_count


def _iterate_values(cells: AlignedCells) -> Iterator[PairedValues]:
    for (x, count), (y, _) in zip(*(_iterate_side(cells, side) for side in SIDES), strict=True):
        yield x, y, count


def _iterate_rank_pairs(cells: AlignedCells) -> Iterator[PairedValues]:
    workspace = cells.truth.workspace
    range_size = workspace.compute_rows_per_task(cells.cell_count)
    x_ranks, y_ranks = (iterate_ranks(_iterate_side(cells, side), range_size, workspace.store) for side in SIDES)
    return zip(x_ranks, y_ranks, [1] * len(cells.parts) + [cells.matrix_size - cells.cell_count], strict=True)


def _compute_backbone_auc(cells: AlignedCells, alpha: float) -> float:
    """Return the ROC area of the estimate's disparity p-values as a predictor of the truth's backbone (Fig. 4)."""
    true_log_p, log_p = (_compute_disparity_log_p(cells, strengths) for strengths in cells.strengths)
    ranking = rank_links(true_log_p, "none", alpha, everything=False)
    positive_count, negative_count = ranking.significant_count, len(log_p) - ranking.significant_count
    if not (positive_count and negative_count):
        return math.nan
    rank_sum = compute_ranks(-log_p)[ranking.links[:positive_count]].sum()
    return float((rank_sum - positive_count * (positive_count + 1) / 2) / (positive_count * negative_count))


def _compute_disparity_log_p(cells: AlignedCells, weight: Floats) -> Floats:
    """A link without positive weight is absent, and has p = 1."""
    log_p, is_present = np.zeros(len(weight)), weight > 0
    if is_present.any():
        source, target = decode_pairs(cells.link_keys[is_present])
        scores = compute_disparity_scores(source, target, weight[is_present], directed=cells.truth.directed)
        log_p[is_present] = scores.log_p
    return log_p
