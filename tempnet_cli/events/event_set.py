"""Events with integer node ids, in batches."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import make_dictionary_array, to_arrow, to_string_scalar
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.decimal_times import DecimalTimes, compute_fraction_gcd
from tempnet_cli.times.format import TimeFormat

if TYPE_CHECKING:
    from tempnet_cli.events.node_attributes import NodeAttributes
    from tempnet_cli.events.scan import ScanPlan
    from tempnet_cli.io.batches.binding import BoundTable

ENDPOINT_ROLES = ("source", "target")
_BATCH_ROWS = 1 << 17


@dataclass(frozen=True)
class TimeExtent:
    """The first and last time of some events, and the greatest common divisor of their differences."""

    first: Fraction
    last: Fraction
    spacing: Fraction

    @staticmethod
    def from_times(times: DecimalTimes) -> "TimeExtent":
        return TimeExtent(*times.find_extremes(), times.compute_spacing())

    def __or__(self, other: "TimeExtent | None") -> "TimeExtent":
        if other is None:
            return self
        spacing = compute_fraction_gcd(compute_fraction_gcd(self.spacing, other.spacing), self.first - other.first)
        return TimeExtent(min(self.first, other.first), max(self.last, other.last), spacing)


@dataclass
class EventTotals:
    """Statistics of the events, gathered while reading. `rows` counts rows by outcome."""

    rows: Counter[str] = field(default_factory=Counter)
    starts: TimeExtent | None = None
    ends: TimeExtent | None = None
    longest_spell: float = 0.0
    spell_time: float = 0.0
    weight: float = 0.0
    whole_weights: bool = True
    # Of spells, before any row is dropped.
    all_starts: TimeExtent | None = None
    all_ends: TimeExtent | None = None
    # Of starts and ends before `since` and `until` apply, if one was given.
    unclipped: TimeExtent | None = None

    @staticmethod
    def from_events(row_count: int, times: Mapping[str, DecimalTimes], weight: Floats | None) -> "EventTotals":
        totals = EventTotals(Counter(kept=row_count), TimeExtent.from_times(times["time"]) if times else None)
        if "end" in times:
            durations = (times["end"] - times["time"]).to_floats()
            totals.ends = TimeExtent.from_times(times["end"])
            totals.longest_spell, totals.spell_time = durations.max(), durations.sum()
        if weight is not None:
            totals.weight, totals.whole_weights = np.abs(weight).sum(), bool((np.floor(weight) == weight).all())
        return totals

    def add(self, other: "EventTotals") -> None:
        self.rows.update(other.rows)
        for name in ("starts", "ends", "all_starts", "all_ends", "unclipped"):
            if extent := getattr(other, name):
                setattr(self, name, extent | getattr(self, name))
        self.longest_spell = max(self.longest_spell, other.longest_spell)
        self.spell_time += other.spell_time
        self.weight += other.weight
        self.whole_weights &= other.whole_weights


@dataclass(frozen=True)
class EventBatch:
    events: StoredArrays
    size: int
    # From the id codes of the batch's slice to node numbers, under the names `source` and `target`.
    numbering: StoredArrays


@dataclass(frozen=True)
class EventSet:
    batches: list[EventBatch]
    # In output order. In a bipartite network, the sources come first.
    ids: pa.Array
    source_count: int
    directed: bool
    bipartite: bool
    axis: TimeAxis
    totals: EventTotals
    roles: frozenset[str]
    description: dict[str, Any]
    # Of "source" and "target", the roles whose ids were passed as integers. `ids` is text in any case.
    integer_roles: frozenset[str] = frozenset()
    # Whether the file declares its links directed, or None if it does not say. It does not set `directed`.
    declared_directed: bool | None = None
    attributes: "NodeAttributes | None" = None
    # What reads the input again, if that was requested.
    scan: "tuple[list[BoundTable], ScanPlan] | None" = None
    # `since` and `until`, each only if it excludes no event. They then widen the observed period.
    observed_since: Fraction | None = None
    observed_until: Fraction | None = None

    @staticmethod
    def from_arrays(
        source: Array,
        target: Array,
        time: Ints | DecimalTimes,
        store: ArrayStore,
        *,
        end: Ints | DecimalTimes | None = None,
        weight: Floats | None = None,
        directed: bool = False,
        template: "EventSet | None" = None,
    ) -> "EventSet":
        """Build an event set from one array element per event. There must be an event, and no self-loop.

        `source` and `target` are integer node ids. With `template` they are its node numbers instead, and the result
        keeps its ids, direction, time axis and description.
        """
        times = {
            role: values if isinstance(values, DecimalTimes) else DecimalTimes(values.astype(np.int64, copy=False))
            for role, values in (("time", time), ("end", end))
            if values is not None
        }
        row_count = len(source)
        totals = EventTotals.from_events(row_count, times, weight)
        roles = frozenset((*ENDPOINT_ROLES, *times, *["weight"] * (weight is not None)))
        if template is None:
            unique_ids, nodes = np.unique(np.concatenate([source, target]), return_inverse=True)
            source, target = nodes[:row_count], nodes[row_count:]
            template = EventSet(
                [], to_arrow(unique_ids).cast(pa.large_string()), len(unique_ids), directed, False,
                TimeAxis(TimeFormat()), totals, roles, {"input": "arrays"}, frozenset(ENDPOINT_ROLES),
            )  # fmt: skip
        source, target = source.astype(np.int32), target.astype(np.int32)
        numbering, batches = store.put(source=np.arange(len(template.ids), dtype=np.int32)), []
        for start in range(0, row_count, _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            batch_times = {role: values[rows] for role, values in times.items()}
            stored = store_events(
                store, source[rows], target[rows], batch_times, None if weight is None else weight[rows]
            )
            batches.append(EventBatch(stored, len(source[rows]), numbering))
        return replace(template, batches=batches, totals=totals, roles=roles)

    @property
    def has_times(self) -> bool:
        return "time" in self.roles

    def widen_period(self, since: Fraction | None, until: Fraction | None, extent: TimeExtent | None) -> "EventSet":
        """Record those of `since` and `until` that lie outside `extent`, the times of the whole input."""
        return replace(
            self,
            observed_since=since if extent and since is not None and since <= extent.first else None,
            observed_until=until if extent and until is not None and until > extent.last else None,
        )

    def get_ids(self, nodes: Array, role: str | None = None) -> pa.Array:
        """Return the ids of these node numbers, as a column of a result table.

        `role` is "source" or "target" if all `nodes` have that role: the two sides of a bipartite network may differ
        in type.
        """
        if not self.integer_roles.issuperset([role] if role else ENDPOINT_ROLES):
            return make_dictionary_array(self.ids, nodes)
        return self._integer_ids.take(to_arrow(nodes))

    @cached_property
    def _integer_ids(self) -> pa.Array:
        is_integer_side = np.where(
            np.arange(len(self.ids)) < self.source_count, "source" in self.integer_roles, "target" in self.integer_roles
        )
        ids = pc.if_else(to_arrow(is_integer_side), self.ids.cast(pa.string()), to_string_scalar("0"))
        try:
            return ids.cast(pa.int64())
        except pa.ArrowInvalid:
            return ids.cast(pa.uint64())


def store_events(
    store: ArrayStore, source: Codes, target: Codes, times: Mapping[str, DecimalTimes], weight: Floats | None
) -> StoredArrays:
    wholes = {role: values.whole for role, values in times.items()}
    fractions = {f"{role}_fraction": values.fraction for role, values in times.items()}
    return store.put(source=source, target=target, weight=weight, **wholes, **fractions)


def load_times(batch: StoredArrays, role: str, rows: slice = slice(None)) -> DecimalTimes:
    fraction = f"{role}_fraction"
    return DecimalTimes(batch.read(role, rows), batch.read(fraction, rows) if fraction in batch else None)
