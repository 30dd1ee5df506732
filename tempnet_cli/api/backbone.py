"""`tempnet backbone`."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Parts, Result
from tempnet_cli.backbone.coverage import build_node_table
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import create_pipelines
from tempnet_cli.backbone.registry import DEFAULT_METHOD
from tempnet_cli.backbone.result_tables import iterate_activity_tables, iterate_link_tables, summarize_backbone
from tempnet_cli.backbone.run import run_backbone
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.input_rows import iterate_input_rows
from tempnet_cli.events.loader import Purpose, read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.reporting.backbone import describe_backbone
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.units import is_calendar_length

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def find_backbone(
    events: Sources,
    method: str = DEFAULT_METHOD,
    *,
    all_links: bool = False,
    control: int = 0,
    events_output: bool = False,
    isolated_nodes: bool = False,
    color: str | int | None = None,
    window: str | float | timedelta | None = None,
    stride: str | float | timedelta | None = None,
    significance: Significance | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Find the links that node activity alone cannot explain.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns. A static filter also takes a weighted edge list.
    method : str, default "calibrated"
        Name of a method of ``tempnet backbone``.
    all_links : bool, default False
        Return every observed link, with a column ``significant``.
    control : int, default 0
        Number of "relabel" surrogates to run the method on too. The summary has their mean backbone size as
        ``control_significant``, which should be near 0.
    events_output : bool, default False
        Add the table ``events``: the input rows that lie on backbone links, with all their columns.
    isolated_nodes : bool, default False
        List every node in the table ``nodes``, and so in `Result.to_networkx`, even if it has no backbone link.
    color : str or int, optional
        Column of `node_attributes` by which the figure colors the nodes.
    window : str, float or timedelta, optional
        Find a backbone in each window of this length, such as "1d" or "1month". The tables are then ``backbone``,
        with the further columns ``window_start`` and ``window_end``; ``persistence``; and ``windows``.
    stride : str, float or timedelta, optional
        Distance between the starts of consecutive windows. The default is `window`.
    significance : Significance, optional
        Significance level, correction, partition and method parameters.
    seed : int, default 0
        Random seed, of the surrogates and of the partition "random".
    reading : Reading, optional
        Input options: columns, resolution, count, gap, direction and time window.
    workspace : Workspace, optional
        Thread count, memory limit, temporary directory and cluster.
    **options
        Fields of `Reading` and `Significance`.

    Returns
    -------
    Result
        Table ``backbone``, most significant link first; and ``activities``, if the method fits them. With
        `node_attributes` or `isolated_nodes`, also ``nodes``.

    Raises
    ------
    InputError
        If `events` cannot be parsed, or an option is out of range or of no use to `method`.
    ConvergenceError
        If a fitness model does not converge.

    Examples
    --------
    >>> from tempnet_cli import find_backbone
    >>> result = find_backbone("sample_data/contacts.csv", control=2)
    >>> result.summary["significant"], result.summary["control_significant"]
    (34, 0.0)
    """
    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    significance = pop_fields(options, significance or Significance())
    reject_unknown_keywords(options)
    if window is None:
        reject_unused_options(f"a run without {format_option('window')}", {"stride": stride}, ())
    else:
        given = {"events_output": events_output, "color": color}
        reject_unused_options(f"a run with {format_option('window')}", given, ())
    if is_calendar_length(window) or is_calendar_length(stride):
        reading = replace(reading, timezone=reading.timezone or "UTC")
    (pipeline,) = create_pipelines([method], significance, seed, reading, workspace)
    if color is not None and reading.node_attributes is None:
        raise InputError(
            f"{format_option('color', color)} names a column of {format_option('node_attributes')}, which is missing."
        )
    purpose: Purpose = "weights" if pipeline.method.is_static and not control and window is None else "events"
    event_set = read_events(
        events, reading, purpose, workspace, keep_tables=events_output, default_count=pipeline.default_count
    )
    if window is not None:
        from tempnet_cli.api.windows import find_window_backbones

        return find_window_backbones(
            pipeline, event_set, window, stride, control=control, all_links=all_links, isolated_nodes=isolated_nodes
        )
    colors = event_set.attributes.get_column(color, "color") if event_set.attributes and color is not None else None
    backbone, run_summary = run_backbone(pipeline, event_set, control, all_links)
    network, has_events_column = backbone.network, pipeline.method.count == "encounters"
    tables: dict[str, Parts] = {"backbone": partial(iterate_link_tables, backbone, all_links, has_events_column)}
    if pipeline.method.fits_activities:
        tables["activities"] = partial(iterate_activity_tables, backbone)
    if isolated_nodes or event_set.attributes:
        links = None if isolated_nodes or all_links else backbone.links
        tables["nodes"] = lambda: [build_node_table(network, links)]
    if events_output:
        tables["events"] = lambda: iterate_input_rows(
            event_set, network.source[backbone.ties], network.target[backbone.ties]
        )

    def build_summary() -> Summary:
        summary = summarize_backbone(pipeline, backbone) | run_summary
        return summary | {"description": describe_backbone(summary)}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.backbone import plot_backbone

        return plot_backbone(network, backbone.scores.expected, backbone.links, backbone.ties, colors)

    return Result(tables, build_summary, draw_figure)
