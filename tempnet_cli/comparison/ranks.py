"""Rank values that need not fit in memory, with ties averaged."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets, sum_by_index
from tempnet_cli.core.array_types import Floats
from tempnet_cli.runtime.array_store import ArrayStore

_SAMPLES_PER_RANGE = 32


def compute_ranks(values: Floats, counts: Floats | None = None) -> Floats:
    """Return ranks from 1, where each value occurs `counts` times (default: once)."""
    distinct, inverse = np.unique(values, return_inverse=True)
    tie_counts = sum_by_index(inverse, counts, len(distinct))
    ranks: Floats = (np.cumsum(tie_counts) - (tie_counts - 1) / 2)[inverse]
    return ranks


def iterate_ranks(parts: Iterable[tuple[Floats, int]], range_size: int, store: ArrayStore) -> Iterator[Floats]:
    """Yield the global ranks of each part's values. A part is an array and the number of times that it occurs.

    Each part's distinct values form a sorted run. Sampled splitters cut the runs into ranges of about `range_size`
    values, and each range is ranked in memory.
    """
    runs, samples = [], []
    for values, multiplicity in parts:
        distinct, inverse, tie_counts = np.unique(values, return_inverse=True, return_counts=True)
        runs.append(store.put(values=distinct, counts=tie_counts * float(multiplicity), inverse=inverse))
        samples.append(distinct[:: range_size // _SAMPLES_PER_RANGE + 1].copy())
    splitters = np.sort(np.concatenate(samples))[_SAMPLES_PER_RANGE::_SAMPLES_PER_RANGE]
    # Row r holds the offsets of the ranges in run r.
    cuts = np.array([np.searchsorted(run.read("values"), [-np.inf, *splitters, np.inf]) for run in runs])
    ranges, lower_count = [], 0.0
    for starts, stops in pairwise(cuts.T):
        values, counts = (
            np.concatenate([run.read(name, slice(*bounds)) for run, *bounds in zip(runs, starts, stops, strict=True)])
            for name in ("values", "counts")
        )
        ranges.append((store.put(ranks=lower_count + compute_ranks(values, counts)), compute_offsets(stops - starts)))
        lower_count += counts.sum()
    for index, run in enumerate(runs):
        ranks = np.concatenate([stored.read("ranks", slice(*offsets[index : index + 2])) for stored, offsets in ranges])
        yield ranks[run.read("inverse")]
        run.discard()
    for stored, _ in ranges:
        stored.discard()
