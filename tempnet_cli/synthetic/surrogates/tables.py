"""Convert sorted events to tables that read back with exactly the same times."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import build_table, to_arrow, to_string_scalar
from tempnet_cli.arrays.pairs import decode_pairs
from tempnet_cli.events.event_set import EventSet, TimeExtent
from tempnet_cli.runtime.array_store import StoredArrays
from tempnet_cli.synthetic.surrogates.records import get_times
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.decimal_times import FRACTION_SCALE, DecimalTimes

# A float64 round-trips every decimal number with this many digits.
_FLOAT_DIGITS = 15
_MAX_TIMESTAMP_DECIMALS = 9


def iterate_event_tables(events: EventSet, parts: Sequence[StoredArrays]) -> Iterator[pa.Table]:
    """Yield a table of source, target, time and, where `events` has them, end and weight for each part."""
    totals = events.totals
    assert totals.starts is not None
    for part in parts:
        records = part.read("records")
        source, target = decode_pairs(records["link"])
        columns = {"source": events.get_ids(source, "source"), "target": events.get_ids(target, "target")}
        for role in ("time", "end"):
            if role in events.roles:
                columns[role] = _encode_times(get_times(records, role), events.axis, totals.starts | totals.ends)
        if "weight" in events.roles:
            is_integer = totals.whole_weights and totals.weight < 2**63
            columns["weight"] = records["weight"].astype(np.int64 if is_integer else np.float64)
        yield build_table(columns)


def _encode_times(times: DecimalTimes, axis: TimeAxis, extent: TimeExtent) -> pa.Array:
    """Return timestamps, integers or floats if that type holds all of `extent` exactly, and otherwise text."""
    decimals = next(
        count
        for count in range(0, 19, 3 if axis.style.dates else 1)
        if (extent.first * 10**count).denominator == (extent.spacing * 10**count).denominator == 1
    )
    scale = 10**decimals
    max_tick = int(max(-extent.first, extent.last, 1) * scale)
    if axis.style.dates:
        fits_type = decimals <= _MAX_TIMESTAMP_DECIMALS and max_tick < 2**63
    else:
        fits_type = decimals == 0 or max_tick < 10**_FLOAT_DIGITS
    if fits_type:
        ticks = times.whole * scale + times.get_fractions() // (FRACTION_SCALE // scale)
        return axis.compute_step_times(Fraction(0), Fraction(1, scale), ticks, max_tick)
    return _format_times(times, axis, decimals)


def _format_times(times: DecimalTimes, axis: TimeAxis, decimals: int) -> pa.Array:
    whole, fraction = times.whole, times.get_fractions()
    is_negative = (whole < 0) & (not axis.style.dates)
    # A negative number is stored as its floor plus a fraction, and written as a sign and a magnitude.
    whole = np.where(is_negative, -whole - (fraction > 0), whole)
    fraction = np.where(is_negative, -fraction % FRACTION_SCALE, fraction) // (FRACTION_SCALE // 10**decimals)
    empty, minus, point, zone = map(to_string_scalar, ("", "-", ".", "Z" * axis.style.zoned))
    return pc.binary_join_element_wise(
        pc.if_else(to_arrow(is_negative), minus, empty),
        to_arrow(whole).view(pa.timestamp("s") if axis.style.dates else pa.int64()).cast(pa.string()),
        point,
        pc.ascii_lpad(to_arrow(fraction).cast(pa.string()), decimals, "0"),
        zone,
        empty,
    )
