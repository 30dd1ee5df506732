"""Infer the schema of node activity: long (`node,time,activity`) or wide (a time column, and a column per node)."""

from collections.abc import Sequence

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.schema.column_profile import SampleProfiles
from tempnet_cli.io.schema.schema import Schema
from tempnet_cli.io.schema.time_columns import complete_time_columns, find_time_column
from tempnet_cli.io.tables.base import TableInfo
from tempnet_cli.io.tables.sample import TableSample

# The names that a wide table's first column may have. pandas leaves an index unnamed.
WIDE_TIME_NAMES = ("", *column_names.NAMES["time"], *column_names.NAMES["calendar"])


def infer_activity_schema(sample: TableSample, *, is_directed: bool = False) -> Schema:
    """Return a schema with a `node` column for a long table, and without one for a wide table."""
    info, header, profiles = sample.info, sample.info.header or (), SampleProfiles(sample)
    schema = Schema().assign(**{role: column_names.find_columns(header, role)[:1] for role in ("node", "activity")})
    if is_directed:
        return _infer_directed_schema(profiles, header, schema)
    if not header:
        if info.column_count != 3:
            raise InputError(
                f"{info.name}: with no header, node activity must have the three columns node, time and activity, and "
                f"the file has {info.column_count}. If the first row names the nodes, "
                f"pass {format_option('header', True)}."
            )
        return Schema(node=(0,), time=(1,), activity=(2,))
    if not schema.node and not (schema.activity and len(header) == 3 and header[0].lower() not in WIDE_TIME_NAMES):
        return _infer_wide_schema(profiles, header)
    schema = schema.assign(time=find_time_column(profiles, header, schema.find_free_columns(header)))
    missing_roles = [role for role in ("node", "time", "activity") if role not in schema.roles]
    free = schema.find_free_columns(header)
    if len(missing_roles) == len(free) == 1:
        schema = schema.assign(**{missing_roles[0]: free[0]})
    elif missing_roles:
        raise _build_layout_error(info)
    return _complete_time(profiles, schema.assign(side=header.index("side") if "side" in header else ()))


def _infer_directed_schema(profiles: SampleProfiles, header: Sequence[str], schema: Schema) -> Schema:
    names = [column_names.normalize_name(name) for name in header]
    if schema.node and {"outactivity", "inactivity"} <= set(names):
        schema = schema.assign(activity=(names.index("outactivity"), names.index("inactivity")))
        if time := find_time_column(profiles, header, schema.find_free_columns(header)):
            return _complete_time(profiles, schema.assign(time=time))
    raise InputError(
        f"{profiles.sample.info.name}: directed node activity needs the columns node, time, out_activity and "
        f"in_activity. The file has {profiles.sample.info.describe_columns()}."
    )


def _infer_wide_schema(profiles: SampleProfiles, header: Sequence[str]) -> Schema:
    pair = next(iter(column_names.find_named_pairs(header[:6])), None)
    if pair and len(header) <= 6 and header[pair[0]].isalpha() and len(header[pair[0]]) > 2:
        raise _build_layout_error(profiles.sample.info)
    # A node may be called t or day, so only the first named column, or one with a longer name, can be the time.
    first = int(column_names.is_index(header[0]) and len(header) > 1 and header[1].lower() in WIDE_TIME_NAMES)
    named = [index for index in column_names.find_columns(header, "time") if len(header[index]) > 3]
    time = first if header[first].lower() in WIDE_TIME_NAMES[1:] else [*named, 0][0]
    schema = complete_time_columns(profiles, Schema(time=(time,)), is_given=True)
    names = enumerate(schema.mask_used_names(header))
    return schema.assign(
        activity=tuple(index for index, name in names if index >= first and name and not name.startswith("Unnamed: "))
    )


def _complete_time(profiles: SampleProfiles, schema: Schema) -> Schema:
    try:
        return complete_time_columns(profiles, schema)
    except InputError as error:  # No option selects the time of node activity, so omit the suggested commands.
        cause = error.template.partition(" A part is")[0].partition("\n")[0]
        raise InputError(f"{cause} Keep only one time column, with the whole time.") from None


def _build_layout_error(info: TableInfo) -> InputError:
    return InputError(
        f"{info.name}: node activity has the columns node, time and activity, or a column of times and one for each "
        f"node. The file has {info.describe_columns()}. `tempnet aggregate` computes node activity from events."
    )
