"""Shared by the filters that test a link at each of its endpoints and keep the smaller p-value."""

from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.backbone.base import Scores
from tempnet_cli.core.array_types import Array, Codes, Floats
from tempnet_cli.jit.elementary import log, log1p


@dataclass(frozen=True)
class Endpoints:
    """All links at their sources, then all at their targets. If directed, a node has one index for each role."""

    node: Array
    weight: Floats
    strength: Floats
    degree: Floats

    @staticmethod
    def from_links(source: Codes, target: Codes, weight: Floats, *, directed: bool) -> "Endpoints":
        node = np.concatenate([source, target + (source.max() + 1 if directed else 0)]).astype(np.int64)
        weights = np.tile(weight, 2)
        return Endpoints(node, weights, sum_by_index(node, weights, 0)[node], sum_by_index(node, None, 0)[node])

    def compute_log_other_share(self) -> Floats:
        """Return log(1 − w / s). If w is most of s, the other weights are summed, because s − w would cancel."""
        share = self.weight / self.strength
        is_dominant = share > 0.75
        other_weight = sum_by_index(self.node, np.where(is_dominant, 0, self.weight), 0)[self.node]
        return np.where(is_dominant, log(other_weight / self.strength), log1p(-share))

    def select_scores(self, log_p: Floats) -> Scores:
        """Keep each link's smaller p-value. The expected weight is the mean weight at that endpoint."""
        at_source, at_target = np.split(log_p, 2)
        mean_at_source, mean_at_target = np.split(self.strength / self.degree, 2)
        expected = np.where(at_source < at_target, mean_at_source, mean_at_target)
        expected = np.where(at_source == at_target, np.minimum(mean_at_source, mean_at_target), expected)
        return Scores(expected, np.minimum(at_source, at_target))
