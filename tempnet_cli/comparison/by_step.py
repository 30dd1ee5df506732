"""The error of an estimate in each step, beside the step's activity."""

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table
from tempnet_cli.comparison.alignment import SIDES, AlignedCells
from tempnet_cli.network.node_blocks import iterate_entries
from tempnet_cli.network.strength_table import build_strength_table


def build_step_table(cells: AlignedCells) -> pa.Table:
    """Return a row for each non-empty step of the truth (Bagrow & Lehmann 2021, Fig. 5)."""
    truth = cells.truth
    steps = truth.timeline.nonempty_grid_steps
    node_counts, link_counts, error_square_sums, truth_square_sums = np.zeros((4, len(steps)))
    for part in cells.parts:
        step = part.read("step")
        index = np.minimum(np.searchsorted(steps, step), len(steps) - 1)
        is_listed = steps[index] == step
        index, (actual, estimate) = index[is_listed], (part.read(side)[is_listed] for side in SIDES)
        np.add.at(link_counts, index[actual != 0], 1.0)
        np.add.at(error_square_sums, index, (estimate - actual) ** 2)
        np.add.at(truth_square_sums, index, actual**2)
    for _, step, _ in iterate_entries(build_strength_table(truth, None, by_direction=False)):
        np.add.at(node_counts, np.searchsorted(steps, step), 1.0)
    return build_table(
        {
            "time": truth.grid.compute_start_times(steps),
            "active_node_fraction": node_counts / truth.node_count,
            "active_link_fraction": link_counts / len(truth.weight),
            "relative_error": np.sqrt(error_square_sums / truth_square_sums),
        }
    )
