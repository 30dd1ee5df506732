"""The type, default and help of each field of `Reading`, in the order of `--help`."""

from typing import get_args

import click

from tempnet_cli.commands.option_spec import (
    OptionSpec,
    make_column_spec,
    make_file_spec,
    make_flag_spec,
    make_value_spec,
)
from tempnet_cli.events.options import Count
from tempnet_cli.times.units import SECONDS_PER_UNIT

READING_OPTIONS: dict[str, OptionSpec] = {
    "source": make_column_spec("sources"),
    "target": make_column_spec("targets"),
    "time": make_column_spec("times"),
    "weight": make_column_spec("weights"),
    "end": make_value_spec("COLUMN", "The column of end times: a row is then present in every step of [time, end)."),
    "duration": make_value_spec("COLUMN", "The column of durations, in place of --end."),
    "filter": make_value_spec("COLUMN=VALUE", "Read only the rows with this value, or with one of a,b,...; repeatable.")
    | {"multiple": True},
    "missing_ids": make_value_spec(
        "a,b,...", "Drop the rows with one of these ids, such as NA,-1, or with an empty id."
    ),
    "list_separator": make_value_spec("TEXT", "Split lists of ids at this text, with one event for each id."),
    "resolution": make_value_spec(
        "LENGTH",
        "The length of a step: 20s, 5min, 1h, 1d, 1w, 1month, 1year, or a number in the file's unit.",
        "the greatest common divisor of the time differences",
    ),
    "time_unit": make_value_spec(None, "The unit of numeric times.", "s", click.Choice(list(SECONDS_PER_UNIT))),
    "time_format": make_value_spec("PATTERN", "The pattern of dates, such as '%d/%m/%Y %H:%M'.", "inferred"),
    "origin": make_value_spec(
        "TIME",
        "Where step 0 starts; 'first' is the earliest kept event.",
        "first; the clock's boundary for 1h or more on dates",
    ),
    "timezone": make_value_spec(
        "NAME", "The zone of calendar steps and of written times, such as Europe/Paris.", "UTC"
    ),
    "since": make_value_spec("TIME", "Keep events from this time on."),
    "until": make_value_spec("TIME", "Keep events before this time."),
    "drop_empty_steps": make_flag_spec("Renumber the steps without the empty ones."),
    "count": make_value_spec(
        None,
        "A pair counts once a step; once a row, times its weight; once a run of steps; or once a burst.",
        "encounters for calibrated; events for aggregate and for static filters on weights; otherwise steps",
        click.Choice(get_args(Count)),
    ),
    "gap": make_value_spec(
        "LENGTH",
        "For encounters: how far apart a link's events must be to count separately; auto or a length. "
        "For episodes: how far apart two steps of an episode may be.",
    ),
    "directed": make_flag_spec("Keep the direction of links."),
    "bipartite": make_flag_spec("Keep direction, and treat sources and targets as separate sets of ids."),
    "node_attributes": make_file_spec("A table with a row per node, ids first."),
    "delimiter": make_value_spec("CHAR", "A character, 'tab' or 'space'.", "inferred"),
    "encoding": make_value_spec("NAME", "The encoding of the files that are not UTF-8 or UTF-16, such as cp1252."),
    "sheet": make_value_spec("NAME", "The sheet of a workbook.", "the only one with data"),
    "header": {"default": None, "help": "Whether the first row names the columns.  [default: inferred]"},
    "decimal_mark": make_value_spec(
        None, "Resolves numbers such as 1,234.", "inferred", click.Choice(["point", "comma"])
    ),
    "skip_bad_rows": make_flag_spec("Drop invalid rows and count them, instead of stopping."),
}
