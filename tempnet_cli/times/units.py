"""Units of time."""

SECONDS_PER_UNIT = {
    "ns": "1e-9",
    "us": "1e-6",
    "ms": "1e-3",
    "s": "1",
    "min": "60",
    "h": "3600",
    "d": "86400",
    "w": "604800",
}
MONTHS_PER_UNIT = {"month": 1, "year": 12}
# The mean of the Gregorian calendar.
SECONDS_PER_MONTH = 2_629_746
UNIT_ALIASES = {
    **{unit: unit for unit in SECONDS_PER_UNIT},
    **dict.fromkeys(["nsec", "nano", "nanosecond"], "ns"),
    **dict.fromkeys(["usec", "micro", "microsecond"], "us"),
    **dict.fromkeys(["msec", "milli", "millisecond"], "ms"),
    "sec": "s",
    "second": "s",
    "minute": "min",
    "hr": "h",
    "hour": "h",
    "day": "d",
    "week": "w",
}


def parse_unit(word: str) -> str | None:
    """Return the unit that `word` names, in the singular or the plural."""
    return UNIT_ALIASES.get(word) or UNIT_ALIASES.get(word.removesuffix("s"))


def is_calendar_length(value: object) -> bool:
    return str(value).strip().lower().removesuffix("s").endswith(tuple(MONTHS_PER_UNIT))


def find_epoch_unit(time: float) -> str | None:
    """Return the unit in which `time`, counted from 1970, lies between 1979 and 2065."""
    return next((unit for unit in ("s", "ms", "us", "ns") if 3e8 < time * float(SECONDS_PER_UNIT[unit]) < 3e9), None)
