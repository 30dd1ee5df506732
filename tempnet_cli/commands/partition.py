"""`tempnet partition`."""

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.partition.registry import PARTITION_METHODS
from tempnet_cli.reporting.backbone import format_partition_lines


@click.command()
@options.events_argument
@click.option(
    "--method",
    type=click.Choice(list(PARTITION_METHODS)),
    default="bb",
    show_default=True,
    help="The partition method.",
)
@options.add_option("intervals")
@options.add_option("p0")
@options.add_option_group("reading", Reading, without=["node_attributes"])
@options.common_options
def partition(
    events: tuple[str, ...],
    method: str,
    intervals: int | None,
    p0: float,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Cut time into intervals of steady activity.

    EVENTS are files, directories or - for standard input, read as one table. The columns written are start_step,
    end_step, start_time, end_time, events and rate (events per step). Intervals are half-open.

    \b
    Example:
      tempnet partition --method bb contacts.csv -o intervals.csv --plot intervals.png
    """
    from tempnet_cli.api.partition import find_partition

    run_job(
        common,
        events,
        lambda workspace: find_partition(
            events, method, intervals=intervals, p0=p0, seed=common.seed, reading=reading, workspace=workspace
        ),
        format_partition_lines,
    )
