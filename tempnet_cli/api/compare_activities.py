"""`tempnet compare activities`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.backbone.options import check_alpha
from tempnet_cli.comparison.activities import score_cells
from tempnet_cli.comparison.alignment import SIDES, align_cells
from tempnet_cli.comparison.by_step import build_step_table
from tempnet_cli.comparison.options import UNUSED_BY_ACTIVITIES
from tempnet_cli.comparison.pairs import require_same_node_sets
from tempnet_cli.comparison.step_alignment import align_steps
from tempnet_cli.core.option_values import get_given_fields, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.network.builder import build_network
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare_activities(
    truth: Sources,
    estimate: Sources,
    *,
    alpha: float = 0.05,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Score estimated edge activity against the truth, over the links of both and every step of the truth.

    Parameters
    ----------
    truth : path, DataFrame, Arrow table, or a list of these
        True edge activity, or raw events if `resolution` is given.
    estimate : path, DataFrame, Arrow table, Result, or a list of these
        Estimated edge activity, with source, target, time and weight columns. Weights may be negative.
    alpha : float, default 0.05
        Significance level of the truth's disparity backbone, for ``backbone_auc``.
    reading : Reading, optional
        Input options for both tables. `resolution` and `origin` define the steps.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`.

    Returns
    -------
    Result
        Table ``comparison``, with one row of scores, and table ``steps``, with each non-empty step's error.

    Raises
    ------
    InputError
        If a table cannot be parsed, the two share no link or no time, or the steps of `estimate` are longer than
        those of `truth`.

    Examples
    --------
    >>> import pandas as pd
    >>> truth = pd.DataFrame({"source": ["a", "a"], "target": ["b", "c"], "time": [0, 1], "weight": [2, 1]})
    >>> scores = compare_activities(truth, truth.assign(weight=[4, 2])).to_pandas()
    >>> scores.pearson.item(), scores.relative_error.item()
    (1.0, 1.0)
    """
    reading = pop_fields(options, reading or Reading())
    reject_unknown_keywords(options)
    given = get_given_fields(reading)
    reject_unused_options("compare activities", given, given.keys() - UNUSED_BY_ACTIVITIES)
    check_alpha(alpha)
    workspace = workspace or Workspace()
    true_events = read_events(truth, reading, "events", workspace, keep_self_loops=reading.directed)
    truth_only: dict[str, Any] = dict.fromkeys(("resolution", "origin", "end", "duration", "list_separator"))
    truth_only["filter"] = ()
    estimate_reading = replace(reading, bipartite=true_events.bipartite, **truth_only)
    estimate_events = read_events(
        estimate, estimate_reading, "signed events", workspace, keep_self_loops=reading.directed
    )
    require_same_node_sets([true_events, estimate_events])
    estimate_network = build_network(estimate_events, estimate_reading, "events", workspace)
    true_network = build_network(true_events, align_steps(true_events, estimate_network, reading), "events", workspace)
    cells = align_cells(true_network, estimate_network)
    row = score_cells(cells, alpha)
    summary = true_network.describe() | {
        "cells": cells.matrix_size,
        "estimate_cells_outside": cells.outside_count,
        "estimate_only_links": len(cells.link_keys) - len(true_network.weight),
        "alpha": alpha,
        "estimate": estimate_events.description,
    }

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.downsampling import DownsampledMatrix
        from tempnet_cli.plots.heat_maps import plot_heat_maps

        shape = cells.strengths[0], true_network.grid.step_count
        matrices = (DownsampledMatrix.from_entries("Links", *shape, cells.iterate_entries(side)) for side in SIDES)
        return plot_heat_maps(dict(zip(("True edge activity", "Recovered edge activity"), matrices, strict=True)), True)

    tables = {
        "comparison": lambda: [build_table_from_rows([row], list(row))],
        "steps": lambda: [build_step_table(cells)],
    }
    return Result(tables, lambda: summary, draw_figure)
