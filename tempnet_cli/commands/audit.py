"""`tempnet audit`."""

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.runner import run_job
from tempnet_cli.comparison.options import UNUSED_BY_AUDIT
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.comparison import format_audit_lines


@click.command()
@options.events_argument
@options.add_resolution_list("the data's own")
@click.option(
    "--noise",
    type=options.CommaSeparatedList(),
    default="0",
    show_default=True,
    help="Scales of Laplace noise on each node's activity in each step, in events.",
)
@options.add_option_group("reading", Reading, without=["resolution", *UNUSED_BY_AUDIT])
@options.common_options
def audit(
    events: tuple[str, ...],
    resolutions: tuple[str, ...],
    noise: tuple[str, ...],
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Measure what a release of node activity would disclose.

    For each resolution and noise scale, recovers the edge activity as an outsider who knows the static network
    would. Writes resolution, noise, pearson, exact_share, and the precision and recall of the cells whose
    probability is at least 0.9.

    \b
    Example:
      tempnet audit contacts.csv --resolution 10min,1h,1d --noise 0,1,5 --plot audit.png
    """
    from tempnet_cli.api.audit import audit_release

    run_job(
        common,
        events,
        lambda workspace: audit_release(
            events, resolutions, noise, seed=common.seed, reading=reading, workspace=workspace
        ),
        format_audit_lines,
    )
