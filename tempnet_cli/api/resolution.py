"""`tempnet resolution`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import create_pipelines
from tempnet_cli.comparison.resolution_scan import ResolutionScan
from tempnet_cli.core.option_values import parse_list, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("resolution", "steps", "events", "intervals", "significant", "jaccard", "episodes_jaccard", "recommended")
DEFAULT_GAP_CONTROL = 2


def scan_resolutions(
    events: Sources,
    resolutions: Sequence[str | float] = (),
    method: str = "eadm-bb",
    *,
    control: int | None = None,
    significance: Significance | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Find the backbone at each resolution, or at each gap, and recommend one.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    resolutions : sequence of str or float, optional
        Step lengths. The default is round lengths from the data's sampling period up; for gaps, only the first.
    method : str, default "eadm-bb"
        Name of a method of `find_backbone`. If it counts encounters, as "calibrated" does, the gap is scanned.
    control : int, optional
        Number of "relabel" surrogates per row. The default is 2 for gaps, and otherwise 0.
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
        Table ``resolutions``, with one row per backbone.

    Raises
    ------
    InputError
        If `events` cannot be parsed, or an option is out of range or of no use to `method`.

    Examples
    --------
    >>> from tempnet_cli import scan_resolutions
    >>> scan_resolutions("sample_data/contacts.csv", [1, 10]).summary["recommended"]
    '1'
    """
    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    significance = pop_fields(options, significance or Significance())
    reject_unknown_keywords(options)
    (pipeline,) = create_pipelines([method], significance, seed, reading, workspace)
    reject_unused_options("a scan, which takes `resolutions`,", {"resolution": reading.resolution}, ())
    event_set = read_events(events, reading, "events", workspace, default_count=pipeline.default_count)
    scans_gaps = pipeline.select_count(event_set) == "encounters"
    control = DEFAULT_GAP_CONTROL * scans_gaps if control is None else control
    scan = ResolutionScan(pipeline, event_set, parse_list(resolutions), control)
    rows = scan.scan_gaps() if scans_gaps else scan.scan_resolutions()
    columns = [*COLUMNS, *["gap", "encounters"] * scans_gaps, *["control_significant"] * bool(control)]
    table, best = build_table_from_rows(rows, columns), next(row for row in rows if row["recommended"])
    summary = best | {"method": method, "recommended": best["resolution"]}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.scores import plot_lines

        panels = {"significant": "Significant links", "control_significant": "Links in the control"}
        panels |= {"intervals": "Intervals", "episodes_jaccard": "Jaccard index with episodes"}
        along = "gap" if scans_gaps else "resolution"
        return plot_lines(table, along, dict([item for item in panels.items() if item[0] in columns][:3]), best[along])

    return Result({"resolutions": lambda: [table]}, lambda: summary, draw_figure)
