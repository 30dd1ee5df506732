"""`tempnet triads`."""

from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import create_pipelines
from tempnet_cli.backbone.registry import NON_TRIAD_OPTIONS
from tempnet_cli.core.option_values import get_given_fields, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.reporting.triads import describe_triads
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def find_triads(
    events: Sources,
    *,
    significance: Significance | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Find the trios whose three links are active in the same step more often than node activity explains.

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns. Links are undirected.
    significance : Significance, optional
        Significance level, correction, partition and groups.
    seed : int, default 0
        Random seed of the partition "random".
    reading : Reading, optional
        Input options, except ``count``, ``directed`` and ``bipartite``. The resolution defines "the same step".
    workspace : Workspace, optional
        Thread count, memory limit, temporary directory and cluster.
    **options
        Fields of `Reading` and `Significance`.

    Returns
    -------
    Result
        Table ``triads``, most significant trio first: ``node_a``, ``node_b``, ``node_c``, ``weight``, ``expected``,
        ``p_value``, ``log10_p`` and ``p_adjusted``.

    Raises
    ------
    InputError
        If `events` cannot be parsed or is bipartite, an option is out of range or unused, or the events exceed the
        memory limit.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempnet_cli import find_triads
    >>> pairs = [(1, 2), (1, 3), (2, 3)]
    >>> meetings = pd.DataFrame([(*pair, time) for time in range(0, 1000, 50) for pair in pairs])
    >>> contacts = pd.read_csv("sample_data/contacts.csv")
    >>> result = find_triads(pd.concat([contacts, meetings.set_axis(contacts.columns, axis=1)]))
    >>> result.to_pandas().iloc[0, :4].tolist()
    [1, 2, 3, 20]
    """
    from tempnet_cli.backbone.triads.pipeline import build_triad_table, score_triads, summarize_triads

    reading, workspace = pop_fields(options, reading or Reading()), workspace or Workspace()
    significance = pop_fields(options, significance or Significance())
    reject_unknown_keywords(options)
    given = get_given_fields(reading) | get_given_fields(significance)
    reject_unused_options("triads", given, given.keys() - NON_TRIAD_OPTIONS)
    (pipeline,) = create_pipelines(["calibrated"], significance, seed, reading, workspace)
    triads = score_triads(pipeline, read_events(events, reading, "events", workspace, default_count="encounters"))

    def build_summary() -> Summary:
        summary = summarize_triads(pipeline, triads)
        return summary | {"description": describe_triads(summary)}

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.triads import plot_triads

        return plot_triads(triads)

    return Result({"triads": lambda: [build_triad_table(triads)]}, build_summary, draw_figure)
