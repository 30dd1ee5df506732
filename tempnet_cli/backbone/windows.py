"""A backbone for each time window, and the persistence of links across the windows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table, decode_dictionaries, to_arrow
from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.backbone.control import run_control
from tempnet_cli.backbone.pipeline import Backbone, BackbonePipeline
from tempnet_cli.backbone.result_tables import iterate_link_tables, summarize_backbone
from tempnet_cli.core import progress
from tempnet_cli.core.array_types import Codes, Ints
from tempnet_cli.core.errors import InputError, TempnetError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Reading
from tempnet_cli.events.windows import Bounds, split_into_windows
from tempnet_cli.network.time_grid import find_origin
from tempnet_cli.runtime.array_store import StoredArrays

MAX_WINDOW_COUNT = 100_000


@dataclass(frozen=True)
class WindowResult:
    index: int
    table: pa.Table
    summary: Summary
    # Node pairs of the whole event set: those with an event, as "observed"; the significant "ties"; and "listed" ones.
    pairs: StoredArrays


@dataclass(frozen=True)
class WindowedBackbone:
    events: EventSet
    bounds: list[Bounds]
    # The columns `window_start` and `window_end`, with a row for each window.
    times: pa.Table
    # Of the windows that have events.
    results: list[WindowResult]

    def iterate_link_tables(self) -> Iterator[pa.Table]:
        # Weights are integers only in the windows where all of them are whole numbers.
        schema = pa.unify_schemas([result.table.schema for result in self.results], promote_options="permissive")
        for result in self.results:
            times = self.times.take(to_arrow(np.full(len(result.table), result.index)))
            yield pa.Table.from_arrays(
                result.table.cast(schema).columns + times.columns, schema.names + times.column_names
            )

    def collect_pairs(self, name: str) -> Ints:
        """Return the sorted distinct pairs that any window has under `name`."""
        parts: list[Ints] = []
        for result in self.results:
            parts.append(result.pairs.read(name))
            if sum(map(len, parts[1:])) > len(parts[0]):
                parts = [sort_unique(np.concatenate(parts))]
        return sort_unique(np.concatenate(parts))

    def build_persistence_table(self, all_links: bool) -> pa.Table:
        """Return a row for each link that is significant in some window, most persistent first."""
        pairs = self.collect_pairs("observed" if all_links else "ties")
        observed_count, significant_count, first, last = np.zeros((4, len(pairs)), np.int64)
        for result in self.results if len(pairs) else ():
            observed = result.pairs.read("observed")
            rows = np.minimum(np.searchsorted(pairs, observed), len(pairs) - 1)
            observed_count[rows[pairs[rows] == observed]] += 1
            rows = np.searchsorted(pairs, result.pairs.read("ties"))
            first[rows[significant_count[rows] == 0]] = last[rows] = result.index
            significant_count[rows] += 1
        order = np.argsort(-significant_count, kind="stable")
        source, target = decode_pairs(pairs[order])
        # The row after the last window is null.
        starts = pa.concat_arrays([*self.times["window_start"].chunks, pa.nulls(1, self.times.schema.types[0])])
        first[significant_count == 0] = last[significant_count == 0] = len(self.bounds)
        return build_table(
            {
                "source": self.events.get_ids(source, "source"),
                "target": self.events.get_ids(target, "target"),
                "windows_observed": observed_count[order],
                "windows_significant": significant_count[order],
                "first_window": starts.take(to_arrow(first[order])),
                "last_window": starts.take(to_arrow(last[order])),
            }
        )


def compute_window_bounds(events: EventSet, reading: Reading, window: object, stride: object) -> list[Bounds]:
    """Return windows from `since`, or else from the origin, up to the first that reaches `until` or the last event."""
    axis, starts = events.axis, events.totals.starts
    assert starts is not None
    length = axis.parse_period(window, "window")
    step = length if stride is None else axis.parse_period(stride, "stride")
    if reading.since is None:
        origin = find_origin(events, reading, step, None)
    else:
        origin = axis.parse_time(reading.since, "since")
    until = None if reading.until is None else axis.parse_time(reading.until, "until")
    last = (starts | events.totals.ends).last if until is None else until
    if (last - origin) / step.length > MAX_WINDOW_COUNT:
        given = format_option("window", window) if stride is None else format_option("stride", stride)
        raise InputError(f"{given} gives more than {MAX_WINDOW_COUNT:,} windows. Give a longer length.")

    def is_past_end(time: Fraction) -> bool:
        return time > starts.last and time >= last

    bounds: list[Bounds] = []
    while not is_past_end(start := step.add_to(origin, len(bounds))):
        # Counting from the origin keeps a 31st from drifting to the 28th.
        end = step.add_to(origin, len(bounds) + 1) if step == length else length.add_to(start)
        bounds.append((start, end if until is None else min(end, until)))
        if is_past_end(end):
            break
    return bounds


def run_windows(
    pipeline: BackbonePipeline, events: EventSet, bounds: list[Bounds], control: int, all_links: bool
) -> WindowedBackbone:
    """Run `pipeline` on each window that has events. This frees the batches of `events`."""
    results, windows = [], split_into_windows(events, bounds, pipeline.workspace)
    for index, window in enumerate(progress.track_progress(windows, "windows", len(bounds))):
        if window is None:
            continue
        try:
            summary = run_control(pipeline, window[0], control) if control else {}
            network = pipeline.build_network(window[0])
            backbone = pipeline.run(network, all_links=all_links)
        except TempnetError as error:
            raise type(error)(
                f"in the window from {events.axis.format_time(bounds[index][0])}: {error.template}"
            ) from None
        parts = iterate_link_tables(backbone, all_links, pipeline.method.count == "encounters")
        table = pa.concat_tables(map(decode_dictionaries, parts))
        pairs = pipeline.workspace.store.put(**_encode_window_pairs(backbone, window[1], len(table)))
        results.append(WindowResult(index, table, summarize_backbone(pipeline, backbone) | summary, pairs))
        network.discard_shards()
        window[0].batches[0].numbering.discard()
    if not results:
        raise InputError(f"no window has an event. Give a shorter {format_option('stride')}.")
    times = events.axis.build_time_array([time for column in zip(*bounds, strict=True) for time in column])
    columns = {"window_start": times[: len(bounds)], "window_end": times[len(bounds) :]}
    return WindowedBackbone(replace(events, batches=[]), bounds, build_table(columns), results)


def _encode_window_pairs(backbone: Backbone, nodes: Codes, row_count: int) -> dict[str, Ints]:
    network = backbone.network
    pairs = encode_pairs(nodes[network.source], nodes[network.target], directed=network.directed)
    listed = pairs[backbone.ranking.links[:row_count]]
    return {"observed": pairs[network.weight > 0], "ties": pairs[backbone.ties], "listed": listed}
