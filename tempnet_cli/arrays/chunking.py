"""Split consecutive rows into chunks of about equal work.

Row k holds the work from `offsets[k]` to `offsets[k + 1]`. A chunk is a half-open range (start, stop) of rows.
"""

from itertools import pairwise

import numpy as np

from tempnet_cli.core.array_types import Ints


def split_by_size(offsets: Ints, chunk_size: int) -> list[tuple[int, int]]:
    """Return non-empty chunks that cover all rows. A chunk exceeds `chunk_size` by less than its last row."""
    starts = np.flatnonzero(np.diff(offsets[:-1] // chunk_size, prepend=-1))
    return list(pairwise([*starts.tolist(), len(offsets) - 1]))


def split_by_count(offsets: Ints, chunk_count: int) -> list[tuple[int, int]]:
    """Return `chunk_count` chunks, possibly empty, that cover all rows up to the last one with work."""
    midpoints = (offsets[:-1] + offsets[1:]) / 2
    return list(pairwise(np.searchsorted(midpoints, np.linspace(0, offsets[-1], chunk_count + 1)).tolist()))
