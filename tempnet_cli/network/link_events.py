"""The content of a shard: the events of a range of links."""

from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.runtime.array_store import StoredArrays


@dataclass(frozen=True)
class LinkEvents:
    """Link k, from `source[k]` to `target[k]`, has the events from `offsets[k]` to `offsets[k + 1]`."""

    source: Codes
    target: Codes
    offsets: Ints
    step: Ints
    # None where each counts once.
    weight: Floats | None

    @staticmethod
    def load(shard: StoredArrays) -> "LinkEvents":
        weight = shard.read("weight") if "weight" in shard else None
        source, target, offsets, step = map(shard.read, ("source", "target", "offsets", "step"))
        return LinkEvents(source, target, offsets, step.astype(np.int64, copy=False), weight)

    def repeat_per_event(self, values: Array) -> Array:
        return np.repeat(values, np.diff(self.offsets))

    def get_weights(self) -> Floats:
        return np.ones(len(self.step)) if self.weight is None else self.weight

    def sum_link_weights(self) -> Floats:
        if self.weight is None:
            return np.diff(self.offsets).astype(np.float64)
        return np.add.reduceat(self.weight, self.offsets[:-1])

    def select_episode_starts(self, gap: int) -> "LinkEvents":
        """Keep the events that come more than `gap` steps after their link's previous event."""
        is_start = np.diff(self.step, prepend=0) > gap
        is_start[self.offsets[:-1]] = True
        return LinkEvents(self.source, self.target, compute_offsets(is_start)[self.offsets], self.step[is_start], None)
