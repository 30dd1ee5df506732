"""`tempnet compare backbones`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.comparison.backbones import BackboneComparison
from tempnet_cli.comparison.options import USED_BY_BACKBONES
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import get_given_fields, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events, read_node_ids
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Source
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare_backbones(
    backbones: Sequence[Source],
    *,
    truth: "Source | None" = None,
    truth_nodes: "Source | None" = None,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Compare each pair of backbones or, with `truth`, score each backbone against it.

    Parameters
    ----------
    backbones : sequence of path, DataFrame, Arrow table or Result
        Link tables. Rows whose column ``significant`` is false are excluded.
    truth : path, DataFrame or Arrow table, optional
        The true links. If it has a 0/1 or rating column, which `weight` can name, only positive rows are links.
    truth_nodes : "truth", path, DataFrame or Arrow table, optional
        Score only the pairs among these nodes: those in any row of `truth`, or those in a table's first column.
    reading : Reading, optional
        Input options: the id columns, `weight`, direction and file format.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`.

    Returns
    -------
    Result
        Table ``comparison``: the Jaccard index and overlap of each pair, or each backbone's precision, recall and
        F1. With `truth`, ``summary["coverage"]`` counts each backbone's nodes and links that the truth covers.

    Raises
    ------
    InputError
        If a table cannot be parsed, there are too few backbones, or a given option does not apply.

    Examples
    --------
    >>> import pandas as pd
    >>> backbone = pd.DataFrame({"source": ["a", "a", "x"], "target": ["b", "c", "y"]})
    >>> survey = pd.DataFrame({"source": ["a", "a"], "target": ["b", "c"], "friends": [1, 0]})
    >>> compare_backbones([backbone], truth=survey, truth_nodes="truth").to_pandas().precision.item()
    0.5
    """
    reading = pop_fields(options, reading or Reading())
    reject_unknown_keywords(options)
    reject_unused_options("compare backbones", get_given_fields(reading), USED_BY_BACKBONES)
    backbones = [backbones] if isinstance(backbones, str) or not isinstance(backbones, Sequence) else backbones
    if len(backbones) < (2 if truth is None else 1):
        raise InputError(f"give two or more backbones, or one or more with {format_option('truth')}.")
    if truth is None and (truth_nodes is not None or reading.weight is not None):
        name = "weight" if truth_nodes is None else "truth_nodes"
        raise InputError(f"{format_option(name)} applies only with {format_option('truth')}.")
    workspace = workspace or Workspace()
    inputs = [read_events(source, replace(reading, weight=None), "marked links", workspace) for source in backbones]
    inputs += [] if truth is None else [read_events(truth, reading, "rated links", workspace)]
    comparison = BackboneComparison(inputs)
    names = [
        os.fspath(source) if isinstance(source, str | os.PathLike) else str(position)
        for position, source in enumerate(backbones, 1)
    ]
    summary = {
        "backbones": len(backbones),
        "sizes": [len(link_set.links) for link_set in comparison.link_sets[: len(backbones)]],
        "inputs": [link_set.description for link_set in comparison.link_sets],
        "directed": comparison.directed,
    }
    if truth is None:
        table, bar_columns = comparison.compare_pairs(names), ["jaccard", "overlap"]
        labels = [f"{row['a']}\n{row['b']}" for row in table.to_pylist()]
    else:
        nodes = None
        if isinstance(truth_nodes, str) and truth_nodes == "truth":
            nodes = comparison.link_sets[-1].nodes
        elif truth_nodes is not None:
            nodes = comparison.encode_nodes(read_node_ids(truth_nodes, reading, workspace))
        table, coverage = comparison.score_against_truth(names, nodes)
        summary, labels, bar_columns = summary | coverage, names, ["precision", "recall", "f1"]

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.scores import plot_bars

        return plot_bars(labels, table.select(bar_columns))

    return Result({"comparison": lambda: [table]}, lambda: summary, draw_figure)
