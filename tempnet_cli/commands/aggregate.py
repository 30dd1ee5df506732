"""`tempnet aggregate`."""

from dataclasses import replace

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.option_spec import FILE
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.console import format_network_lines


@click.command()
@options.events_argument
@click.option("-o", "--output", required=True, type=FILE, metavar="DIRECTORY", help="Write the three files here.")
@click.option("--self-loops", is_flag=True, help="With --directed, keep events from a node to itself: round trips.")
@options.add_option_group("reading", Reading, without=["node_attributes"])
@options.add_option_group("common", options.CommonOptions, without=["output"])
def aggregate(
    events: tuple[str, ...], output: str, self_loops: bool, reading: Reading, common: options.CommonOptions
) -> None:
    """Make a network, node activity and edge activity from events.

    Writes network.csv (source, target, weight), node_activity.csv (node, time, activity) and
    edge_activity.csv (source, target, time, weight), where time is the start of a step. Recover the third
    from the first two to see how well recovery works on data like yours. With --directed, node_activity.csv
    also has out_activity and in_activity.

    \b
    Example:
      tempnet aggregate --resolution 1h contacts.csv -o hourly
    """
    from tempnet_cli.api.aggregate import aggregate_events

    run_job(
        replace(common, output=output),
        events,
        lambda workspace: aggregate_events(events, self_loops=self_loops, reading=reading, workspace=workspace),
        format_network_lines,
        directory_files=["network.csv", "node_activity.csv", "edge_activity.csv"],
    )
