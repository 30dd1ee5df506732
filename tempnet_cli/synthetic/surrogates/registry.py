"""The surrogate methods by name."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from tempnet_cli.core.registry import Method, Registry

if TYPE_CHECKING:
    from tempnet_cli.core.array_types import Array
    from tempnet_cli.events.event_set import EventSet
    from tempnet_cli.runtime.workspace import Workspace

# The arguments are the events, the window (0 for a method that has none), the seed, the workspace and
# each node's group.
SurrogateFunction = Callable[["EventSet", Fraction, int, "Workspace", "Array | None"], "EventSet"]


def _load_relabel() -> SurrogateFunction:
    from tempnet_cli.synthetic.surrogates.relabel import relabel_events

    return relabel_events


def _load_rewire() -> SurrogateFunction:
    from tempnet_cli.synthetic.surrogates.shuffles import rewire_contacts

    return lambda events, window, seed, workspace, _: rewire_contacts(events, window, seed, workspace)


def _load_shuffle_times() -> SurrogateFunction:
    from tempnet_cli.synthetic.surrogates.shuffles import shuffle_times

    return lambda events, _window, seed, workspace, _groups: shuffle_times(events, seed, workspace)


def _load_shuffle_timelines() -> SurrogateFunction:
    from tempnet_cli.synthetic.surrogates.shuffles import shuffle_timelines

    return lambda events, _window, seed, workspace, _groups: shuffle_timelines(events, seed, workspace)


# The fields of `Reading` that do not apply, since a surrogate keeps every row with its exact time.
STEP_OPTIONS = ("resolution", "origin", "drop_empty_steps", "count", "gap")
DEFAULT_SURROGATE_METHOD = "relabel"
SURROGATE_METHODS = Registry[Method[SurrogateFunction]](
    "surrogate",
    {
        "relabel": Method(_load_relabel, "permutes the node ids in each window", ("window", "group")),
        "rewire": Method(_load_rewire, "swaps partners among the contacts that start in each window", ("window",)),
        "shuffle-times": Method(_load_shuffle_times, "permutes the times among the events"),
        "shuffle-timelines": Method(_load_shuffle_timelines, "permutes the timelines among the links"),
    },
)
