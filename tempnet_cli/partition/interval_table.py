"""Read and write a partition as a table of intervals."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.batches.binding import bind_schema
from tempnet_cli.io.batches.reader import build_no_rows_error, read_batches
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.schema.intervals import START_NAMES, infer_interval_schema
from tempnet_cli.io.tables.base import TableSlice
from tempnet_cli.io.tables.detection import Source, open_tables
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.network.network import Network
from tempnet_cli.network.timeline import Timeline
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.dates import count_months
from tempnet_cli.times.decimal_times import concatenate_times

_BATCH_BYTES = 1 << 20


class IntervalTable:
    """Interval starts from a `start_time` column in the events' time format, or else from a `start_step` column."""

    def __init__(self, source: Source, options: TableOptions, workspace: Workspace) -> None:
        # The other options describe the layout of the events' file.
        own_options = TableOptions(
            encoding=options.encoding,
            time_unit=options.time_unit,
            skip_bad_rows=options.skip_bad_rows,
            sheet=options.sheet,
        )
        tables, _ = open_tables(source, own_options, workspace, START_NAMES)
        schema, self._has_step_indices = infer_interval_schema(TableSample(tables[0]))
        bound_tables, axis = bind_schema(
            tables, schema, replace(own_options, time_unit="s") if self._has_step_indices else options, workspace
        )
        self.name, self._has_dates = tables[0].info.name, axis.style.dates
        starts = [
            batch.times["time"]
            for bound in bound_tables
            for batch in read_batches(bound.table, bound.schema, TableSlice(), _BATCH_BYTES)
        ]
        if not sum(map(len, starts)):
            raise build_no_rows_error(self.name)
        self._starts = concatenate_times(starts)

    def compute_starts(self, network: Network) -> Ints:
        """Return the step that contains each start. The first interval also covers all steps before it."""
        timeline = network.timeline
        steps = self._starts.whole if self._has_step_indices else timeline.from_grid(self._compute_grid_steps(network))
        later_steps = sort_unique(steps)[1:]
        inner_steps = later_steps[(later_steps > 0) & (later_steps < timeline.step_count)]
        if len(sort_unique(self._starts.whole)) > 2 and not len(inner_steps) and timeline.step_count > 1:
            raise InputError(
                f"{self.name}: no interval starts within the events' time span. Are the times in the same unit?"
            )
        return np.append(0, inner_steps)

    def count_outside_starts(self, network: Network) -> int:
        """Count the intervals that contain no step: they end before the first one, or start after the last one."""
        steps, step_count = self._starts.whole, network.timeline.step_count
        if not self._has_step_indices:
            steps, step_count = self._compute_grid_steps(network), network.grid.step_count
        steps = sort_unique(steps)
        return int(np.count_nonzero(steps[1:] <= 0) + np.count_nonzero(steps[1:] >= step_count))

    def _compute_grid_steps(self, network: Network) -> Ints:
        if self._has_dates != network.grid.axis.style.dates:
            kinds = ("dates", "numbers") if self._has_dates else ("numbers", "dates")
            raise InputError(f"{self.name}: start_time holds {kinds[0]}, and the events' times are {kinds[1]}.")
        return network.grid.compute_steps(
            count_months(self._starts) if network.grid.axis.style.is_monthly else self._starts
        )


def build_partition_table(timeline: Timeline, starts: Ints, compute_times: Callable[[Ints], pa.Array]) -> pa.Table:
    boundaries, events = timeline.get_edges(starts), timeline.count_events(starts)
    times = compute_times(timeline.to_grid(boundaries))
    spans = {"start_step": boundaries[:-1], "end_step": boundaries[1:], "start_time": times[:-1], "end_time": times[1:]}
    return build_table(spans | {"events": events.astype(np.int64), "rate": events / np.diff(boundaries)})
