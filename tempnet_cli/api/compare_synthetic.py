"""`tempnet compare synthetic`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import create_pipelines
from tempnet_cli.backbone.registry import TABLE_1_METHODS
from tempnet_cli.comparison.synthetic_study import run_study
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import get_given_fields, parse_list, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.options import Reading
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.recipe import Recipe

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare_synthetic(
    recipe: Recipe | None = None,
    methods: Sequence[str] = TABLE_1_METHODS,
    *,
    repeats: int = 100,
    vary: tuple[str, Sequence[float]] | None = None,
    significance: Significance | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Measure each method's mean precision and recall over generated networks.

    Unless `significance` says otherwise, "eadm", "etfm" and "tdf" get the true intervals, and "eadm-r" their number.

    Parameters
    ----------
    recipe : Recipe, optional
        Parameters of the generator.
    methods : sequence of str, optional
        Methods of `find_backbone`. The default is those of Table 1 in Nadini et al. (2020).
    repeats : int, default 100
        Number of networks.
    vary : (str, sequence of float), optional
        A field of `Recipe`, or "guessed_intervals" for "eadm-r", and the values to repeat the study with.
    significance : Significance, optional
        Significance level, correction, partition and method parameters.
    seed : int, default 0
        Network k has the seed ``seed + k``.
    reading : Reading, optional
        Only `resolution`, `count`, `gap` and `drop_empty_steps` apply.
    workspace : Workspace, optional
        Thread count, memory limit, temporary directory and cluster.
    **options
        Fields of `Recipe`, `Reading` and `Significance`. `intervals` is that of `Recipe`.

    Returns
    -------
    Result
        Table ``comparison``, with one row per varied value and method.

    Raises
    ------
    InputError
        If an option is out of range, or of no use to any of `methods`.

    Examples
    --------
    >>> from tempnet_cli import compare_synthetic
    >>> compare_synthetic(methods=["calibrated"], repeats=2, nodes=30, steps=2000).to_pandas().precision.tolist()
    [1.0]
    """
    recipe = pop_fields(options, recipe or Recipe())
    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    significance = pop_fields(options, significance or Significance())
    reject_unknown_keywords(options)
    methods = parse_list(methods)
    if repeats < 1:
        raise InputError(f"{format_option('repeats', repeats)} must be at least 1.")
    reject_unused_options(
        "a synthetic study", get_given_fields(reading), ("resolution", "count", "gap", "drop_empty_steps")
    )
    create_pipelines(methods, significance, seed, reading, workspace, default_intervals=recipe.intervals)
    rows = run_study(recipe, methods, range(seed, seed + repeats), vary, significance, reading, workspace)
    table = build_table_from_rows(rows, list(rows[0]))
    summary = {"networks": repeats * len(rows) // len(methods), "methods": list(methods)}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.scores import plot_bars, plot_lines

        panels = {"precision": "Precision", "recall": "Recall"}
        if not vary:
            return plot_bars(methods, table.select(list(panels)))
        errors = {"false_links": "False links", "relative_error": "Relative error of expected events"}
        return plot_lines(table, vary[0], panels if recipe.backbone_fraction else errors)

    return Result({"comparison": lambda: [table]}, lambda: summary, draw_figure)
