"""`tempnet resolution`."""

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.commands import options
from tempnet_cli.commands.option_table import make_method_spec
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.backbone import format_resolution_lines


@click.command()
@options.events_argument
@options.add_resolution_list("round lengths from the data's sampling up")
@click.option("--method", **make_method_spec("eadm-bb"))
@options.add_option("control")
@options.significance_options
@options.sweep_options
@options.common_options
def resolution(
    events: tuple[str, ...],
    resolutions: tuple[str, ...],
    method: str,
    control: int | None,
    significance: Significance,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Scan the lengths of a step, and recommend one.

    Short steps count one contact many times, and long steps merge separate contacts. Counting episodes at
    the finest resolution does neither, so the recommendation is the finest resolution whose Jaccard index
    with that backbone is within 5% of the best. The columns written are resolution, steps, events, intervals,
    significant, jaccard (with the row above), episodes_jaccard and recommended.

    With --method calibrated the gap is scanned, and the columns gap, encounters and control_significant follow.
    The control then has 2 surrogates by default.

    \b
    Example:
      tempnet resolution contacts.csv --plot resolutions.png
    """
    from tempnet_cli.api.resolution import scan_resolutions

    run_job(
        common,
        [*events, significance.partition_source],
        lambda workspace: scan_resolutions(
            events,
            resolutions,
            method,
            control=control,
            significance=significance,
            seed=common.seed,
            reading=reading,
            workspace=workspace,
        ),
        format_resolution_lines,
    )
