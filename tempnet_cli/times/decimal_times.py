"""Times as exact decimals, so that no event is rounded across a step boundary."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tempnet_cli.core.array_types import Array, Bools, Floats, Ints
from tempnet_cli.core.errors import InputError, format_option

# Fixed point with 18 decimals. Whole parts stay below the bound, so that differences fit 64 bits.
FRACTION_SCALE = 10**18
MAX_WHOLE = 1 << 62


@dataclass(frozen=True)
class DecimalTimes:
    """The times `whole + fraction / FRACTION_SCALE`, where `fraction` is non-negative, or None for all zeros."""

    whole: Ints
    fraction: Ints | None = None

    @staticmethod
    def from_parts(whole: Ints, fraction: Ints) -> "DecimalTimes":
        return DecimalTimes(whole, fraction if fraction.any() else None)

    def __len__(self) -> int:
        return len(self.whole)

    def __getitem__(self, rows: Array | slice) -> "DecimalTimes":
        return DecimalTimes(self.whole[rows], None if self.fraction is None else self.fraction[rows])

    def __sub__(self, other: "DecimalTimes") -> "DecimalTimes":
        carry, fraction = np.divmod(self.get_fractions() - other.get_fractions(), FRACTION_SCALE)
        return DecimalTimes.from_parts(self.whole - other.whole + carry, fraction)

    def __add__(self, other: "DecimalTimes") -> "DecimalTimes":
        carry, fraction = np.divmod(self.get_fractions() + other.get_fractions(), FRACTION_SCALE)
        return DecimalTimes.from_parts(self.whole + other.whole + carry, fraction)

    def scale(self, factor: Fraction) -> "DecimalTimes":
        """Multiply by a ratio of two units, truncating after the 18th decimal. The result must be below `MAX_WHOLE`."""
        if factor == 1:
            return self
        if max(factor.numerator, factor.denominator) > 10**9:
            thousand = Fraction(1000) if factor > 1 else Fraction(1, 1000)
            return self.scale(thousand).scale(factor / thousand)
        # Long multiplication and then long division in base 10^9, so that no product passes 64 bits.
        high, low = np.divmod(self.get_fractions(), 10**9)
        carry, low = np.divmod(low * factor.numerator, 10**9)
        carry, high = np.divmod(high * factor.numerator + carry, 10**9)
        whole, remainder = np.divmod(self.whole * factor.numerator + carry, factor.denominator)
        high, remainder = np.divmod(remainder * 10**9 + high, factor.denominator)
        return DecimalTimes.from_parts(whole, high * 10**9 + (remainder * 10**9 + low) // factor.denominator)

    def to_floats(self) -> Floats:
        return self.whole + self.get_fractions() / FRACTION_SCALE

    def get_time(self, row: int) -> Fraction:
        return int(self.whole[row]) + Fraction(0 if self.fraction is None else int(self.fraction[row]), FRACTION_SCALE)

    def get_fractions(self) -> Ints:
        return np.zeros(len(self), np.int64) if self.fraction is None else self.fraction

    def find_extremes(self) -> tuple[Fraction, Fraction]:
        low, high = int(self.whole.min()), int(self.whole.max())
        if self.fraction is None:
            return Fraction(low), Fraction(high)
        return (
            low + Fraction(int(self.fraction[self.whole == low].min()), FRACTION_SCALE),
            high + Fraction(int(self.fraction[self.whole == high].max()), FRACTION_SCALE),
        )

    def is_before(self, other: "DecimalTimes") -> Bools:
        is_earlier = self.whole < other.whole
        if self.fraction is not None or other.fraction is not None:
            is_earlier |= (self.whole == other.whole) & (self.get_fractions() < other.get_fractions())
        return is_earlier

    def replace_rows(self, rows: Bools, other: "DecimalTimes") -> "DecimalTimes":
        whole = np.where(rows, other.whole, self.whole)
        return DecimalTimes.from_parts(whole, np.where(rows, other.get_fractions(), self.get_fractions()))

    def compute_spacing(self) -> Fraction:
        """Return the greatest common divisor of the differences between these times."""
        unit, ticks = FRACTION_SCALE, self.whole - self.whole[0]
        if self.fraction is not None:
            parts = self.fraction - self.fraction[0]
            unit = math.gcd(FRACTION_SCALE, _compute_gcd(parts))
            if int(np.abs(ticks).max()) * (FRACTION_SCALE // unit) >= MAX_WHOLE:
                return Fraction(unit, FRACTION_SCALE)  # The step count limit will then ask for a resolution.
            ticks = ticks * (FRACTION_SCALE // unit) + parts // unit
        return Fraction(_compute_gcd(ticks) * unit, FRACTION_SCALE)

    def to_steps(self, origin: Fraction, resolution: Fraction) -> Ints:
        """Return floor((time − origin) / resolution), exactly."""
        start = to_decimal_times(origin)
        elapsed: Ints = self.whole - start.whole[0]
        length, scale = resolution.numerator, resolution.denominator
        if scale == 1 and self.fraction is None and start.fraction is None:
            return elapsed // min(length, 2 * MAX_WHOLE - 1) if length > 1 else elapsed
        max_ticks = (int(np.abs(elapsed).max(initial=0)) + 2) * scale
        if max(max_ticks, length) >= 2 * MAX_WHOLE or (FRACTION_SCALE % scale and scale > 10**9):
            raise InputError(f"{format_option('resolution')} has too many digits for times this far apart. Round it.")
        parts = self.get_fractions() - start.get_fractions()[0]
        if FRACTION_SCALE % scale == 0:
            scaled = parts // (FRACTION_SCALE // scale)
        else:  # In two halves, so that no product passes 64 bits.
            high, low = np.divmod(parts, 10**9)
            scaled = (high * scale + low * scale // 10**9) // 10**9
        steps: Ints = (elapsed * scale + scaled) // length
        return steps

    def subtract_epsilon(self) -> "DecimalTimes":
        fraction = self.get_fractions() - 1
        return DecimalTimes(self.whole - (fraction < 0), fraction % FRACTION_SCALE)


def to_decimal_times(time: Fraction) -> DecimalTimes:
    whole, fraction = divmod(math.floor(time * FRACTION_SCALE), FRACTION_SCALE)
    return DecimalTimes.from_parts(np.array([whole]), np.array([fraction]))


def concatenate_times(parts: list[DecimalTimes]) -> DecimalTimes:
    whole = np.concatenate([part.whole for part in parts])
    return DecimalTimes.from_parts(whole, np.concatenate([part.get_fractions() for part in parts]))


def find_unique_times(times: DecimalTimes) -> tuple[DecimalTimes, Ints]:
    """Return the sorted distinct times, and the position of each time among them."""
    if times.fraction is None:
        whole, position = np.unique(times.whole, return_inverse=True)
        return DecimalTimes(whole), position
    order = np.lexsort((times.fraction, times.whole))
    ordered = times[order]
    is_run_start = np.append(True, ordered[:-1].is_before(ordered[1:]))
    position = np.empty(len(times), np.int64)
    position[order] = np.cumsum(is_run_start) - 1
    return ordered[is_run_start], position


def compute_fraction_gcd(first: Fraction, second: Fraction) -> Fraction:
    return Fraction(math.gcd(int(first * FRACTION_SCALE), int(second * FRACTION_SCALE)), FRACTION_SCALE)


def _compute_gcd(values: Ints) -> int:
    # The first values nearly always determine it, and verifying is cheaper than Euclid's algorithm on all.
    head_gcd = int(np.gcd.reduce(values[:256]))
    if head_gcd == 1 or (head_gcd and not (values % head_gcd).any()):
        return head_gcd
    return int(np.gcd.reduce(values))
