"""The type, default and help of each option that several commands share, in the order of `--help`."""

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.registry import BACKBONE_METHODS, CORRECTIONS
from tempnet_cli.commands.option_spec import (
    FILE,
    OptionSpec,
    make_default_spec,
    make_file_spec,
    make_flag_spec,
    make_value_spec,
)
from tempnet_cli.commands.reading_options import READING_OPTIONS
from tempnet_cli.synthetic.recipe import Recipe

OPTIONS: dict[str, OptionSpec] = {
    "output": make_value_spec(
        "FILE", "Write here, as .csv, .tsv, .csv.gz, .tsv.gz, .parquet or .xlsx.", "standard output", FILE
    )
    | {"default": "-"},
    "summary": make_file_spec("Write the summary, the version and all options as JSON."),
    "plot": make_file_spec("Draw the result, as .png, .svg or .pdf."),
    "quiet": make_flag_spec("Show no progress and no summary."),
    "seed": make_default_spec(0, "The seed of random choices.") | {"type": click.IntRange(0), "metavar": "N"},
    "threads": make_value_spec("N", "Threads to use.", "the CPUs that this job may use", click.IntRange(1, 4096)),
    "memory_limit": make_value_spec("SIZE", "Such as 2GB; past it, events spill to disk.", "what this job may use"),
    "temp_dir": make_value_spec("DIRECTORY", "The directory for temporary files.", "$TMPDIR", click.Path()),
    "scheduler": make_value_spec("ADDRESS", "Run on this Dask cluster: its address or scheduler file."),
    **READING_OPTIONS,
    "alpha": make_default_spec(Significance.alpha, "The significance level."),
    "correction": make_value_spec(
        None,
        "The multiple-testing correction.",
        "bonferroni; for disparity, lans, noise-corrected and threshold, none",
        click.Choice(list(CORRECTIONS)),
    ),
    "partition": make_value_spec(
        "NAME|FILE",
        "For calibrated, eadm, etfm and tdf: a method of `tempnet partition`, or a file with a start_time column.",
        "correlation for calibrated, otherwise bb",
    ),
    "intervals": make_value_spec("N", "The number of intervals, for partitions that need it.", kind=click.IntRange(1)),
    "p0": make_default_spec(Significance.p0, "The probability of a false change point in Bayesian blocks."),
    "control": make_value_spec(
        "N", "Also run on N surrogates with relabelled nodes, where any link found is false.", kind=click.IntRange(0)
    ),
    "polya_a": make_default_spec(Significance.polya_a, "For polya: the reinforcement parameter."),
    "threshold": make_value_spec(
        "WEIGHT", "For threshold: the smallest weight to keep.", "the heaviest share --alpha", float
    ),
    "group": make_value_spec(
        "COLUMN", "A column of --node-attributes: find only what the encounters between its groups cannot explain."
    ),
    "signed": make_flag_spec("For calibrated and eadm: also find pairs with fewer events than expected."),
}
RECIPE_OPTIONS: dict[str, OptionSpec] = {
    "nodes": make_default_spec(Recipe.nodes, "The number of nodes."),
    "steps": make_default_spec(Recipe.steps, "The number of steps."),
    "intervals": make_default_spec(Recipe.intervals, "The number of intervals of constant activity."),
    "autocorrelation": make_default_spec(
        Recipe.autocorrelation, "The share of its activity that a node keeps at a switch."
    ),
    "backbone_fraction": make_default_spec(Recipe.backbone_fraction, "The share of observed links that are planted."),
    "preponderance": make_default_spec(
        Recipe.preponderance, "The probability of an extra event on a planted link in each step."
    ),
    "min_activity": make_value_spec(None, "The lowest activity.", "1 / sqrt(steps / intervals)", float),
    "exponent": make_default_spec(Recipe.exponent, "Of the power law of activities."),
    "shuffle_activities": make_flag_spec(
        "At each switch, permute the activities among the nodes, so that their total is constant."
    ),
    "mean_duration": make_default_spec(
        Recipe.mean_duration, "Contacts last this many steps on average, and begin more rarely."
    ),
}


def make_method_spec(default: str) -> OptionSpec:
    choices = click.Choice(list(BACKBONE_METHODS))
    return make_default_spec(default, f"{', '.join(BACKBONE_METHODS)}.") | {"type": choices, "metavar": "NAME"}
