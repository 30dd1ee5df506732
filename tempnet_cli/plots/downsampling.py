"""Block means of a streamed sparse matrix, at the resolution of an image."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Floats

MAX_ROWS, MAX_COLUMNS = 250, 400


@dataclass(frozen=True)
class DownsampledMatrix:
    """Each cell of `means` is the mean of a block of the matrix, whose rows are sorted by descending total."""

    row_name: str
    row_count: int
    step_count: int
    means: Floats

    @staticmethod
    def from_entries(
        row_name: str, totals: Floats, step_count: int, parts: Iterable[tuple[Array, Array, Floats]]
    ) -> "DownsampledMatrix":
        """Accumulate `parts`, each of which has the rows, steps and values of some entries."""
        row_count = len(totals)
        rows_per_block, steps_per_block = -(-row_count // MAX_ROWS), -(-step_count // MAX_COLUMNS)
        height, width = -(-row_count // rows_per_block), -(-step_count // steps_per_block)
        row_block = np.empty(row_count, np.int64)
        row_block[np.argsort(-totals, kind="stable")] = np.arange(row_count) // rows_per_block
        sums = np.zeros(height * width)
        for row, step, value in parts:
            sums += sum_by_index(row_block[row] * width + step // steps_per_block, value, len(sums))
        heights = np.minimum(rows_per_block, row_count - rows_per_block * np.arange(height))
        widths = np.minimum(steps_per_block, step_count - steps_per_block * np.arange(width))
        return DownsampledMatrix(
            row_name, row_count, step_count, sums.reshape(height, width) / np.outer(heights, widths.astype(float))
        )
