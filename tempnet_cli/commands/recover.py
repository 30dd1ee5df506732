"""`tempnet recover`."""

from typing import Literal, get_args

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.option_spec import FILE
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.recovery.registry import RECOVERY_METHODS, Observation
from tempnet_cli.reporting.recovery import format_recovery_lines


def _parse_penalty(context: click.Context, parameter: click.Parameter, value: str) -> float | Literal["bic"]:
    return "bic" if value.lower() == "bic" else float(click.FloatRange(0)(value, parameter, context) or 0)


@click.command()
@click.argument("node_activity", type=FILE)
@click.option("--network", required=True, type=FILE, metavar="EDGES", help="The static network's links.")
@click.option(
    "--method", type=click.Choice(list(RECOVERY_METHODS)), default="learned", show_default=True, help="How to solve."
)
@click.option(
    "--penalty",
    default="bic",
    show_default=True,
    metavar="bic|NUMBER",
    callback=_parse_penalty,
    help="For sparse and lasso.",
)
@click.option("--totals", is_flag=True, help="The network's weights are the links' true totals.")
@click.option(
    "--observation",
    type=click.Choice(get_args(Observation)),
    default="auto",
    show_default=True,
    help="For learned: whether the activity is exact, noisy or on/off.",
)
@options.add_file_option("--diagnostics", "Write a row per step: how active, how well fitted, whether unique.")
@options.add_file_option("--tie-strengths", "Write each link's estimated total, beside the linear-kernel baseline.")
@options.describe_flag
@options.add_option_group(
    "reading",
    Reading,
    only=["source", "target", "weight", "time_format", "time_unit", "directed", *options.FORMAT_OPTIONS],
)
@options.common_options
def recover(
    node_activity: str,
    network: str,
    method: str,
    penalty: float | Literal["bic"],
    totals: bool,
    observation: Observation,
    diagnostics: str | None,
    tie_strengths: str | None,
    describe: bool,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Estimate edge activity from node activity and the network.

    NODE_ACTIVITY has the columns node, time and activity, or a column of times and one for each node. With
    --directed it has out_activity and in_activity. The column options are for the network.

    The columns written are source, target, time and weight, for non-zero cells. learned adds exact, which is
    true where the data leave no other value; the probability that the cell is non-zero; and lower and upper,
    a 90% interval for its weight.

    \b
    Example:
      tempnet recover hourly/node_activity.csv --network hourly/network.csv -o edges.csv
    """
    from tempnet_cli.api.recover import recover_edges

    run_job(
        common,
        [node_activity, network],
        lambda workspace: recover_edges(
            node_activity,
            network,
            method,
            penalty=penalty,
            totals=totals,
            observation=observation,
            reading=reading,
            workspace=workspace,
        ),
        format_recovery_lines,
        extras={"diagnostics": diagnostics, "tie_strengths": tie_strengths},
        describe=describe,
    )
