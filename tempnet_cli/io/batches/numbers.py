"""Parse columns of weights or activities."""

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
    to_string_scalar,
)
from tempnet_cli.core.array_types import Floats
from tempnet_cli.core.errors import format_option
from tempnet_cli.io.batches.violations import Violation
from tempnet_cli.io.dialect.decimal_mark import DecimalMark
from tempnet_cli.io.patterns import LEADING_GROUP, NUMBER

_SPACE_SEPARATORS = r"[ '’\x{a0}\x{202f}]"
_DECIMAL_MARK_HINT = f"Pass {format_option('decimal_mark', 'point')} or {format_option('decimal_mark', 'comma')}."


def parse_amounts(
    column: pa.Array, decimal_mark: DecimalMark, *, allows_negative: bool, is_blank_zero: bool
) -> tuple[Floats, list[Violation]]:
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    column, violations = strip_thousands_separators(column, decimal_mark)
    if pa.types.is_string(column.type):
        try:
            column = column.cast(pa.float64())
        except pa.ArrowInvalid:
            is_zero = to_arrow((get_string_lengths(column) == 0) & is_blank_zero)
            column = pc.if_else(is_zero, to_string_scalar("0"), pc.replace_substring(column, ",", "."))
            column = pc.if_else(to_arrow(match_pattern(column, rf"\A{NUMBER}\z")), column, to_string_scalar("nan"))
    column = column.cast(pa.float64(), safe=False)
    values = np.where(to_mask(column.is_valid()), to_numpy(column, np.float64), 0 if is_blank_zero else np.nan)
    violations.append(Violation(~(np.abs(values) < 1e150), "{} is not a finite number"))
    if not allows_negative:
        violations.append(Violation(values < 0, "{} is negative"))
    return values, violations


def strip_thousands_separators(column: pa.Array, decimal_mark: DecimalMark) -> tuple[pa.Array, list[Violation]]:
    """Remove thousands separators. A value such as 1,234 is a violation if `decimal_mark` is only assumed."""
    if not pa.types.is_string(column.type):
        return column, []
    data, is_point = get_string_bytes(column).view(np.int8), decimal_mark.endswith("point")
    if not len(data) or data.min() > ord("," if is_point else "."):
        return column, []
    grouping, decimal = (",", r"\.") if is_point else (r"\.", ",")
    is_ambiguous = match_pattern(column, rf"{LEADING_GROUP}{grouping}\d{{3}}$")
    # 12,345,678 contradicts a decimal comma, by which 1,500 in another row has been read.
    is_contradictory = match_pattern(column, rf"{LEADING_GROUP}({decimal}\d{{3}}){{2,}}$")
    column = pc.if_else(to_arrow(is_ambiguous), pc.replace_substring_regex(column, grouping, ""), column)
    for separator, other in ((_SPACE_SEPARATORS, "[.,]"), (grouping, decimal), (decimal, grouping)):
        suffix = rf"({other}\d+)?" if separator == _SPACE_SEPARATORS else rf"({other}\d+|{separator}\d{{3}})"
        if (is_grouped := match_pattern(column, rf"{LEADING_GROUP}({separator}\d{{3}})+{suffix}$")).any():
            column = pc.if_else(to_arrow(is_grouped), pc.replace_substring_regex(column, separator, ""), column)
    if not decimal_mark.startswith("assumed"):
        return column, []
    return column, [
        Violation(is_ambiguous, "{} can be read in two ways", _DECIMAL_MARK_HINT, is_skippable=False),
        Violation(is_contradictory, "{} does not fit the assumed decimal mark", _DECIMAL_MARK_HINT, is_skippable=False),
    ]
