"""`tempnet synth`."""

import click

from tempnet_cli.commands import options
from tempnet_cli.commands.runner import run_job
from tempnet_cli.reporting.synthetic import format_synth_lines
from tempnet_cli.synthetic.recipe import Recipe


@click.command()
@options.recipe_options
@options.add_file_option("--truth", "Write the planted links.")
@options.add_file_option("--true-partition", "Write the intervals.")
@options.local_options
def synth(recipe: Recipe, truth: str | None, true_partition: str | None, common: options.CommonOptions) -> None:
    """Generate a temporal network with a planted backbone.

    The generator is that of Nadini et al. (2020), section 5.3, and the defaults are those of their Table 1.
    The columns written are source, target and time.

    \b
    Example:
      tempnet synth --seed 1 -o events.csv --truth planted.csv
    """
    from tempnet_cli.api.synth import synthesize

    run_job(
        common,
        [],
        lambda workspace: synthesize(recipe, seed=common.seed, workspace=workspace),
        format_synth_lines,
        extras={"truth": truth, "true_partition": true_partition},
    )
