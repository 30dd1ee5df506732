"""The options that turn rows into a temporal network."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Literal, get_args

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.options import ColumnOptions

if TYPE_CHECKING:
    from tempnet_cli.io.tables.detection import Source

Count = Literal["steps", "events", "episodes", "encounters"]
DROP_REASONS = {
    "self_loops": " with a self-loop",
    "zero_weight": " of weight 0",
    "outside_window": f" outside {format_option('since')} and {format_option('until')}",
    "missing_id": " with a missing id",
    "not_selected": " with another value in the filter column",
    "bad_rows": " skipped as bad",
}


@dataclass(frozen=True, kw_only=True)
class Reading(ColumnOptions):
    """Input options: the columns, the time steps and the file format.

    Each field is the command-line option of the same name, and may also be passed to a function as a keyword.

    Parameters
    ----------
    source, target, time, weight : str or int, optional
        A column, by name or by position from 1. Inferred by default. "a+b" selects an id or a time in two columns.
    end : str or int, optional
        Column of end times. A row is then present in every step of [time, end). A missing end lasts to the end of the
        data.
    duration : str or int, optional
        Column of durations, in place of `end`.
    filter : str or sequence of str, optional
        "column=value" or "column=a,b": read only the rows with such a value.
    missing_ids : str or list, optional
        Ids that stand for no node, such as ``["NA", -1]``. Rows with one of them, or with an empty id, are dropped.
    list_separator : str, optional
        Split lists of ids at this text, with one event for each id.
    resolution : str, float or timedelta, optional
        Length of a step, such as "5min" or "1month", or a number in the unit of the times. The default is the greatest
        common divisor of the time differences.
    origin : str, float or date, optional
        Start of step 0, or "first" for the earliest kept event. That is the default, except that a `resolution` of an
        hour or more on dates starts on the clock's boundary.
    since, until : str, float or date, optional
        Keep only the events in [since, until). A bound beyond the input's times widens the observed period.
    timezone : str, optional
        IANA name of the zone of calendar steps, of times in options and of written times. Numeric times are then epoch
        times. The default is UTC.
    drop_empty_steps : bool, default False
        Renumber the steps without the empty ones.
    count : {"steps", "events", "episodes", "encounters"}, optional
        Count a pair once per step; once per row, times its weight; once per run of steps; or once per burst. The
        default depends on the function and the method.
    gap : str, float or timedelta, optional
        For ``count="encounters"``, the distance above which a link's events count separately: "auto" or a
        length. For ``count="episodes"``, the maximum distance between two steps of an episode.
    directed : bool, default False
        Keep the direction of links.
    bipartite : bool, default False
        Keep the direction, and treat sources and targets as separate sets of ids.
    node_attributes : path or table, optional
        A row per node, with the ids in the first column. The other columns are the node's attributes.
    time_unit : {"ns", "us", "ms", "s", "min", "h", "d", "w"}, optional
        Unit of numeric times. The default is seconds.
    time_format : str, optional
        ``strptime`` pattern of dates. Inferred by default.
    delimiter : str, optional
        One character, "tab" or "space". Inferred by default.
    encoding : str, optional
        Encoding of the text files that are neither UTF-8 nor marked as UTF-16.
    sheet : str, optional
        Sheet of a workbook. Required if several have data.
    header : bool, optional
        Whether the first row names the columns. Inferred by default.
    decimal_mark : {"point", "comma"}, optional
        Resolves numbers such as 1,234. Inferred by default.
    skip_bad_rows : bool, default False
        Drop and count invalid rows instead of raising.

    Raises
    ------
    InputError
        If `count` is not one of its choices.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempnet_cli import Reading, aggregate_events
    >>> calls = pd.DataFrame({"caller": ["ann", "bo", "ann"], "callee": ["bo", "ann", "cy"], "time": [0, 20, 400]})
    >>> summary = aggregate_events(calls, reading=Reading(directed=True, resolution="5min")).summary
    >>> summary["links"], summary["steps"]
    (3, 2)
    """

    resolution: str | float | timedelta | None = None
    origin: str | float | date | None = None
    since: str | float | date | None = None
    until: str | float | date | None = None
    timezone: str | None = None
    drop_empty_steps: bool = False
    count: Count | None = None
    gap: str | float | timedelta | None = None
    directed: bool = False
    bipartite: bool = False
    node_attributes: "Source | None" = None

    def __post_init__(self) -> None:
        if self.count not in (None, *get_args(Count)):
            raise InputError(f"{format_option('count', self.count)} must be one of {', '.join(get_args(Count))}.")
