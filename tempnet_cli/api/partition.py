"""`tempnet partition`."""

from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.core.option_values import pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.network.builder import build_network
from tempnet_cli.partition.interval_table import build_partition_table
from tempnet_cli.partition.registry import DEFAULT_P0, PARTITION_METHODS, build_parameters, find_starts
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def find_partition(
    events: Sources,
    method: str = "bb",
    *,
    intervals: int | None = None,
    p0: float = DEFAULT_P0,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Partition the time steps of a temporal network into consecutive intervals.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    method : str, default "bb"
        Name of a method of ``tempnet partition``.
    intervals : int, optional
        Number of intervals. Required by "v-optimal", "equal", "equal-events" and "random".
    p0 : float, default 0.01
        False-positive probability of a change point, in (0, 1). Used by "bb", "bb-astropy" and "nodes".
    seed : int, default 0
        Random seed, of "random".
    reading : Reading, optional
        Input options: columns, resolution, count, gap, direction and time window.
    workspace : Workspace, optional
        Thread count, memory limit, temporary directory and cluster.
    **options
        Fields of `Reading`.

    Returns
    -------
    Result
        Table ``partition``, with one row per half-open interval [``start_step``, ``end_step``).

    Raises
    ------
    InputError
        If `events` cannot be parsed, or an option is out of range or of no use to `method`.

    Examples
    --------
    >>> from tempnet_cli import find_partition
    >>> find_partition("sample_data/contacts.csv", "equal", intervals=3).to_pandas().start_step.tolist()
    [0, 500, 1000]
    """
    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    reject_unknown_keywords(options)
    parameters = build_parameters(method, intervals, p0, seed)
    given = {"intervals": intervals, "p0": None if p0 == DEFAULT_P0 else p0, "node_attributes": reading.node_attributes}
    reject_unused_options(method, given, PARTITION_METHODS[method].parameters)
    network = build_network(
        read_events(events, reading, "events", workspace, default_count="steps"),
        reading,
        reading.count or "steps",
        workspace,
    )
    network.require_integer_weights("a partition")
    starts = find_starts(network, method, parameters)
    table = build_partition_table(network.timeline, starts, network.grid.compute_start_times)
    summary: Summary = network.describe() | {"method": method, "intervals": len(starts), "unused_options": []}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.timeline import plot_timeline

        return plot_timeline(network.timeline, starts, summary["resolution"], summary["origin"], network.grid)

    return Result({"partition": lambda: [table]}, lambda: summary, draw_figure)
