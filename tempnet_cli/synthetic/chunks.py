"""Draw, store and sort the (row, column) cells of a sparse grid in chunks of bounded size."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np

from tempnet_cli.arrays.pairs import split_indices
from tempnet_cli.core.array_types import Ints
from tempnet_cli.runtime.aggregation import SortAggregator
from tempnet_cli.runtime.array_store import StoredArrays
from tempnet_cli.runtime.workspace import Workspace

Chunk = tuple[Ints, Ints]
# Up to this many cells, a cumulative sum of skips passes the last cell before it overflows.
_MAX_CELL_COUNT = 2**61 - 1


class ChunkStore:
    """A sequence of chunks that spills to disk above the workspace's memory budget."""

    def __init__(self, workspace: Workspace) -> None:
        self.chunk_size = workspace.compute_rows_per_task(_MAX_CELL_COUNT)
        self.row_count = 0
        self._workspace = workspace
        self._chunks: list[StoredArrays] = []

    def __iter__(self) -> Iterator[Chunk]:
        return ((chunk.read("row"), chunk.read("column")) for chunk in self._chunks)

    def extend(self, chunks: Iterable[Chunk]) -> Self:
        """Append `chunks` in order. Small ones are concatenated, and none is split."""
        pending, pending_size = [], 0
        for chunk in chunks:
            pending += [chunk] * bool(len(chunk[0]))
            pending_size += len(chunk[0])
            if pending_size >= self.chunk_size // 2:
                self._append(pending, self._workspace.store.put)
                pending, pending_size = [], 0
        if pending_size:  # This remainder is small, so it stays in memory outside the budget.
            self._append(pending, lambda **arrays: StoredArrays(arrays))
        return self

    def extend_sorted(self, aggregator: SortAggregator, chunks: Iterable[Chunk]) -> Self:
        """Append the distinct cells of `chunks` in sorted order, with an external sort."""
        runs = [aggregator.create_run(row, column, None, self._workspace.store) for row, column in chunks]
        merged = self._workspace.map_local(aggregator.merge, aggregator.split_into_ranges(runs, self.chunk_size))
        self.extend((cells.expand_rows(), cells.column.astype(np.int64)) for cells in merged)
        for run in runs:
            run.entries.discard()
        return self

    def discard(self) -> None:
        while self._chunks:
            self._chunks.pop().discard()
        self.row_count = 0

    def _append(self, chunks: list[Chunk], put: Callable[..., StoredArrays]) -> None:
        row, column = chunks[0] if len(chunks) == 1 else map(np.concatenate, zip(*chunks, strict=True))
        self._chunks.append(put(row=row, column=column))
        self.row_count += len(row)


def iterate_successes(
    row_count: int, column_count: int, probability: float, generator: np.random.Generator, chunk_size: int
) -> Iterator[Chunk]:
    """Yield the successes of a grid of Bernoulli trials, in row-major order, by drawing geometric skips."""
    cell_count, last_cell = row_count * column_count, -1
    if cell_count > _MAX_CELL_COUNT:
        half = row_count // 2
        yield from iterate_successes(half, column_count, probability, generator, chunk_size)
        for row, column in iterate_successes(row_count - half, column_count, probability, generator, chunk_size):
            yield row + half, column
        return
    while probability > 0 and last_cell < cell_count:
        mean = (cell_count - last_cell) * probability
        draw_count = int(mean + 3 * math.sqrt(mean)) + 1
        # All `draw_count` skips are drawn even past the last cell, so that `chunk_size` cannot affect later draws.
        for start in range(0, draw_count, chunk_size):
            skips = generator.geometric(probability, min(chunk_size, draw_count - start))
            if last_cell < cell_count:
                cells = last_cell + np.cumsum(np.minimum(skips, cell_count + 1))
                is_past_end = cells >= cell_count
                last_cell = cell_count if is_past_end.any() else int(cells[-1])
                yield split_indices(cells[: is_past_end.argmax() if last_cell == cell_count else None], column_count)
