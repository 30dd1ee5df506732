"""`tempnet surrogate`."""

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.option_spec import make_value_spec
from tempnet_cli.commands.runner import run_job
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.synthetic import format_surrogate_lines
from tempnet_cli.synthetic.surrogates.registry import DEFAULT_SURROGATE_METHOD, STEP_OPTIONS, SURROGATE_METHODS


@click.command()
@options.events_argument
@click.option(
    "--method",
    type=click.Choice(list(SURROGATE_METHODS)),
    default=DEFAULT_SURROGATE_METHOD,
    metavar="NAME",
    show_default=True,
    help="; ".join(f"{name} {method.description}" for name, method in SURROGATE_METHODS.items()) + ".",
)
@click.option(
    "--window",
    **make_value_spec("LENGTH", "For relabel and rewire: the length of a window.", "1% of a typical node's presence"),
)
@click.option("--group", **make_value_spec("COLUMN", "For relabel: permute within the groups in this node attribute."))
@options.add_option_group("reading", Reading, without=STEP_OPTIONS)
@options.common_options
def surrogate(
    events: tuple[str, ...],
    method: str,
    window: str | None,
    group: str | None,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Randomize a temporal network, as a control for any analysis.

    Writes source, target and time, sorted by time, and end and weight if EVENTS has them. With relabel and rewire
    no tie outlasts a window, so a backbone of the output should be empty.

    \b
    Example:
      tempnet surrogate contacts.csv --window 20min --seed 1 -o surrogate.csv
    """
    from tempnet_cli.api.surrogate import make_surrogate

    run_job(
        common,
        events,
        lambda workspace: make_surrogate(
            events, method, window=window, group=group, seed=common.seed, reading=reading, workspace=workspace
        ),
        format_surrogate_lines,
    )
