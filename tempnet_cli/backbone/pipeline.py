"""From events to their backbone: count, partition, score, correct, select."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.registry import BACKBONE_METHODS
from tempnet_cli.core.array_types import Codes, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import get_given_fields
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.node_attributes import encode_groups
from tempnet_cli.events.options import Count, Reading
from tempnet_cli.network.builder import build_network
from tempnet_cli.network.network import Network
from tempnet_cli.partition.interval_table import IntervalTable
from tempnet_cli.partition.registry import PARTITION_METHODS, build_parameters, find_starts
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.stats.corrections import Ranking, rank_links


@dataclass(frozen=True)
class Backbone:
    network: Network
    starts: Ints
    scores: Scores
    ranking: Ranking

    @property
    def links(self) -> Ints:
        return self.ranking.links[: self.ranking.significant_count]

    @property
    def ties(self) -> Ints:
        """The significant links, without those that are below their expected weight."""
        return self.links if self.scores.sign is None else self.links[self.scores.sign[self.links] > 0]

    def encode_links(self) -> Ints:
        """Return the backbone's links with their signs as integers, comparable between networks of one event set."""
        keys = encode_pairs(self.network.source[self.links], self.network.target[self.links])
        return keys if self.scores.sign is None else keys * self.scores.sign[self.links]

    def compute_relative_error(self) -> float:
        """Compare the expected with the observed number of events (Nadini et al. 2020, Fig. 6). NaN without a model."""
        expected, observed = self.scores.expected_total, self.network.total_weight
        return math.nan if expected is None else abs(expected - observed) / observed


class BackbonePipeline:
    """A method with its options, validated before any event is read."""

    def __init__(
        self, name: str, significance: Significance, seed: int, reading: Reading, workspace: Workspace
    ) -> None:
        self.name, self.method = name, BACKBONE_METHODS[name]
        self.significance, self.seed, self.reading, self.workspace = significance, seed, reading, workspace
        self.correction = significance.correction or self.method.correction
        self._check_network_kind(reading.directed or reading.bipartite, reading.count)
        self.signed = significance.signed and "signed" in self.method.parameters
        if self.signed and reading.count == "episodes":
            raise InputError(
                f"{format_option('signed', True)} cannot be used with {format_option('count', 'episodes')}: a pair "
                f"that is always in contact has one episode. Use {format_option('count', 'encounters')}."
            )
        self.partition, self.interval_table = self.method.partition or "single", None
        if "partition" in self.method.parameters and significance.partition is not None:
            source = significance.partition_source
            if isinstance(source, str) and source != "-" and not os.path.exists(source):
                raise InputError(
                    f"{format_option('partition', source)} is not a file, nor one of {', '.join(PARTITION_METHODS)}."
                )
            self.interval_table = None if source is None else IntervalTable(source, reading, workspace)
            self.partition = self.interval_table.name if self.interval_table else str(significance.partition)
        if not self.interval_table:
            self._partition_parameters = build_parameters(self.partition, significance.intervals, significance.p0, seed)

    @property
    def default_count(self) -> Count:
        """The count that tells the reader whether weights matter."""
        return "events" if self.method.is_static else self.method.count

    def list_used_options(self) -> list[str]:
        options = [
            *self.method.parameters,
            *(() if self.interval_table else PARTITION_METHODS[self.partition].parameters),
        ]
        options += ["partition"] * (str(self.significance.partition) == self.partition)
        return options + ["gap"] * ((self.reading.count or self.method.count) in ("episodes", "encounters"))

    def select_count(self, events: EventSet) -> Count:
        sums_weights = self.method.is_static and ("weight" in events.roles or not events.has_times)
        return self.reading.count or ("events" if sums_weights else self.method.count)

    def build_network(self, events: EventSet, reading: Reading | None = None, *, reuse: bool = False) -> Network:
        """Count the events as this method needs them. `reading` overrides the resolution or the gap."""
        reading = reading or self.reading
        if not events.has_times:
            reject_unused_options(f"{self.name}, which reads no times here,", {"resolution": reading.resolution}, ())
        if "gap" not in self.list_used_options():  # It is for another method of the same run.
            reading = replace(reading, gap=None)
        return build_network(events, reading, self.select_count(events), self.workspace, reuse=reuse)

    def find_starts(self, network: Network) -> Ints:
        if self.interval_table:
            return self.interval_table.compute_starts(network)
        return find_starts(network, self.partition, self._partition_parameters)

    def encode_groups(self, events: EventSet) -> Codes | None:
        """Return each node's group, or None if this method runs without groups."""
        return encode_groups(events, self.significance.group if "group" in self.method.parameters else None)

    def run(self, network: Network, *, all_links: bool = False) -> Backbone:
        self._check_network_kind(network.directed, network.count)
        if not self.method.is_static:
            network.require_integer_weights(self.name)
        groups, starts = self.encode_groups(network.events), self.find_starts(network)
        alpha, threshold = self.significance.alpha, self.significance.threshold
        parameters = ScoreParameters(starts, self.significance.polya_a, alpha, self.correction, groups, self.signed)
        scores = self.method.load()(network, parameters)
        if self.signed:
            from tempnet_cli.backbone.signed import add_lower_tails

            network, scores = add_lower_tails(network, scores, parameters)
        if threshold is not None and "threshold" in self.method.parameters:
            scores = replace(scores, selected=network.weight >= threshold)
        if scores.selected is None:
            ranking = rank_links(
                scores.log_p, self.correction, alpha, everything=all_links, test_count=scores.test_count
            )
        else:
            links = np.lexsort((-network.weight, ~scores.selected))
            ranking = Ranking(links, scores.log_p[links], int(scores.selected.sum()))
        return Backbone(network, starts, scores, ranking)

    def _check_network_kind(self, directed: bool, count: Count | None) -> None:
        if self.method.is_binary and directed:
            raise InputError(f"{self.name} has no directed or bipartite form. Use calibrated, eadm-bb or svn.")
        if self.method.is_binary and count == "events":
            raise InputError(
                f"{self.name} allows a pair one event per step, so not {format_option('count', count)}. "
                "Use calibrated, eadm-bb or svn for that."
            )


def create_pipelines(
    names: Sequence[str],
    significance: Significance,
    seed: int,
    reading: Reading,
    workspace: Workspace,
    default_intervals: int | None = None,
) -> list[BackbonePipeline]:
    """Create a pipeline per method. Raise `InputError` for a given option that none of them uses."""
    if not names:
        raise InputError(f"{format_option('methods')} names no method.")
    completed = replace(significance, intervals=significance.intervals or default_intervals)
    pipelines = [BackbonePipeline(name, completed, seed, reading, workspace) for name in names]
    subject = names[0] if len(names) == 1 else f"the list {', '.join(names)}"
    given = get_given_fields(significance) | {"gap": reading.gap}
    reject_unused_options(subject, given, [name for each in pipelines for name in each.list_used_options()])
    return pipelines
