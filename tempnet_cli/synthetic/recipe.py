"""The parameters of the activity-driven generator."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from tempnet_cli.core.errors import InputError, format_option


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Parameters of a synthetic network. The defaults are those of Table 1 in Nadini et al. (2020).

    Parameters
    ----------
    nodes : int, default 100
        Number of nodes.
    steps : int, default 5000
        Number of time steps.
    intervals : int, default 10
        Number of intervals of constant activity, at most `steps`.
    autocorrelation : float, default 0.4
        Weight of a node's previous activity in its activity for the next interval, in [0, 1].
    backbone_fraction : float, default 0.01
        Fraction of the observed links that are planted.
    preponderance : float, default 0.025
        Probability of an extra event on a planted link in each step.
    min_activity : float, optional
        Lower bound of the activities, whose upper bound is 1. The default is ``sqrt(intervals / steps)``.
    exponent : float, default 2.1
        Exponent of the power law of activities.
    shuffle_activities : bool, default False
        Permute the activities among the nodes for each interval, so that their total is constant.
    mean_duration : float, default 1.0
        Mean number of steps of a contact. Longer contacts start proportionally less often.

    Raises
    ------
    InputError
        If a value is out of range.

    Examples
    --------
    >>> Recipe(steps=1000).effective_min_activity
    0.1
    """

    nodes: int = 100
    steps: int = 5000
    intervals: int = 10
    autocorrelation: float = 0.4
    backbone_fraction: float = 0.01
    preponderance: float = 0.025
    min_activity: float | None = None
    exponent: float = 2.1
    shuffle_activities: bool = False
    mean_duration: float = 1.0

    def __post_init__(self) -> None:
        bounds: dict[str, tuple[float, float]] = {
            "nodes": (2, 10**9),
            "steps": (1, 10**15),
            "intervals": (1, self.steps),
            "autocorrelation": (0, 1),
            "backbone_fraction": (0, 1),
            "preponderance": (0, 1),
            **({} if self.min_activity is None else {"min_activity": (1e-12, 1)}),
            "exponent": (-20, 20),
            "mean_duration": (1, self.steps),
        }
        for name, (minimum, maximum) in bounds.items():
            value, is_count = getattr(self, name), name in ("nodes", "steps", "intervals")
            if not (isinstance(value, Integral if is_count else Real) and minimum <= float(value) <= maximum):
                kind = "an integer" if is_count else "a number"
                raise InputError(f"{format_option(name, value)} must be {kind} from {minimum:,} to {maximum:,}.")

    @property
    def effective_min_activity(self) -> float:
        return self.min_activity or math.sqrt(self.intervals / self.steps)
