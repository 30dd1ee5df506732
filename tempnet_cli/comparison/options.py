"""The fields of `Reading` that each comparison uses."""

from dataclasses import fields

from tempnet_cli.io.options import TableOptions

# The fields of `Reading` that each command does or does not use.
USED_BY_BACKBONES = (
    *("source", "target", "weight", "directed", "bipartite"),
    *(field.name for field in fields(TableOptions) if field.name not in ("time_format", "time_unit")),
)
UNUSED_BY_ACTIVITIES = ("drop_empty_steps", "count", "gap", "node_attributes")
UNUSED_BY_AUDIT = ("drop_empty_steps", "node_attributes")
# An audit counts a cell as disclosed if its probability of being non-zero is at least this.
CONFIDENT_PROBABILITY = 0.9
