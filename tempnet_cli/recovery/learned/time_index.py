"""Each link's cells, or each node's entries, in order of time."""

from typing import NamedTuple

from tempnet_cli.arrays.chunking import split_by_count
from tempnet_cli.arrays.graph import group_indices
from tempnet_cli.core.array_types import Codes, Floats, Ints


class TimeIndex(NamedTuple):
    """Owner k, a link or a node, has the `rows` from `offsets[k]` to `offsets[k + 1]`, at these `times`."""

    offsets: Ints
    rows: Codes
    times: Floats

    @classmethod
    def from_owners(cls, owner: Codes, owner_count: int, times: Floats) -> "TimeIndex":
        offsets, rows = group_indices(owner, owner_count)
        return cls(offsets, rows, times[rows])

    def split_owners(self) -> list[tuple[int, int]]:
        """Split the owners into ranges with about equal row counts."""
        return split_by_count(self.offsets, 8)
