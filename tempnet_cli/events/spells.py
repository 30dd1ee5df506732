"""Count the steps that spells cover, without expanding them."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tempnet_cli.events.event_set import EventBatch, load_times


def count_covered_steps(batches: Sequence[EventBatch], origin: Fraction, resolution: Fraction) -> int:
    """Return the number of steps in the union of the spells."""
    starts = stops = np.zeros(0, np.int64)
    for batch in batches:
        first = load_times(batch.events, "time").to_steps(origin, resolution)
        last = load_times(batch.events, "end").subtract_epsilon().to_steps(origin, resolution)
        starts, stops = np.sort(np.append(starts, first)), np.sort(np.append(stops, np.maximum(first, last) + 1))
        # With starts and stops sorted separately, the union has a gap wherever a start is after the previous stop.
        has_gap = starts[1:] > stops[:-1]
        starts, stops = starts[np.append(True, has_gap)], stops[np.append(has_gap, True)]
    return int((stops - starts).sum())
