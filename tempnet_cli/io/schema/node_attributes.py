"""Infer the header and the column types of a table of node attributes."""

import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import match_pattern, to_arrow, to_mask, to_string_scalar
from tempnet_cli.core.array_types import Bools
from tempnet_cli.io import column_names
from tempnet_cli.io.patterns import is_number_or_time

# No leading zero, so that a code such as 007 stays text. At most 15 digits, which a float holds exactly.
_INTEGER = r"-?(0|[1-9]\d{0,14})"


def is_data_row(first_field: str, node_ids: pa.Array) -> bool:
    """Return whether a first row that starts with `first_field` describes a node, and so is not a header."""
    if column_names.find_columns([first_field], "node"):
        return False
    return is_number_or_time(first_field) or bool(to_mask(pc.equal(node_ids, to_string_scalar(first_field))).any())


def infer_attribute_type(column: pa.Array) -> pa.Array:
    """Cast a column to int64, float64 or string. Empty text and NaN become null, and so does NA among numbers."""
    text = column.cast(pa.string())
    is_missing = to_mask(column.is_null(nan_is_null=True)) | match_pattern(text, r"\A\z")
    is_marker = match_pattern(text, r"\A(NA|NaN|nan)\z")
    for pattern, number_type in ((_INTEGER, pa.int64()), (_INTEGER + r"(\.\d+)?([eE][-+]?\d+)?", pa.float64())):
        is_number = match_pattern(text, rf"\A{pattern}\z")
        if is_number.any() and (is_number | is_missing | is_marker).all():
            return _mask_values(text, ~is_number).cast(number_type)
    return _mask_values(text, is_missing)


def _mask_values(text: pa.Array, is_null: Bools) -> pa.Array:
    return pc.if_else(to_arrow(is_null), pa.nulls(len(text), text.type), text)
