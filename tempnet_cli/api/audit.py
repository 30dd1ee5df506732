"""`tempnet audit`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from tempnet_cli.api.result import Result
from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.comparison.audit import audit_network, parse_noise_scales
from tempnet_cli.comparison.options import UNUSED_BY_AUDIT
from tempnet_cli.core.option_values import get_given_fields, parse_list, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.network.builder import build_network
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def audit_release(
    events: Sources,
    resolutions: Sequence[str | float | timedelta] = (),
    noise: float | str | Sequence[float | str] = 0,
    *,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Measure how much edge activity a planned release of node activity discloses (Bagrow & Lehmann 2021).

    For each resolution and noise scale, aggregate `events`, add noise, recover the edge activity as an outsider who
    knows the static network would, and score it against the truth.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    resolutions : sequence of str, number or timedelta, optional
        Step lengths of the planned releases. The default is `reading.resolution`, or else the data's own.
    noise : float or sequence of float, default 0
        Scales of the Laplace noise that is added to each node's activity in each step, in events.
    seed : int, default 0
        Random seed of the noise.
    reading : Reading, optional
        Input options: columns, direction, counting and time window.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`.

    Returns
    -------
    Result
        Table ``audit``, with a row per release: ``resolution``, ``noise``, ``pearson``, ``exact_share``, and the
        ``precision`` and ``recall`` of the cells whose probability is at least 0.9.

    Raises
    ------
    InputError
        If `events` cannot be parsed, a noise scale is negative, or a release would exceed the memory limit.

    Examples
    --------
    >>> import pandas as pd
    >>> events = pd.DataFrame({"source": ["a", "b", "a"], "target": ["b", "c", "b"], "time": [0, 1, 2]})
    >>> audit_release(events, [1]).to_pandas().recall.tolist()
    [1.0]
    """
    reading = pop_fields(options, reading or Reading())
    reject_unknown_keywords(options)
    given, resolutions = get_given_fields(reading), parse_list(resolutions)
    reject_unused_options("audit", given, given.keys() - {*UNUSED_BY_AUDIT, *["resolution"] * bool(len(resolutions))})
    scales = parse_noise_scales(parse_list(noise) if isinstance(noise, str) else np.ravel(noise).tolist())
    workspace = workspace or Workspace()
    event_set = read_events(events, reading, "events", workspace)
    readings = [replace(reading, resolution=resolution) for resolution in resolutions] or [reading]
    networks = [build_network(event_set, each, reading.count or "events", workspace, reuse=True) for each in readings]
    rows = [row for network in networks for row in audit_network(network, scales, seed)]
    table = build_table_from_rows(rows, list(rows[0]))
    summary = event_set.description | {
        "nodes": len(event_set.ids),
        "links": len(networks[0].weight),
        "directed": event_set.directed,
        "bipartite": event_set.bipartite,
        "count": networks[0].count,
        "releases": table.to_pylist(),
    }

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.audit import plot_audit

        return plot_audit(table, len(scales))

    return Result({"audit": lambda: [table]}, lambda: summary, draw_figure)
