"""`tempnet surrogate`."""

from datetime import timedelta
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from tempnet_cli.api.result import Result
from tempnet_cli.core.option_values import get_given_fields, pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.node_attributes import encode_groups
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.surrogates.records import sort_events
from tempnet_cli.synthetic.surrogates.registry import DEFAULT_SURROGATE_METHOD, STEP_OPTIONS, SURROGATE_METHODS
from tempnet_cli.synthetic.surrogates.relabel import compute_default_window
from tempnet_cli.synthetic.surrogates.tables import iterate_event_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def make_surrogate(
    events: Sources,
    method: str = DEFAULT_SURROGATE_METHOD,
    *,
    window: str | float | timedelta | None = None,
    group: str | int | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Randomize a temporal network while conserving chosen features (Gauvin et al. 2022).

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    method : {"relabel", "rewire", "shuffle-times", "shuffle-timelines"}, default "relabel"
        Permute the node ids in each window, swap partners among the contacts that start in each window, permute
        the times among the events, or permute the timelines among the links.
    window : str, number or timedelta, optional
        Window length of "relabel" and "rewire". The default is 1% of the time between a typical node's first and
        last event.
    group : str or int, optional
        A column of ``node_attributes``, by name or by position from 1. "relabel" then permutes within its groups.
    seed : int, default 0
        Random seed.
    reading : Reading, optional
        Input options, except those that define time steps or counting.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`.

    Returns
    -------
    Result
        Table ``events``, sorted by time: ``source``, ``target``, ``time``, and ``end`` and ``weight`` if the input
        has them.

    Raises
    ------
    InputError
        If `events` cannot be parsed, `method` does not use a given option, or a method other than "relabel" would
        exceed the memory limit.

    Examples
    --------
    >>> import pandas as pd
    >>> events = pd.DataFrame({"source": ["a", "a", "b"], "target": ["b", "c", "c"], "time": [0, 5, 12]})
    >>> make_surrogate(events, window=10).to_pandas().time.tolist()
    [0, 5, 12]
    """
    reading, entry = pop_fields(options, reading or Reading()), SURROGATE_METHODS[method]
    reject_unknown_keywords(options)
    given = get_given_fields(reading)
    reject_unused_options("surrogate", given, given.keys() - STEP_OPTIONS)
    reject_unused_options(f"the method {method}", {"window": window, "group": group}, entry.parameters)
    workspace = workspace or Workspace()
    original = read_events(events, reading, "events", workspace)
    length = Fraction(0)
    if window is not None:
        length = original.axis.parse_duration(window, "window")
    elif "window" in entry.parameters:
        length = compute_default_window(original, workspace)
    surrogate = entry.load()(original, length, seed, workspace, encode_groups(original, group))
    summary = original.description | {
        "nodes": len(original.ids),
        "events": original.totals.rows["kept"],
        "directed": original.directed,
        "bipartite": original.bipartite,
        "method": method,
        "window": original.axis.format_duration(length) if length else None,
        "group": group,
    }

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.surrogate import plot_surrogate

        return plot_surrogate(original, surrogate)

    tables = {"events": partial(iterate_event_tables, surrogate, sort_events(surrogate, workspace))}
    return Result(tables, lambda: summary, draw_figure)
