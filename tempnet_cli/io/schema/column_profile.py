"""Statistics of sampled columns, by which their roles are inferred."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import get_string_lengths, match_pattern, to_arrow, to_mask, to_numpy, to_string_scalar
from tempnet_cli.core.array_types import Codes, Floats
from tempnet_cli.io.patterns import CLOCK, NUMBER, is_number_or_time
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.times.dates import parse_date_candidates
from tempnet_cli.times.decimal_parser import parse_decimals
from tempnet_cli.times.units import find_epoch_unit

_HEAD_ROWS = 20


class ColumnProfile:
    """The statistics of one text column, each computed on first use."""

    def __init__(self, values: pa.Array) -> None:
        self.values = values
        self.head = values.filter(to_arrow(get_string_lengths(values) > 0))[:_HEAD_ROWS]

    def has_pattern(self, pattern: str) -> bool:
        """Return whether most of the first non-empty values match `pattern`."""
        return bool(2 * match_pattern(self.head, pattern).sum() > len(self.head))

    @cached_property
    def distinct(self) -> pa.Array:
        return pc.unique(self.values)

    @cached_property
    def codes(self) -> Codes:
        return to_numpy(pc.dictionary_encode(self.values).indices, np.int32)

    @cached_property
    def is_numeric(self) -> bool:
        return self.has_pattern(rf"^{NUMBER}$")

    @cached_property
    def all_numbers(self) -> Floats:
        """One per row, with NaN where the value is not a number."""
        decimals, is_number = parse_decimals(self.values)
        return np.where(is_number, decimals.to_floats(), np.nan)

    @cached_property
    def numbers(self) -> Floats:
        """The values that are numbers, or a single 0 if the column is not numeric."""
        numbers = self.all_numbers[~np.isnan(self.all_numbers)] if self.is_numeric else np.zeros(0)
        return numbers if len(numbers) else np.zeros(1)

    @cached_property
    def is_date(self) -> bool:
        if self.is_numeric or not any(map(is_number_or_time, self.head.to_pylist())):
            return False
        return self.has_pattern(r"^\d{4}-\d\d-\d\d\b") or bool(parse_date_candidates(self.head).is_date.mean() > 0.5)

    @property
    def is_date_only(self) -> bool:
        return self.is_date and not match_pattern(self.head, r"\d:\d\d|\d[T ]\d\d$|\dT\d").any()

    @cached_property
    def is_time_of_day(self) -> bool:
        return self.has_pattern(CLOCK)

    @property
    def is_fractional(self) -> bool:
        return bool((self.numbers % 1).any())

    @property
    def is_ascending(self) -> bool:
        differences = np.diff(self.numbers)
        return bool(differences.any() and (differences >= 0).all())

    @property
    def is_consecutive(self) -> bool:
        return bool(len(self.numbers) >= 3 and (np.diff(self.numbers) == 1).all())

    @property
    def is_permuted_row_index(self) -> bool:
        """Whether the values number the rows, in any order."""
        return bool(len(self.distinct) == len(self.numbers) == np.ptp(self.numbers) + 1 and len(self.numbers) >= 8)

    @property
    def is_sequential_row_index(self) -> bool:
        return self.is_consecutive and self.numbers[0] <= 1

    @cached_property
    def median_magnitude(self) -> float:
        """Of the absolute values, as is `maximum`."""
        return float(np.sort(np.abs(self.numbers))[len(self.numbers) // 2])

    @property
    def max_magnitude(self) -> float:
        return float(np.abs(self.numbers).max())

    @property
    def is_epoch(self) -> bool:
        return find_epoch_unit(self.median_magnitude) is not None

    @property
    def is_absolute_time(self) -> bool:
        return self.is_date or self.is_epoch

    @property
    def value_type(self) -> tuple[bool, ...]:
        return self.is_date, self.is_time_of_day, self.is_numeric, self.is_epoch

    @property
    def is_id_like(self) -> bool:
        return len(self.head) > 0 and not (self.is_date or self.is_time_of_day or self.is_fractional)

    def compute_times(self) -> Floats:
        """Return the numbers, or the seconds of dates in the field order that fits most of them."""
        if not self.is_date:
            return self.all_numbers
        candidates = parse_date_candidates(self.values)
        seconds: Floats = candidates.seconds[candidates.valid.sum(axis=1).argmax()].astype(np.float64)
        return seconds

    def compute_jaccard(self, other: "ColumnProfile") -> float:
        """Return the Jaccard index of the two sets of values. Numbers are compared by value, so 7.0 equals 7."""
        first, second = self.distinct, other.distinct
        if self.is_numeric and other.is_numeric:
            first, second = pc.unique(to_arrow(self.numbers)), pc.unique(to_arrow(other.numbers))
        shared_count = int(to_mask(pc.is_in(first, second)).sum())
        return shared_count / max(len(first) + len(second) - shared_count, 1)

    def count_equal_rows(self, other: "ColumnProfile") -> int:
        return int(to_mask(pc.equal(self.values, other.values)).sum())

    def join(self, other: "ColumnProfile") -> "ColumnProfile":
        """Return the profile of the pairs of values."""
        return ColumnProfile(pc.binary_join_element_wise(self.values, other.values, to_string_scalar("\0")))

    def is_function_of(self, other: "ColumnProfile") -> bool:
        return len(self.join(other).distinct) == len(other.distinct)


class SampleProfiles(dict[int, ColumnProfile]):
    """The profile of each column of a sample, by index, created on first use."""

    def __init__(self, sample: TableSample) -> None:
        self.sample = sample

    def __missing__(self, index: int) -> ColumnProfile:
        return self.setdefault(index, ColumnProfile(self.sample.get_text(index)))


def has_repeated_pairs(source: ColumnProfile, target: ColumnProfile) -> bool:
    """Return whether over 1% of the rows repeat an ordered pair, as events do and a weighted network does not."""
    return len(source.join(target).distinct) < 0.99 * len(source.values)
