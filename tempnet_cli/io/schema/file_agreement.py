"""Check that several files agree in what their headers cannot show: column order and the spelling of ids."""

from collections.abc import Callable, Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.schema.column_profile import SampleProfiles
from tempnet_cli.io.schema.endpoints import check_endpoints
from tempnet_cli.io.schema.schema import Schema, build_disagreement_error
from tempnet_cli.io.schema.value_rules import MIN_EVIDENCE_ROWS, is_time_rival
from tempnet_cli.io.tables.sample import TableSample


def require_same_column_order(
    samples: Sequence[TableSample], schema: Schema, infer: Callable[[TableSample], Schema]
) -> None:
    """Reject a headerless file that does not have the roles of `schema`, the schema of the first file."""
    first, order = SampleProfiles(samples[0]), _describe_order(schema)
    for sample in samples[1:]:
        if sample.info.header or sample.info.column_count != first.sample.info.column_count or not sample.row_count:
            continue  # `align_schema` reports a different shape.
        try:
            other_order = _describe_order(infer(sample))
        except InputError:  # A file that is ambiguous by itself may follow the first.
            other_order = order if _has_similar_columns(first, SampleProfiles(sample), schema) else "other values there"
        if other_order != order:
            raise build_disagreement_error(first.sample.info.name, order, sample.info.name, other_order)


def require_same_id_spelling(samples: Sequence[TableSample], schemas: Sequence[Schema]) -> None:
    """Reject files that spell an id with different leading zeros or case, which would split one node into two."""
    spellings: dict[str, tuple[str, str]] = {}
    for sample, schema in zip(samples, schemas, strict=True):
        columns = sample.get_head([*schema.source[:1], *schema.target[: not schema.is_bipartite]])
        ids = {
            name
            for column in columns
            if not pa.types.is_list(column.type)
            for name in pc.unique(column).cast(pa.string()).to_pylist()
            if name
        }
        keys = {name.casefold().lstrip("0"): name for name in sorted(ids)}
        shared = [key for key in keys if key in spellings]
        conflicts = [key for key in shared if spellings[key][0] not in ids]
        # In a file that has two spellings itself, they are different ids.
        if len(keys) == len(ids) and len(conflicts) >= max(2, len(shared) / 20):
            spelling, name = spellings[conflicts[0]]
            raise build_disagreement_error(name, f"the id {spelling!r}", sample.info.name, repr(keys[conflicts[0]]))
        if len(keys) < len(ids):
            return
        spellings = (
            {key: (name, sample.info.name) for key, name in keys.items()} | spellings
            if len(spellings) < 10_000
            else spellings
        )


def _has_similar_columns(first: SampleProfiles, other: SampleProfiles, schema: Schema) -> bool:
    """Return whether each column of `other` has the kind of values that it has in `first`."""
    indices = first.sample.indices
    if any(first[index].value_type != other[index].value_type for index in indices):
        return False
    if other.sample.row_count < MIN_EVIDENCE_ROWS or schema.is_bipartite:
        return True
    source, target = other[schema.source[0]], other[schema.target[0]]
    overlap = source.compute_jaccard(target)
    try:
        check_endpoints(other, schema, is_by_position=True)
    except InputError:
        return False
    for time in schema.time[:1]:
        if (
            first[time].is_ascending > other[time].is_ascending
            or first[time].is_consecutive < other[time].is_consecutive
        ):
            return False
        # Of two columns that could be the time, nothing shows which one is.
        competing_columns = [other[index] for index in indices if index not in schema.used_columns]
        if any(is_time_rival(rival, other[time]) for rival in competing_columns):
            return False
    candidates = [
        index for index in indices if other[index].is_id_like and len(other[index].distinct) >= len(source.distinct) / 2
    ]
    return all(other[a].compute_jaccard(other[b]) <= overlap for a, b in combinations(candidates, 2))


def _describe_order(schema: Schema) -> str:
    roles = {"source": schema.source, "target": schema.target, "time": schema.time}
    return ", ".join(f"the {role} in column {columns[0] + 1}" for role, columns in roles.items() if columns)
