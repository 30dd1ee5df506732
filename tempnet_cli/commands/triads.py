"""`tempnet triads`."""

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.registry import NON_TRIAD_OPTIONS
from tempnet_cli.commands import options
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.triads import format_triad_lines


@click.command()
@options.events_argument
@options.describe_flag
@options.add_option_group("significance", Significance, without=NON_TRIAD_OPTIONS)
@options.add_option_group("reading", Reading, without=NON_TRIAD_OPTIONS)
@options.common_options
def triads(
    events: tuple[str, ...], describe: bool, significance: Significance, reading: Reading, common: options.CommonOptions
) -> None:
    """Find the trios that meet together more often than expected.

    EVENTS are files, directories or - for standard input, read as one table. A trio meets when its three links are
    active in one step. The columns written are node_a, node_b, node_c, weight, expected, p_value, log10_p and
    p_adjusted, most significant first. The weight counts encounters, with bursts merged as for links.

    \b
    Example:
      tempnet triads contacts.csv -o triads.csv --plot triads.png
    """
    from tempnet_cli.api.triads import find_triads

    run_job(
        common,
        [*events, significance.partition_source],
        lambda workspace: find_triads(
            events, significance=significance, seed=common.seed, reading=reading, workspace=workspace
        ),
        format_triad_lines,
        describe=describe,
    )
