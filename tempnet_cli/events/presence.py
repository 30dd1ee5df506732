"""The presence of a node: the time from its first event to its last."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from tempnet_cli.core.array_types import Codes, Ints
from tempnet_cli.events.endpoints import iterate_endpoints, split_batches
from tempnet_cli.events.event_set import EventBatch, EventSet, TimeExtent, load_times
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import MAX_WHOLE

# The columns of the table with a row per node. The first tick is negated, so that both ticks merge by maximum.
_NEGATED_FIRST_TICK, _LAST_TICK, _EVENT_COUNT = range(3)


def compute_typical_presence(events: EventSet, workspace: Workspace) -> Fraction:
    """Return the lower median of node presence over all event endpoints, in the unit of the input's times.

    Each row counts once, whatever its weight, and a spell counts at its start.
    """
    extent = events.totals.starts
    assert extent is not None
    tick = Fraction(1) if extent.spacing.denominator == 1 else find_finest_tick(extent)
    task = partial(_tabulate_nodes, len(events.ids), extent.first, tick)
    tasks = split_batches(events.batches, workspace.parallel_tasks)
    tables = iter(workspace.map(task, tasks, "measuring presence"))
    merged = next(tables)
    for table in tables:
        np.maximum(merged[:, :_EVENT_COUNT], table[:, :_EVENT_COUNT], out=merged[:, :_EVENT_COUNT])
        merged[:, _EVENT_COUNT] += table[:, _EVENT_COUNT]
    presence = merged[:, _LAST_TICK] + merged[:, _NEGATED_FIRST_TICK]
    order = np.argsort(presence)
    cumulative_counts = np.cumsum(merged[order, _EVENT_COUNT])
    return int(presence[order[np.searchsorted(cumulative_counts, cumulative_counts[-1] // 2)]]) * tick


def find_finest_tick(extent: TimeExtent) -> Fraction:
    """Return the smallest power of ten, at most 1, in which the length of `extent` can be counted in 64 bits."""
    max_ticks_per_unit = MAX_WHOLE // (math.ceil(extent.last - extent.first) + 3)
    return Fraction(1, 10 ** (len(str(max_ticks_per_unit)) - 1))


def _tabulate_nodes(node_count: int, origin: Fraction, tick: Fraction, batches: Sequence[EventBatch]) -> Ints:
    table = np.zeros((node_count, 3), np.int64)
    table[:, _NEGATED_FIRST_TICK] = -np.iinfo(np.int64).max
    for batch, source, target in iterate_endpoints(batches):
        _update_node_table(table, source, target, load_times(batch.events, "time").to_steps(origin, tick))
    return table


@compile_kernel
def _update_node_table(table: Ints, source: Codes, target: Codes, ticks: Ints) -> None:
    for row in range(len(ticks)):
        for node in (source[row], target[row]):
            table[node, _NEGATED_FIRST_TICK] = max(table[node, _NEGATED_FIRST_TICK], -ticks[row])
            table[node, _LAST_TICK] = max(table[node, _LAST_TICK], ticks[row])
            table[node, _EVENT_COUNT] += 1
