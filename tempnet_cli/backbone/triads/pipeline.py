"""From events to significant trios, and their table and summary."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table
from tempnet_cli.backbone.calibrated.null_model import measure_intervals
from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.backbone.result_tables import build_test_columns, summarize_test
from tempnet_cli.backbone.triads.triangles import Trios, count_trios
from tempnet_cli.backbone.triads.trio_means import compute_trio_means
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.network.builder import build_network
from tempnet_cli.network.network import Network
from tempnet_cli.stats.corrections import Ranking, rank_links
from tempnet_cli.stats.tails import compute_poisson_tail


@dataclass(frozen=True)
class Triads:
    # With bursts merged.
    network: Network
    starts: Ints
    trios: Trios
    expected: Floats
    log_p: Floats
    test_count: int
    ranking: Ranking

    @property
    def significant_trios(self) -> Ints:
        return self.ranking.links[: self.ranking.significant_count]


def score_triads(pipeline: BackbonePipeline, events: EventSet) -> Triads:
    """Test each observed trio. `pipeline` is that of the method calibrated, and gives the gap and the intervals."""
    if events.bipartite:
        raise InputError(f"{events.description['input']} is bipartite, and a bipartite network has no triangles.")
    groups, workspace = pipeline.encode_groups(events), pipeline.workspace
    network = steps = pipeline.build_network(events, reuse=True)
    if network.gap:
        steps = build_network(events, replace(pipeline.reading, gap=None), "steps", workspace)
    starts, trios = pipeline.find_starts(network), count_trios(steps, network)
    step_starts = steps.timeline.from_grid(network.timeline.to_grid(starts))
    # A trio's encounter can start later than those of its links, so every step of the interval counts.
    slot_counts = measure_intervals(replace(steps, gap=network.gap), step_starts)[1]
    expected, test_count = compute_trio_means(steps, step_starts, slot_counts, groups, trios.nodes)
    log_p = compute_poisson_tail(trios.encounter_count.astype(np.float64), expected, workspace)
    ranking = rank_links(
        log_p, pipeline.correction, pipeline.significance.alpha, everything=False, test_count=test_count
    )
    return Triads(network, starts, trios, expected, log_p, test_count, ranking)


def build_triad_table(triads: Triads) -> pa.Table:
    rows, trios = triads.significant_trios, triads.trios
    columns = {
        f"node_{name}": triads.network.get_ids(trios.nodes[rows, index].astype(np.int32))
        for index, name in enumerate("abc")
    }
    columns["weight"] = trios.encounter_count[rows]
    columns |= build_test_columns(triads.expected[rows], triads.log_p[rows], triads.ranking.log_adjusted[: len(rows)])
    return build_table(columns)


def summarize_triads(pipeline: BackbonePipeline, triads: Triads) -> Summary:
    summary = summarize_test(pipeline, triads.network, triads.starts, triads.log_p, triads.test_count, triads.ranking)
    return summary | {"trios": len(triads.log_p), "trio_encounters": int(triads.trios.encounter_count.sum())}
