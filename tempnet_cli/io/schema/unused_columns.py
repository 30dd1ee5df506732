"""Reject a table in which a column without a role changes the meaning of the rows."""

import numpy as np
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import match_pattern
from tempnet_cli.core.errors import format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.schema.ambiguity import Alternative, build_ambiguity_error, format_selection
from tempnet_cli.io.schema.column_profile import ColumnProfile, SampleProfiles
from tempnet_cli.io.schema.schema import Schema

# The values that mark a row as the start or the end of a contact.
_START = r"(?i)^(\+1?|1|up|on|start(ed)?|begin|open(ed)?|add(ed)?|c|connect(ed)?|enter|in|join|create)$"
_STOP = r"(?i)^(-1?|down|off|stop(ped)?|end(ed)?|closed?|remov(ed?|al)|deleted?|d|disconnect(ed)?|exit|out|leave)$"


def reject_stop_rows(profiles: SampleProfiles, schema: Schema) -> None:
    """Reject a log of starts and stops, in which each contact has two rows."""
    sample = profiles.sample
    for index in sample.indices:
        if index in schema.used_columns and (sample.info.header or index not in schema.weight):
            continue
        column = profiles[index]
        if not column.has_pattern(f"({_START})|({_STOP})") or len(column.distinct) != 2:
            continue
        is_start, is_stop = (match_pattern(column.values, pattern) for pattern in (_START, _STOP))
        if is_start.any() and is_stop.any() and _is_balanced(profiles, schema, np.where(is_start, 1, -1)):
            start, stop = (column.values[int(mask.argmax())].as_py() for mask in (is_start, is_stop))
            condition = f"{format_selection(sample.info, (index,))}={start}"
            name = sample.info.format_column(index)
            cause = f"the column {name} marks rows as {start!r} or {stop!r}, so each contact may have two rows."
            raise build_ambiguity_error(sample, cause, [{"filter": condition}, {"filter": f"{condition},{stop}"}])


def reject_unnamed_weights(profiles: SampleProfiles, schema: Schema) -> None:
    """Reject a network whose rows would each count 1, although an unused column could hold weights."""
    sample, header = profiles.sample, profiles.sample.info.header
    free = [index for index in sample.indices if index not in schema.used_columns]
    if not header and any(match_pattern(profiles[index].head, "(?i)weight").any() for index in free):
        cause = (
            "the weights are inside an attribute dictionary. Write them as a third column, as "
            f"networkx.write_weighted_edgelist does, or pass {format_option('count', 'events')} to count the rows."
        )
        raise build_ambiguity_error(sample, cause)
    numeric = [
        index
        for index in (free if header else ())
        if header
        and not (column_names.is_index(header[index]) or column_names.is_id_name(header[index]))
        and profiles[index].is_numeric
        and len(profiles[index].distinct) > 1
        and not profiles[index].is_sequential_row_index
    ]
    if numeric:
        cause = f"cannot infer which column holds the weight. The file has {sample.info.describe_columns()}."
        alternatives: list[Alternative] = [{"weight": (index,)} for index in numeric[:6]]
        raise build_ambiguity_error(sample, cause, [*alternatives, {"count": "events"}])


def _is_balanced(profiles: SampleProfiles, schema: Schema, signs: np.ndarray) -> bool:
    """Return whether most pairs have as many stops as starts, and few differ by more than one. Signed links do not."""
    source, target = profiles[schema.source[0]], profiles[schema.target[0]]
    is_ordered = pc.less(source.values, target.values)
    low, high = (
        pc.if_else(is_ordered, *order) for order in ((source.values, target.values), (target.values, source.values))
    )
    balance = np.abs(np.bincount(ColumnProfile(low).join(ColumnProfile(high)).codes, signs))
    return bool((balance == 0).mean() >= 0.5 and (balance > 1).mean() <= 0.05)
