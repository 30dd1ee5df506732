"""Agreement between two sets of links, each given as distinct integers. An undefined ratio is NaN."""

import math

import numpy as np

from tempnet_cli.core.array_types import Ints


def compute_agreement(a: Ints, b: Ints) -> dict[str, float]:
    """Return the Jaccard index and the overlap coefficient (Nadini et al. 2020, Eqs. 20 and 21)."""
    shared_count = _count_shared(a, b)
    return {
        "size_a": len(a),
        "size_b": len(b),
        "shared": shared_count,
        "jaccard": _divide_or_nan(shared_count, len(a) + len(b) - shared_count),
        "overlap": _divide_or_nan(shared_count, min(len(a), len(b))),
    }


def compute_accuracy(predicted: Ints, truth: Ints) -> dict[str, float]:
    correct_count = _count_shared(predicted, truth)
    return {
        "size": len(predicted),
        "correct": correct_count,
        "precision": _divide_or_nan(correct_count, len(predicted)),
        "recall": _divide_or_nan(correct_count, len(truth)),
        "f1": _divide_or_nan(2 * correct_count, len(predicted) + len(truth)),
    }


def _count_shared(a: Ints, b: Ints) -> int:
    return len(np.intersect1d(a, b, assume_unique=True))


def _divide_or_nan(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else math.nan
