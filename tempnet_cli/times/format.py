"""The format of a time column."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class TimeFormat:
    # Dates, as opposed to numbers.
    dates: bool = False
    zoned: bool = False
    pattern: str | None = None
    # Which of `dates.ORDERS` are consistent with the rows seen so far.
    orders: tuple[bool, ...] = (True, True, True)
    # Whether those orders give different dates for one of these rows.
    is_order_ambiguous: bool = False
    # Years and months, parsed to a count of months since 1970, since months differ in length.
    is_monthly: bool = False
    # Numbers of days, parsed to seconds, since an hour is not a decimal fraction of a day.
    is_day_count: bool = False

    def intersect_orders(self, other: "TimeFormat") -> "TimeFormat":
        orders = tuple(map(min, self.orders, other.orders))
        # If the two contradict each other, parsing will report a row that does not match.
        if not any(orders):
            return replace(self, is_order_ambiguous=False)
        return replace(self, orders=orders, is_order_ambiguous=sum(orders) > 1)
