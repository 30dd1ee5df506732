"""The parameters and the result of a method's `score_links`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tempnet_cli.core.array_types import Bools, Codes, Floats, Ints
from tempnet_cli.network.node_blocks import NodeBlock

# Parts of a table with a node's row, an interval and an activity. Incoming rows follow all outgoing ones.
Activities = Iterable[tuple[Ints, Ints, Floats]]


@dataclass(frozen=True)
class ScoreParameters:
    # The first step of each interval.
    starts: Ints
    polya_a: float = 1.0
    alpha: float = 0.01
    correction: str = "bonferroni"
    # Each node's group, if the null model is to keep the events between each pair of groups.
    groups: Codes | None = None
    # Whether `Scores.pair_means` is required.
    signed: bool = False


@dataclass(frozen=True)
class PairMeans:
    """The mean count of any pair of nodes, with an upper bound in product form by which to find the large ones.

    A cell is an interval, or a group in an interval. The bound is the sum, over a cell of the source and a cell of
    the target, of the source's outgoing factor × the affinity of the two cells × the target's incoming factor.
    """

    # From sorted sources and their targets to the means.
    compute: Callable[[Codes, Codes], Floats]
    # Parts of a table with a node, a cell, and the outgoing and the incoming factor.
    factors: Iterable[tuple[Ints, Ints, Floats, Floats]]
    # The matrix of affinities, in CSR form.
    offsets: Ints
    target_cell: Ints
    affinity: Floats
    # The table that `compute` and `factors` read, for the caller to discard.
    blocks: list[NodeBlock]

    @staticmethod
    def from_intervals(
        compute: Callable[[Codes, Codes], Floats],
        factors: Iterable[tuple[Ints, Ints, Floats, Floats]],
        affinity: Floats,
        blocks: list[NodeBlock],
    ) -> "PairMeans":
        return PairMeans(compute, factors, np.arange(len(affinity) + 1), np.arange(len(affinity)), affinity, blocks)


@dataclass(frozen=True)
class Scores:
    """For each link, its expected weight and the natural logarithm of its p-value."""

    expected: Floats
    log_p: Floats
    # The events that the model expects over all pairs of nodes.
    expected_total: float | None = None
    activities: Callable[[], Activities] | None = None
    # The number of hypotheses that the correction counts. None means one per link.
    test_count: int | None = None
    # The backbone, for a method that selects links without a significance level.
    selected: Bools | None = None
    pair_means: PairMeans | None = None
    # In a signed test, -1 where the mean and the p-value are those of the lower tail, and otherwise 1.
    sign: Ints | None = None


def make_constant_activities(activity: Floats) -> Callable[[], Activities]:
    """Return each node's activity in one interval that spans the window."""
    return lambda: [(np.arange(len(activity)), np.zeros(len(activity), np.int64), activity)]
