"""`tempnet compare methods`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import create_pipelines
from tempnet_cli.backbone.registry import PAPER_METHODS
from tempnet_cli.comparison.method_sweep import sweep_methods
from tempnet_cli.core.option_values import parse_list, pop_fields, reject_unknown_keywords
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("method", "resolution", "events", "significant", "jaccard", "overlap", "relative_error", "seconds")


def compare_methods(
    events: Sources,
    methods: Sequence[str] = PAPER_METHODS,
    resolutions: Sequence[str | float] = (),
    *,
    significance: Significance | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Run several backbone methods at several resolutions, and compare each with the first method.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    methods : sequence of str, optional
        Methods of `find_backbone`. The default is those that Nadini et al. (2020) compare.
    resolutions : sequence of str or float, optional
        Step lengths. The default is the resolution of `reading`.
    significance : Significance, optional
        Significance level, correction, partition and method parameters.
    seed : int, default 0
        Random seed, of the partition "random".
    reading : Reading, optional
        Input options: columns, resolution, count, gap, direction and time window.
    workspace : Workspace, optional
        Thread count, memory limit, temporary directory and cluster.
    **options
        Fields of `Reading` and `Significance`.

    Returns
    -------
    Result
        Table ``comparison``, with one row per resolution and method.

    Raises
    ------
    InputError
        If `events` cannot be parsed, or an option is out of range or of no use to any of `methods`.

    Examples
    --------
    >>> from tempnet_cli import compare_methods
    >>> compare_methods("sample_data/contacts.csv", ["calibrated", "eadm-bb"]).to_pandas().significant.tolist()
    [34, 35]
    """
    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    significance = pop_fields(options, significance or Significance())
    reject_unknown_keywords(options)
    methods, resolutions = parse_list(methods), parse_list(resolutions)
    pipelines = create_pipelines(methods, significance, seed, reading, workspace)
    needs_times = resolutions or not all(pipeline.method.is_static for pipeline in pipelines)
    default_count = next((each for each in pipelines if each.method.is_static), pipelines[0]).default_count
    event_set = read_events(
        events, reading, "events" if needs_times else "weights", workspace, default_count=default_count
    )
    rows = sweep_methods(pipelines, event_set, resolutions)
    table = build_table_from_rows(rows, COLUMNS)
    summary = {key: rows[-1][key] for key in (*event_set.description, "nodes", "links", "directed", "bipartite")}
    summary |= {"methods": list(methods), "runs": len(rows)}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.scores import plot_lines

        panels = {
            "significant": "Significant links",
            "jaccard": f"Jaccard index with {methods[0]}",
            "overlap": f"Overlap with {methods[0]}",
            "events": "Events",
            "relative_error": "Relative error of expected events",
        }
        return plot_lines(table, "resolution", panels)

    return Result({"comparison": lambda: [table]}, lambda: summary, draw_figure)
