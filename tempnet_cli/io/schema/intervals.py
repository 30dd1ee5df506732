"""Infer the schema of a table of intervals."""

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.column_names import normalize_name
from tempnet_cli.io.schema.column_profile import SampleProfiles
from tempnet_cli.io.schema.schema import Schema
from tempnet_cli.io.schema.time_columns import complete_time_columns
from tempnet_cli.io.tables.sample import TableSample

START_NAMES = ("start_time", "start_step")


def infer_interval_schema(sample: TableSample) -> tuple[Schema, bool]:
    """Return a schema whose time is the intervals' start, and whether that is a step index."""
    header = [normalize_name(name) for name in sample.info.header or ()]
    for name in START_NAMES:
        if normalize_name(name) in header:
            schema = Schema(time=(header.index(normalize_name(name)),))
            return complete_time_columns(SampleProfiles(sample), schema, is_given=True), name == "start_step"
    raise InputError(
        f"{sample.info.name}: a partition needs a start_time column. The file has {sample.info.describe_columns()}."
    )
