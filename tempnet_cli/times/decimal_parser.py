"""Parse columns of numbers to exact decimals."""

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import get_string_buffers, to_mask, to_numpy
from tempnet_cli.core.array_types import Bools, Bytes, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.times.decimal_times import FRACTION_SCALE, MAX_WHOLE, DecimalTimes


def parse_decimals(column: pa.Array) -> tuple[DecimalTimes, Bools]:
    """Return the exact values and a mask of the valid ones. A float is read as its shortest decimal form."""
    is_present = to_mask(column.is_valid())
    if pa.types.is_signed_integer(column.type):
        whole = to_numpy(column.cast(pa.int64()), np.int64)
        is_valid = is_present & (whole < MAX_WHOLE) & (whole > -MAX_WHOLE)
        return DecimalTimes(np.where(is_valid, whole, 0)), is_valid
    whole, fraction = np.zeros(len(column), np.int64), np.zeros(len(column), np.int64)
    is_valid = np.zeros(len(column), np.bool_)
    _parse_decimals(*get_string_buffers(column.cast(pa.string())), whole, fraction, is_valid)
    return DecimalTimes.from_parts(whole, fraction), is_valid & is_present


@compile_kernel
def _parse_decimals(offsets: Ints, data: Bytes, wholes: Ints, fractions: Ints, is_valid: Bools) -> None:
    for row in range(len(wholes)):
        start, stop = offsets[row], offsets[row + 1]
        whole, position = 0, start
        while position < stop and 48 <= data[np.uint64(position)] <= 57:
            whole = 10 * whole + (data[np.uint64(position)] - 48)
            position += 1
        if position == stop and 0 < stop - start <= 18:
            wholes[row], is_valid[row] = whole, True
        elif start < stop:
            is_valid[row], wholes[row], fractions[row] = _parse_decimal(data, start, stop)


@compile_kernel
def _parse_decimal(data: Bytes, start: int, stop: int) -> tuple[bool, int, int]:
    """Parse a sign, a decimal point or comma, and an exponent. Truncate after the 18th decimal."""
    is_negative = data[start] == 45
    start += int(is_negative or data[start] == 43)
    end, point, digit_count = start, -1, 0
    while end < stop and data[end] | 32 != 101:
        if 48 <= data[end] <= 57:
            digit_count += 1
        elif (data[end] == 46 or data[end] == 44) and point < 0:
            point = digit_count
        else:
            return False, 0, 0
        end += 1
    exponent = 0
    if end < stop:
        first = end + 1 + int(end + 1 < stop and (data[end + 1] == 45 or data[end + 1] == 43))
        if first == stop or stop - first > 3:
            return False, 0, 0
        for position in range(first, stop):
            if not 48 <= data[position] <= 57:
                return False, 0, 0
            exponent = 10 * exponent + (data[position] - 48)
        if data[end + 1] == 45:
            exponent = -exponent
    whole_digit_count = (digit_count if point < 0 else point) + exponent
    whole, fraction, position = 0, 0, start
    for digit_index in range(min(whole_digit_count, 0), whole_digit_count + 18):
        digit = 0
        if digit_index >= 0:
            position += int(position < end and data[position] < 48)
            if position < end:
                digit = data[position] - 48
                position += 1
        if digit_index >= whole_digit_count:
            fraction = 10 * fraction + digit
        elif whole >= MAX_WHOLE // 10:
            return False, 0, 0
        else:
            whole = 10 * whole + digit
    if is_negative:
        return digit_count > 0, -whole - int(fraction > 0), (FRACTION_SCALE - fraction) % FRACTION_SCALE
    return digit_count > 0, whole, fraction
