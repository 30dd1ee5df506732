"""`tempnet backbone`."""

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.registry import BACKBONE_METHODS, DEFAULT_METHOD
from tempnet_cli.commands import options
from tempnet_cli.commands.option_table import make_method_spec
from tempnet_cli.commands.runner import run_job
from tempnet_cli.core.errors import InputError
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.backbone import format_backbone_lines
from tempnet_cli.reporting.windows import format_window_lines


@click.command()
@options.events_argument
@click.option("--method", **make_method_spec(DEFAULT_METHOD))
@click.option("--all", "all_links", is_flag=True, help="Write every observed link, with a column `significant`.")
@options.add_file_option("--activities", "Write each node's fitted activity, per interval where there are any.")
@options.add_file_option("--events-output", "Write the input rows that lie on backbone links, with all their columns.")
@click.option("--isolated-nodes", is_flag=True, help="Keep the nodes without a backbone link in a graph file.")
@click.option("--color", metavar="COLUMN", help="Color the plot's nodes by this column of --node-attributes.")
@click.option("--window", metavar="LENGTH", help="Find a backbone in each window of this length, such as 1d or 1month.")
@click.option("--stride", metavar="LENGTH", help="The distance between the starts of windows.  [default: --window]")
@options.add_file_option("--persistence", "Write in how many windows each link is observed and significant.")
@options.add_option("control")
@options.describe_flag
@options.significance_options
@options.reading_options
@options.common_options
def backbone(
    events: tuple[str, ...],
    method: str,
    all_links: bool,
    activities: str | None,
    events_output: str | None,
    isolated_nodes: bool,
    color: str | None,
    window: str | None,
    stride: str | None,
    persistence: str | None,
    control: int | None,
    describe: bool,
    significance: Significance,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Find the links that node activity alone cannot explain.

    EVENTS are files, directories or - for standard input, read as one table. The columns written are source,
    target, weight, expected, p_value, log10_p and p_adjusted, most significant first. With calibrated, weight
    and expected count encounters, and events is the count before bursts were merged. The output may also be
    .graphml or .gexf.

    \b
    Example:
      tempnet backbone contacts.csv --control 20 -o backbone.csv
    """
    from tempnet_cli.api.backbone import find_backbone

    if activities is not None and not BACKBONE_METHODS[method].fits_activities:
        raise InputError(f"{method} fits no activities. Use --activities with calibrated, an eadm or a tfm method.")
    if isolated_nodes and not common.output.lower().endswith((".graphml", ".gexf")):
        raise InputError("--isolated-nodes applies only to an --output that ends in .graphml or .gexf.")
    if color is not None and common.plot is None:
        raise InputError("--color applies only to --plot.")
    if persistence is not None and window is None:
        raise InputError("--persistence needs --window.")
    if activities is not None and window is not None:
        raise InputError("--activities cannot be used with --window. Select one window with --since and --until.")
    run_job(
        common,
        [*events, significance.partition_source],
        lambda workspace: find_backbone(
            events,
            method,
            all_links=all_links,
            control=control or 0,
            events_output=events_output is not None,
            isolated_nodes=isolated_nodes,
            color=color,
            window=window,
            stride=stride,
            significance=significance,
            seed=common.seed,
            reading=reading,
            workspace=workspace,
        ),
        format_backbone_lines if window is None else format_window_lines,
        extras={"activities": activities, "events": events_output, "persistence": persistence},
        graphs=True,
        describe=describe,
    )
