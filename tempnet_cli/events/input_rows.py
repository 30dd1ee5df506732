"""Read the input a second time, and keep the rows that lie on given links."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.core.array_types import Codes
from tempnet_cli.core.errors import InputError
from tempnet_cli.events.event_set import EventSet, EventTotals
from tempnet_cli.events.scan import clip_to_window, close_open_spells
from tempnet_cli.io.batches.binding import BoundTable
from tempnet_cli.io.batches.reader import read_batches
from tempnet_cli.io.tables.base import TableSlice


def iterate_input_rows(events: EventSet, sources: Codes, targets: Codes) -> Iterator[pa.Table]:
    """Yield the rows that are events of these links, in input order and with all columns."""
    assert events.scan is not None
    tables, plan = events.scan
    target_offset, links = (
        events.source_count * events.bipartite,
        np.append(np.sort(encode_pairs(sources, targets)), np.iinfo(np.int64).max),
    )
    source_encoder, target_encoder = IdEncoder(), IdEncoder()
    source_encoder.encode(events.ids[: events.source_count])
    target_encoder.encode(events.ids[target_offset:])
    all_names = list(dict.fromkeys(name for bound in tables for name in _get_column_names(bound)))
    for bound in tables:
        names = _get_column_names(bound)
        for batch in read_batches(bound.table, bound.schema, TableSlice(), plan.batch_bytes, keeps_columns=True):
            source, target = source_encoder.encode(batch.ids["source"]), target_encoder.encode(batch.ids["target"])
            pairs = encode_pairs(source, target + target_offset, directed=events.directed)
            keep = links[np.searchsorted(links, pairs)] == pairs
            is_outside = clip_to_window(close_open_spells(batch, plan, EventTotals()), plan.since, plan.until)[1]
            keep &= True if is_outside is None else ~is_outside
            keep &= batch.amounts["weight"][0] != 0 if "weight" in batch.amounts else True
            columns = {name: batch.columns[index].filter(to_arrow(keep)) for index, name in enumerate(names)}
            for name, column in columns.items():
                if pa.types.is_nested(column.type):
                    raise InputError(f"{bound.table.info.name}: column {name!r} is nested, and cannot be copied.")
            if len(tables) > 1:  # Files may differ in their columns and types.
                missing = pa.nulls(np.count_nonzero(keep), pa.string())
                columns = {name: columns.get(name, missing).cast(pa.string()) for name in all_names}
            yield pa.Table.from_arrays(list(columns.values()), list(columns))


def _get_column_names(bound: BoundTable) -> list[str]:
    """Return distinct names. A column without one gets that of its role, or else of its position."""
    info, names = bound.table.info, list[str]()
    roles = {
        columns[0]: role for role, columns in bound.schema.roles.items() if role != "condition" and not columns[1:]
    }
    for index in range(info.column_count):
        name = (info.header[index] if info.header else roles.get(index)) or f"column_{index + 1}"
        names.append(f"{name}_{index + 1}" if name in names else name)
    return names
