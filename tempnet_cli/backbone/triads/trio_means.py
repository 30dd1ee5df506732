"""The expected encounters of a trio if its three links are independent, given the activities in each interval."""

import math

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import compute_offsets, sum_by_index
from tempnet_cli.backbone.calibrated.link_tails import compute_link_tails
from tempnet_cli.backbone.calibrated.null_model import NullModel, compute_mean_range, find_group_pair, fit_null_model
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.search import gallop_to
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock

_TRIOS_PER_TASK = 1 << 14


def compute_trio_means(
    steps: Network, starts: Ints, slot_counts: Floats, groups: Codes | None, nodes: Ints
) -> tuple[Floats, int]:
    """Return the mean of each row of `nodes`, and the number of trios that could have had an encounter.

    The fit is to the links' steps, so a node with long contacts overlaps others more. The mean is then of a trio's
    steps, which bound its encounters. `slot_counts` has the most encounters that fit in each interval.
    """
    model, blocks = fit_null_model(steps, starts, groups)
    tie_factor, coincidence = _compute_tie_factors(steps, model, blocks, nodes), _compute_coincidence(steps, starts)
    rows = [block.load() for block in blocks]
    offsets = compute_offsets(np.concatenate([np.diff(each.offsets) for each in rows]))
    interval, class_index = (np.concatenate([each[column] for each in rows]) for column in (2, 3))
    for block in blocks:
        block.arrays.discard()
    means = np.empty(len(nodes))

    def fill_means(start: int) -> None:
        part = slice(start, start + _TRIOS_PER_TASK)
        _sum_intervals(
            nodes[part], tie_factor[part], offsets, interval, class_index, coincidence, slot_counts,
            model.low_fit, model.high_fit, model.saturations,
            model.cell, model.pair_offsets, model.target_cell, model.pair_values, means[part],
        )  # fmt: skip

    steps.workspace.run_local(fill_means, range(0, len(nodes), _TRIOS_PER_TASK))
    # A triangle needs a step with three events, and two events of each node.
    is_eligible = (model.strengths[class_index, 0] >= 2) & (coincidence[interval] > 0)
    test_count = sum(math.comb(count, 3) for count in np.bincount(interval[is_eligible]).tolist())
    node_count = np.count_nonzero(np.diff(compute_offsets(is_eligible)[offsets]))
    return means, max(min(test_count, math.comb(node_count, 3)), 1)


def _compute_coincidence(steps: Network, starts: Ints) -> Floats:
    """Return, for each interval, the probability that three of its events share a step that has at least three."""
    counts = steps.timeline.counts
    interval = find_interval_indices(steps.timeline.nonempty_steps, starts)
    share = counts / sum_by_index(interval, counts, len(starts))[interval]
    return sum_by_index(interval, share * share * share * (counts >= 3), len(starts))


def _compute_tie_factors(steps: Network, model: NullModel, blocks: list[NodeBlock], nodes: Ints) -> Floats:
    """Return each trio's largest ratio of a link's steps to their mean, and at least 1.

    With this factor, one strong tie or one long contact does not make a trio with every hub that meets its nodes.
    """
    no_counts = np.zeros(len(steps.weight))
    ratio = steps.weight / compute_link_tails(model, blocks, steps.source, steps.target, no_counts, steps.workspace)[0]
    links = np.searchsorted(
        encode_pairs(steps.source, steps.target), encode_pairs(nodes, np.roll(nodes, 1, 1), directed=False)
    )
    factors: Floats = ratio[links].max(axis=1, initial=1)
    return factors


@compile_kernel
def _sum_intervals(
    nodes: Ints, tie_factor: Floats, offsets: Ints, row_interval: Array, row_class: Array,
    coincidence: Floats, slot_counts: Floats, low_fit: Floats, high_fit: Floats, saturations: Floats,
    cell: Ints, pair_offsets: Ints, target_cell: Ints, pair_values: Floats, means: Floats,
) -> None:  # fmt: skip
    """Intersect each trio's three rows, by searching for the intervals of the shortest in the other two."""
    for trio in range(len(nodes)):
        a, b, c = nodes[trio, 0], nodes[trio, 1], nodes[trio, 2]
        for _ in range(2):
            if offsets[a + 1] - offsets[a] > min(offsets[b + 1] - offsets[b], offsets[c + 1] - offsets[c]):
                a, b, c = b, c, a
        b_entry, c_entry, total = offsets[b], offsets[c], 0.0
        for entry in range(offsets[a], offsets[a + 1]):
            interval = row_interval[entry]
            b_entry = gallop_to(row_interval, b_entry, offsets[b + 1] - 1, interval)
            c_entry = gallop_to(row_interval, c_entry, offsets[c + 1] - 1, interval)
            if row_interval[b_entry] != interval or row_interval[c_entry] != interval:
                continue
            i, j, k = row_class[entry], row_class[b_entry], row_class[c_entry]
            term = tie_factor[trio] * coincidence[interval]
            for _ in range(3):
                pair = find_group_pair(i, j, cell, pair_offsets, target_cell)
                if pair < 0:
                    term = 0.0
                    break
                term *= compute_mean_range(i, j, interval, pair, low_fit, high_fit, saturations, pair_values)[1]
                i, j, k = j, k, i
            total += min(term, slot_counts[interval])
        means[trio] = total
