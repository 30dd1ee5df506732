"""Parse and sort node ids, which are always text."""

import unicodedata
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import (
    get_string_bytes,
    get_string_lengths,
    match_pattern,
    to_arrow,
    to_mask,
    to_numpy,
    to_string_array,
    to_string_scalar,
)
from tempnet_cli.core.array_types import Bools, Ints
from tempnet_cli.io.patterns import BLANKS, MISSING_VALUE

# How floating-point formatting spells an integer: 12.0 from pandas, 1e+05 from R, 1.23457E+17 from a spreadsheet.
REFORMATTED_INTEGER = r"\A-?(\d+\.0+|\d([.,]\d+)?[eE]\+\d\d)\z"


def parse_ids(column: pa.Array) -> tuple[pa.Array, Bools]:
    """Return the ids as text, and a mask of the missing ones."""
    is_missing = to_mask(column.is_null(nan_is_null=True))
    if pa.types.is_floating(column.type):  # pandas turns whole ids into floats where one is missing.
        values = np.where(is_missing, 0, to_numpy(column.cast(pa.float64()), np.float64))
        if (np.abs(values) < 2**53).all() and (values % 1 == 0).all():
            column = to_arrow(values.astype(np.int64))
    column = column.cast(pa.string())
    if column.null_count:
        column = pc.coalesce(column, to_string_scalar(""))
    is_missing |= get_string_lengths(column) == 0
    if get_string_bytes(column).max(initial=0) > ord("9"):
        is_missing |= to_mask(pc.equal(column, to_string_scalar(MISSING_VALUE)))
    return normalize_accents(column) if get_string_bytes(column).max(initial=0) >= 0xCC else column, is_missing


def parse_reformatted_integer(text: str) -> str | None:
    """Return the integer that `text` spells, or None if digits may have been lost."""
    value = Decimal(text.replace(",", "."))
    digits = str(int(value))
    if value != int(value):
        return text
    # R uses an exponent only where that is shorter and exact. Other programs round, unless they print every digit.
    # A spreadsheet, which writes E, keeps only 15.
    has_all_digits = len(value.as_tuple().digits) >= len(digits.lstrip("-"))
    is_exact = has_all_digits or ("e" in text and len(text) < len(digits))
    return digits if is_exact and abs(value) < (10**15 if "E" in text else 2**53) else None


def restore_integers(ids: pa.Array) -> pa.Array:
    """Respell 12.0 as 12 and 1e+05 as 100000."""
    ids = pc.replace_substring_regex(ids, r"\A(-?\d+)\.0+\z", r"\1")
    return _map_matching(ids, REFORMATTED_INTEGER, lambda text: parse_reformatted_integer(text) or text)


def split_id_lists(column: pa.Array, separator: str) -> pa.Array:
    """Split text into lists of trimmed ids. The brackets and quotes of a printed list, `['a', 'b']`, are removed."""
    column = pc.coalesce(column, to_string_scalar(""))
    is_printed = to_arrow(match_pattern(column, r"\A\[.*\]\z"))
    column = pc.if_else(is_printed, pc.replace_substring_regex(column, r"""\A\[|\]\z|['"]""", ""), column)
    lists = pc.split_pattern(column, separator)
    return pa.ListArray.from_arrays(lists.offsets, pc.utf8_trim(lists.values, BLANKS))


def normalize_accents(ids: pa.Array) -> pa.Array:
    """Normalize to NFC, so that ids that look the same compare equal."""
    return _map_matching(ids, r"[\p{M}\x{1160}-\x{11FF}]", lambda text: unicodedata.normalize("NFC", text))


def argsort_ids(ids: pa.Array) -> Ints:
    """Return the permutation that sorts ids: as numbers if all are integers, and otherwise as text."""
    keys = {"text": ids}
    if match_pattern(ids, r"\A-?[0-9]{1,76}\z").all():
        is_int64 = get_string_lengths(ids).max(initial=0) <= 18
        keys = {"number": ids.cast(pa.int64() if is_int64 else pa.decimal256(76, 0)), **keys}
        if is_int64:
            numbers = to_numpy(keys["number"], np.int64)
            order = np.argsort(numbers)
            if np.diff(numbers[order]).all():  # Otherwise 7 and 007 both occur.
                return order
    indices = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
    return to_numpy(indices, np.int64)


def _map_matching(ids: pa.Array, pattern: str, convert: Callable[[str], str]) -> pa.Array:
    """Apply `convert` once to each distinct id that matches `pattern`."""
    is_match = to_arrow(match_pattern(ids, pattern))
    encoded = pc.dictionary_encode(ids.filter(is_match))
    spellings = to_string_array([convert(text) for text in encoded.dictionary.to_pylist()]).cast(ids.type)
    return pc.replace_with_mask(ids, is_match, spellings.take(encoded.indices))
