"""The node activity of a temporal network and of its surrogate, as heat maps."""

import numpy as np
from matplotlib.figure import Figure

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.event_set import EventSet, load_times
from tempnet_cli.events.presence import find_finest_tick
from tempnet_cli.plots.downsampling import DownsampledMatrix
from tempnet_cli.plots.heat_maps import plot_heat_maps


def plot_surrogate(original: EventSet, surrogate: EventSet) -> Figure:
    """Count rows per node and step. Both matrices order the nodes by their row count in `original`."""
    extent, node_count = original.totals.starts, len(original.ids)
    assert extent is not None
    resolution = max(extent.spacing // (tick := find_finest_tick(extent)), 1) * tick
    step_count = (extent.last - extent.first) // resolution + 1
    row_counts = np.zeros(node_count)
    for _, source, target in iterate_endpoints(original.batches):
        row_counts += sum_by_index(np.append(source, target), None, node_count)
    matrices = {
        title: DownsampledMatrix.from_entries(
            "Nodes",
            row_counts,
            step_count,
            (
                (nodes, load_times(batch.events, "time").to_steps(extent.first, resolution), np.ones(batch.size))
                for batch, *endpoints in iterate_endpoints(events.batches)
                for nodes in endpoints
            ),
        )
        for title, events in (("Original node activity", original), ("Surrogate node activity", surrogate))
    }
    return plot_heat_maps(matrices, True)
