"""Read node activity into a list of (node, step, activity) entries."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import combine_chunks, match_pattern, to_arrow, to_numpy, to_string_array
from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.core.array_types import Bools, Codes, Floats, Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.batches.binding import bind_schema
from tempnet_cli.io.batches.id_checks import has_reformatted_integers
from tempnet_cli.io.batches.ids import normalize_accents, restore_integers
from tempnet_cli.io.batches.reader import build_no_rows_error, read_batches
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.schema.node_activity import WIDE_TIME_NAMES, infer_activity_schema
from tempnet_cli.io.tables.base import TableSlice
from tempnet_cli.io.tables.detection import Sources, open_tables
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import DecimalTimes, concatenate_times, find_unique_times

_BATCH_BYTES = 1 << 23


@dataclass(frozen=True)
class NodeActivity:
    """The non-zero entries, in no order. Steps are the distinct times, ascending."""

    ids: pa.Array
    node: Codes
    # For bipartite activity, whether each entry's node is a target. For directed activity, whether it is incoming.
    is_target: Bools | None
    step: Ints
    activity: Floats
    times: DecimalTimes
    time_labels: pa.Array
    # The name of a wide table's first column, if only its position made it the time.
    assumed_time_column: str | None
    description: dict[str, object]


def read_node_activity(
    sources: Sources, options: TableOptions, workspace: Workspace, *, signed: bool = False, directed: bool = False
) -> NodeActivity:
    """Read a long or wide table. `signed` accepts negative activity; `directed` reads out_activity and in_activity."""
    tables, skipped_files = open_tables(sources, options, workspace, WIDE_TIME_NAMES)
    info, header = tables[0].info, tables[0].info.header or ()
    schema = replace(infer_activity_schema(TableSample(*tables), is_directed=directed), allows_negative=signed)
    encoder, is_wide = IdEncoder(), not schema.node
    wide_nodes = encoder.encode(normalize_accents(to_string_array([header[i] for i in schema.activity if is_wide])))
    times, labels, entries, row_count, skipped_count = [], [], [], 0, 0
    for bound in bind_schema(tables, schema, options, workspace)[0]:
        for batch in read_batches(bound.table, bound.schema, TableSlice(), _BATCH_BYTES):
            amounts = batch.amounts.get("activity", np.zeros((0, 0)))
            column, row = np.nonzero(amounts)
            node = wide_nodes[column] if is_wide else encoder.encode(batch.ids["node"])[row]
            is_target = batch.flags["side"][row] if schema.side else column == 1
            entries.append((row_count + row, node, amounts[column, row], is_target))
            times.append(batch.times["time"])
            labels.append(batch.time_labels)
            row_count, skipped_count = row_count + batch.row_count, skipped_count + batch.row_counts["bad_rows"]
    if not row_count:
        raise build_no_rows_error(info.name, skipped_count)
    row, node, activity, is_target = map(np.concatenate, zip(*entries, strict=True))
    if not len(row):
        raise InputError(f"{info.name}: all activity is zero, so there is nothing to recover.")
    ids = encoder.get_ids()
    if has_reformatted_integers(ids, info.name):
        encoder = IdEncoder()
        node = encoder.encode(restore_integers(ids))[node]
    unique_times, step = find_unique_times(concatenate_times(times))
    is_time_assumed = is_wide and header[schema.time[0]].lower() not in WIDE_TIME_NAMES
    layout = f"{'wide' if is_wide else 'long'}; {info.layout}"
    return NodeActivity(
        encoder.get_ids(), node, is_target if schema.side or directed else None, step[row], activity,
        unique_times, _select_step_labels(labels, step),
        assumed_time_column=header[0] if is_time_assumed else None,
        description={"input": info.name, "layout": layout, "bad_rows": skipped_count, "skipped_files": skipped_files},
    )  # fmt: skip


def _select_step_labels(parts: list[pa.Array], step: Ints) -> pa.Array:
    """Return each step's time as the input spells it; of several spellings, the first in sorted order."""
    has_one_type = len({part.type for part in parts}) == 1
    row_labels = pa.chunked_array([part if has_one_type else part.cast(pa.string()) for part in parts])
    encoded = pc.dictionary_encode(combine_chunks(row_labels))
    spelling_steps = np.empty(len(encoded.dictionary), np.int64)
    spelling_steps[to_numpy(encoded.indices, np.int32)] = step
    order = to_numpy(pc.sort_indices(encoded.dictionary), np.int64)
    order = order[np.argsort(spelling_steps[order], kind="stable")]
    labels = encoded.dictionary.take(to_arrow(order[find_run_starts(spelling_steps[order])]))
    is_integer = pa.types.is_string(labels.type) and match_pattern(labels, r"^(0|-?[1-9]\d{0,18})$").all()
    return labels.cast(pa.int64()) if is_integer else labels
