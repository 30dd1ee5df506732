"""The surrogate methods that hold all events in memory."""

from fractions import Fraction

import numpy as np

from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.core.array_types import Array, Ints
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.resolution import find_sampling_period
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.surrogates.edge_swaps import LINK_MASK, TARGET_MASK, Contacts, swap_contacts
from tempnet_cli.synthetic.surrogates.records import get_times, load_records, store_records
from tempnet_cli.times.decimal_times import concatenate_times, find_unique_times, to_decimal_times

# Time is coarsened until a spell occupies about this many slots of the hash table on average.
_SLOTS_PER_SPELL = 4
_BYTES_PER_EVENT = 150
_BYTES_PER_SLOT = 72


def shuffle_timelines(events: EventSet, seed: int, workspace: Workspace) -> EventSet:
    """Move all events of each link to another observed link, by a uniform permutation of the links."""
    records = _load_within_memory_limit(events, 0, workspace)
    links, link_indices = np.unique(records["link"], return_inverse=True)
    records["link"] = np.random.default_rng(seed).permutation(links)[link_indices]
    return store_records(events, records, workspace.store)


def shuffle_times(events: EventSet, seed: int, workspace: Workspace) -> EventSet:
    """Permute the times among the events. An end time moves with its start, and a weight stays on its link.

    If no two events share a link and a start time, none do afterwards.
    """
    records = _load_within_memory_limit(events, 1, workspace)
    slots = find_unique_times(get_times(records, "time"))[1]
    if len(find_run_starts(slots, records["link"])) < len(records):
        origins = np.random.default_rng(seed).permutation(len(records))
    else:
        contacts = Contacts(records["link"].copy(), slots, slots)
        origins = swap_contacts(contacts, np.zeros_like(slots), LINK_MASK, events.directed, seed)
    for name in {"link", "weight"}.intersection(records.dtype.names or ()):
        records[name] = records[name][origins]
    return store_records(events, records, workspace.store)


def rewire_contacts(events: EventSet, window: Fraction, seed: int, workspace: Workspace) -> EventSet:
    """Swap partners among the contacts that start in the same `window`, counted from the first event.

    A contact is a run of a link's events at the sampling period or, if the data have no such period, one row.
    """
    assert events.totals.starts is not None
    period, has_spells = find_sampling_period(events, workspace), "end" in events.roles
    records = _load_within_memory_limit(events, _SLOTS_PER_SPELL + 1 if has_spells else 2, workspace)
    times = get_times(records, "time")
    if has_spells:
        slots = find_unique_times(concatenate_times([times, get_times(records, "end")]))[1].reshape(2, -1)
        first_slots, last_slots = slots // (int((slots[1] - slots[0]).sum()) // (_SLOTS_PER_SPELL * len(records)) + 1)
    else:
        first_slots = find_unique_times(times)[1]
        # The extra slot keeps two sampled contacts from touching, which would merge them.
        last_slots = first_slots + (period > 0)
    first_rows, contact_indices = np.unique(_find_contact_starts(records, period), return_inverse=True)
    contacts = Contacts(records["link"][first_rows], first_slots[first_rows], last_slots[first_rows])
    np.maximum.at(contacts.last_slots, contact_indices, last_slots)
    windows = times[first_rows].to_steps(events.totals.starts.first, window)
    swap_contacts(contacts, windows, TARGET_MASK, events.directed, seed)
    records["link"] = contacts.links[contact_indices]
    return store_records(events, records, workspace.store)


def _find_contact_starts(records: Array, period: Fraction) -> Ints:
    """Return, for each row of the sorted `records`, the first row of its contact."""
    rows = np.arange(len(records))
    if period:
        order = np.argsort(records["link"], kind="stable")
        links, times = records["link"][order], get_times(records, "time")[order]
        is_start = (links[1:] != links[:-1]) | to_decimal_times(period).is_before(times[1:] - times[:-1])
        rows[order] = order[np.maximum.accumulate(rows * np.append(True, is_start))]
    return rows


def _load_within_memory_limit(events: EventSet, slots_per_event: int, workspace: Workspace) -> Array:
    nbytes = events.totals.rows["kept"] * (_BYTES_PER_EVENT + slots_per_event * _BYTES_PER_SLOT)
    workspace.require_memory(nbytes, "this surrogate method", "use the method relabel, which streams")
    return load_records(events)
