"""`tempnet compare` and its four subcommands."""

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.registry import PAPER_METHODS, TABLE_1_METHODS
from tempnet_cli.commands import options
from tempnet_cli.commands.option_spec import FILE, make_value_spec
from tempnet_cli.commands.runner import run_job
from tempnet_cli.comparison.options import UNUSED_BY_ACTIVITIES, USED_BY_BACKBONES
from tempnet_cli.events.options import Reading
from tempnet_cli.reporting.backbone import format_methods_lines
from tempnet_cli.reporting.comparison import format_activities_lines, format_backbones_lines
from tempnet_cli.reporting.synthetic import format_study_lines
from tempnet_cli.synthetic.recipe import Recipe


@click.group()
def compare() -> None:
    """Compare backbones, methods or activities.

    \b
    Example:
      tempnet compare backbones eadm.csv svn.csv
    """


@compare.command("backbones")
@click.argument("files", nargs=-1, required=True, type=FILE)
@options.add_file_option("--truth", "Score text file against these links.")
@click.option(
    "--truth-nodes",
    **make_value_spec(
        "FILE|truth", "Score only the pairs among these nodes: a file's first column, or the truth's ids.", "all", FILE
    ),
)
@options.add_option_group("reading", Reading, only=USED_BY_BACKBONES)
@options.local_options
def run_backbones(
    files: tuple[str, ...], truth: str | None, truth_nodes: str | None, reading: Reading, common: options.CommonOptions
) -> None:
    """Measure how far backbones agree.

    Writes a row per pair of files: a, b, size_a, size_b, shared, jaccard, overlap. With --truth, a row per
    file: file, precision, recall, f1, size, correct. Rows whose column `significant` is false are excluded, and so
    are rows of the truth that are not positive in its 0/1 or rating column, which --weight can name.

    \b
    Example:
      tempnet compare backbones eadm.csv svn.csv --truth planted.csv
    """
    from tempnet_cli.api.compare_backbones import compare_backbones

    run_job(
        common,
        [*files, truth, None if truth_nodes == "truth" else truth_nodes],
        lambda workspace: compare_backbones(
            files, truth=truth, truth_nodes=truth_nodes, reading=reading, workspace=workspace
        ),
        format_backbones_lines,
    )


@compare.command("methods")
@options.events_argument
@options.add_method_list(PAPER_METHODS)
@options.add_resolution_list("the data's own")
@options.significance_options
@options.sweep_options
@options.common_options
def run_methods(
    events: tuple[str, ...],
    methods: tuple[str, ...],
    resolutions: tuple[str, ...],
    significance: Significance,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Run several methods at several resolutions.

    Reads EVENTS once, and writes a row per method and resolution: method, resolution, events, significant,
    jaccard and overlap (with the first method), relative_error and seconds.

    \b
    Example:
      tempnet compare methods contacts.csv --methods eadm-bb,svn,tfm --resolution 1min,5min
    """
    from tempnet_cli.api.compare_methods import compare_methods

    run_job(
        common,
        [*events, significance.partition_source],
        lambda workspace: compare_methods(
            events,
            methods,
            resolutions,
            significance=significance,
            seed=common.seed,
            reading=reading,
            workspace=workspace,
        ),
        format_methods_lines,
    )


@compare.command("activities")
@click.argument("truth", type=FILE)
@click.argument("estimate", type=FILE)
@click.option("--alpha", default=0.05, show_default=True, help="The level of the truth's disparity backbone.")
@options.add_file_option("--by-step", "Write text step's active fractions and relative error.")
@options.add_option_group("reading", Reading, without=UNUSED_BY_ACTIVITIES)
@options.local_options
def run_activities(
    truth: str, estimate: str, alpha: float, by_step: str | None, reading: Reading, common: options.CommonOptions
) -> None:
    """Score recovered edge activity against the truth.

    Writes one row: pearson, spearman, relative_error, tie_strength_pearson and backbone_auc, over the
    links of both files and all steps of the truth, empty ones included. If TRUTH is raw events, give --resolution.

    \b
    Example:
      tempnet compare activities hourly/edge_activity.csv edges.csv
    """
    from tempnet_cli.api.compare_activities import compare_activities

    run_job(
        common,
        [truth, estimate],
        lambda workspace: compare_activities(truth, estimate, alpha=alpha, reading=reading, workspace=workspace),
        format_activities_lines,
        extras={"steps": by_step},
    )


def _parse_vary(
    context: click.Context, parameter: click.Parameter, value: str | None
) -> tuple[str, list[float]] | None:
    if value is None:
        return None
    name, _, values = value.partition("=")
    parse_number = click.FloatRange(-1e15, 1e15)
    return name.lstrip("-").replace("-", "_"), [parse_number(text, parameter, context) for text in values.split(",")]


@compare.command("synthetic")
@options.add_method_list(TABLE_1_METHODS)
@click.option("--repeats", default=100, show_default=True, help="The number of networks.")
@click.option(
    "--vary",
    metavar="OPTION=A,B,...",
    callback=_parse_vary,
    help="Repeat the study for these values of a network option, or of guessed-intervals (for eadm-r).",
)
@options.recipe_options
@options.add_option_group("significance", Significance, without=["intervals", "partition"])
@options.add_option_group("reading", Reading, only=["resolution", "count", "gap"])
@options.common_options
def run_synthetic(
    methods: tuple[str, ...],
    repeats: int,
    vary: tuple[str, list[float]] | None,
    recipe: Recipe,
    significance: Significance,
    reading: Reading,
    common: options.CommonOptions,
) -> None:
    """Measure precision and recall on synthetic networks.

    Writes a row per method: precision and recall with their 95% margins, false_links,
    networks_with_false_links, mean_intervals and relative_error. The methods eadm, etfm and tdf get the true
    intervals, and eadm-r gets their number.

    \b
    Example:
      tempnet compare synthetic --methods eadm-bb,svn --repeats 20 --vary preponderance=0.01,0.025
    """
    from tempnet_cli.api.compare_synthetic import compare_synthetic

    run_job(
        common,
        [],
        lambda workspace: compare_synthetic(
            recipe,
            methods,
            repeats=repeats,
            vary=vary,
            significance=significance,
            seed=common.seed,
            reading=reading,
            workspace=workspace,
        ),
        format_study_lines,
    )
