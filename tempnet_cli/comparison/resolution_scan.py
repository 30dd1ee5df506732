"""Backbones over a range of resolutions, or of gaps."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tempnet_cli.backbone.control import run_control
from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.comparison.link_sets import compute_agreement
from tempnet_cli.core import progress
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Reading
from tempnet_cli.events.presence import compute_typical_presence
from tempnet_cli.events.resolution import find_sampling_period, propose_resolutions

# A resolution is close to the best if it reaches this share of the best Jaccard index.
_CLOSE_SHARE = 0.95
# Gaps are scanned up to this share of a typical node's presence, and at most this many.
_MAX_GAP_SHARE, _MAX_GAP_COUNT = Fraction(1, 10), 8


class ResolutionScan:
    def __init__(
        self, pipeline: BackbonePipeline, events: EventSet, resolutions: Sequence[object], control: int
    ) -> None:
        self._pipeline, self._events, self._control = pipeline, events, control
        self._proposed = propose_resolutions(events, find_sampling_period(events, pipeline.workspace))
        given = {events.axis.parse_duration(value, "resolution"): str(value) for value in resolutions}
        self._given = [given[length] for length in sorted(given)]
        self._finest = events.axis.format_duration(self._proposed[0])
        # Episodes at the finest resolution neither repeat a contact nor merge two. The default gap is then one step.
        reading = pipeline.reading
        gap = reading.gap if reading.count == "episodes" and reading.gap not in (None, "auto") else self._finest
        reading = replace(reading, resolution=self._finest, count="episodes", gap=gap)
        by_episode = BackbonePipeline(pipeline.name, pipeline.significance, pipeline.seed, reading, pipeline.workspace)
        self._reference = self._find_links(by_episode, reading)[0]

    def scan_resolutions(self) -> list[Summary]:
        """Recommend the finest resolution whose Jaccard index with the episodes' backbone is close to the best."""
        resolutions = self._given or map(self._events.axis.format_duration, self._proposed)
        rows = self._compare([replace(self._pipeline.reading, resolution=each) for each in resolutions])
        # With an empty reference, the closest backbone is the smallest.
        scores = [row["episodes_jaccard"] if len(self._reference) else 1 / (1 + row["significant"]) for row in rows]
        best = next(index for index, score in enumerate(scores) if score >= _CLOSE_SHARE * max(scores))
        return [row | {"recommended": index == best} for index, row in enumerate(rows)]

    def scan_gaps(self) -> list[Summary]:
        """Scan the gaps at each given resolution, or at the finest. Recommend the gap of `backbone` at the first."""
        rows: list[Summary] = []
        max_gap = _MAX_GAP_SHARE * compute_typical_presence(self._events, self._pipeline.workspace)
        for resolution in self._given or [self._finest]:
            reading = replace(self._pipeline.reading, resolution=resolution)
            network = self._pipeline.build_network(self._events, reading, reuse=True)
            network.discard_shards()
            gaps = sorted({length // network.grid.resolution for length in self._proposed if length <= max_gap} - {0})
            gaps = sorted({0, network.gap or 0, *gaps[:: -math.ceil(len(gaps) / _MAX_GAP_COUNT) or 1]})
            found = self._compare([replace(reading, gap=network.grid.format_steps(gap)) for gap in gaps])
            rows += [
                row | {"recommended": not rows and gap == network.gap} for gap, row in zip(gaps, found, strict=True)
            ]
        return rows

    def _compare(self, readings: list[Reading]) -> list[Summary]:
        rows, previous = [], None
        for reading in progress.track_progress(readings, "backbones"):
            links, row = self._find_links(self._pipeline, reading)
            row |= run_control(self._pipeline, self._events, self._control, reading) if self._control else {}
            row["jaccard"] = None if previous is None else compute_agreement(previous, links)["jaccard"]
            row["episodes_jaccard"] = compute_agreement(self._reference, links)["jaccard"]
            rows.append(row | {"finest": self._finest, "episodes_significant": len(self._reference)})
            previous = links
        return rows

    def _find_links(self, pipeline: BackbonePipeline, reading: Reading) -> tuple[Ints, Summary]:
        network = pipeline.build_network(self._events, reading, reuse=True)
        backbone = pipeline.run(network)
        network.discard_shards()
        sizes = {"intervals": len(backbone.starts), "significant": len(backbone.links)}
        return backbone.encode_links(), network.describe() | sizes
