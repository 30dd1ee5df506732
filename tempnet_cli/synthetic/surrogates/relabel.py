"""Permute the node ids independently in each time window."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from tempnet_cli.core.array_types import Array
from tempnet_cli.events.endpoints import iterate_endpoints, split_batches
from tempnet_cli.events.event_set import EventBatch, EventSet, load_times
from tempnet_cli.events.presence import compute_typical_presence, find_finest_tick
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.surrogates.permutation import GroupPermutations
from tempnet_cli.synthetic.surrogates.records import FIELDS

WINDOWS_PER_PRESENCE = 100


def compute_default_window(events: EventSet, workspace: Workspace) -> Fraction:
    """Return 1% of the typical presence, and at least the spacing of the events' times."""
    extent = events.totals.starts
    assert extent is not None
    window = max(compute_typical_presence(events, workspace) / WINDOWS_PER_PRESENCE, extent.spacing or Fraction(1))
    tick = find_finest_tick(extent)
    return max(window // tick, 1) * tick


def relabel_events(
    events: EventSet, window: Fraction, seed: int, workspace: Workspace, groups: Array | None = None
) -> EventSet:
    """Return a copy of `events` with a new permutation of all nodes in each `window` from the first event.

    A node maps to a node with the same label in `groups`, and on the same side of a bipartite network. A spell
    belongs to the window of its start. The copy's batches can be discarded without affecting `events`.
    """
    assert events.totals.starts is not None
    nodes = np.arange(len(events.ids), dtype=np.int32)
    labels = np.zeros_like(nodes) if groups is None else np.unique(groups, return_inverse=True)[1]
    permutations = GroupPermutations.from_labels(2 * labels + (nodes >= events.source_count), seed)
    task = partial(_relabel_batches, permutations, events.totals.starts.first, window, workspace.store)
    tasks = split_batches(events.batches, workspace.parallel_tasks)
    relabelled = [arrays for part in workspace.map(task, tasks, "relabelling") for arrays in part]
    identity = workspace.store.put(source=nodes)
    batches = [
        replace(batch, events=arrays, numbering=identity)
        for batch, arrays in zip(events.batches, relabelled, strict=True)
    ]
    return replace(events, batches=batches)


def _relabel_batches(
    permutations: GroupPermutations,
    origin: Fraction,
    window: Fraction,
    store: ArrayStore,
    batches: Sequence[EventBatch],
) -> list[StoredArrays]:
    relabelled = []
    for batch, source, target in iterate_endpoints(batches):
        windows = load_times(batch.events, "time").to_steps(origin, window)
        values = {name: batch.events.read(name) for name in FIELDS if name in batch.events}
        source, target = permutations.map_nodes(source, windows), permutations.map_nodes(target, windows)
        relabelled.append(store.put(source=source, target=target, **values))
    return relabelled
