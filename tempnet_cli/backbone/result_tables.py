"""A backbone as the tables and the summary that the user gets."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table, make_dictionary_array, to_arrow, to_string_array
from tempnet_cli.backbone.coverage import summarize_coverage
from tempnet_cli.backbone.pipeline import Backbone, BackbonePipeline
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.summary import Summary
from tempnet_cli.jit.elementary import exp
from tempnet_cli.network.network import Network
from tempnet_cli.partition.interval_table import build_partition_table
from tempnet_cli.stats.corrections import Ranking, compute_first_threshold

_ROWS_PER_PART = 1 << 18


def iterate_link_tables(backbone: Backbone, all_links: bool, has_events_column: bool) -> Iterator[pa.Table]:
    network, ranking, scores = backbone.network, backbone.ranking, backbone.scores
    row_count = len(ranking.links) if all_links else ranking.significant_count

    def build_part(start: int) -> pa.Table:
        rows = slice(start, min(start + _ROWS_PER_PART, row_count))
        links = ranking.links[rows]
        columns = network.get_endpoint_ids(links) | {"weight": network.cast_weights(network.weight[links])}
        columns |= build_test_columns(scores.expected[links], scores.log_p[links], ranking.log_adjusted[rows])
        if all_links:
            columns["significant"] = np.arange(rows.start, rows.stop) < ranking.significant_count
        if has_events_column or network.unmerged_weight is not None:
            columns["events"] = network.cast_weights(network.event_weight[links])
        if scores.sign is not None:
            columns["sign"] = scores.sign[links]
        return build_table(columns)

    return network.workspace.map_local(build_part, range(0, row_count or 1, _ROWS_PER_PART))


def build_test_columns(expected: Floats, log_p: Floats, log_adjusted: Floats) -> dict[str, Floats]:
    log10_p = log_p / math.log(10) + 0.0  # The sum turns -0 into 0.
    return {"expected": expected, "p_value": exp(log_p), "log10_p": log10_p, "p_adjusted": exp(log_adjusted)}


def iterate_activity_tables(backbone: Backbone) -> Iterator[pa.Table]:
    network = backbone.network
    intervals = build_partition_table(network.timeline, backbone.starts, network.grid.compute_start_times)
    intervals = intervals.drop_columns(["events", "rate"])
    assert backbone.scores.activities is not None
    for row, interval, activity in backbone.scores.activities():
        side, node = np.divmod(row, network.node_count)
        columns = {"node": network.get_ids(node)}
        if network.directed:
            columns["direction"] = make_dictionary_array(to_string_array(["out", "in"]), side)
        spans = intervals.take(to_arrow(interval))
        yield build_table(columns | {name: spans[name] for name in spans.column_names} | {"activity": activity})


def summarize_backbone(pipeline: BackbonePipeline, backbone: Backbone) -> Summary:
    scores = backbone.scores
    test_count = scores.test_count or len(scores.log_p)
    summary = summarize_test(pipeline, backbone.network, backbone.starts, scores.log_p, test_count, backbone.ranking)
    if scores.expected_total is not None:
        summary |= {"expected_events": scores.expected_total, "relative_error": backbone.compute_relative_error()}
    summary |= summarize_coverage(backbone.network, backbone.ties)
    if scores.sign is not None:
        summary["significant_negative"] = int(np.count_nonzero(scores.sign[backbone.links] < 0))
    return summary


def summarize_test(
    pipeline: BackbonePipeline, network: Network, starts: Ints, log_p: Floats, test_count: int, ranking: Ranking
) -> Summary:
    significance, min_log_p = pipeline.significance, float(log_p.min(initial=0))
    summary: Summary = network.describe() | {
        "method": pipeline.name,
        "alpha": significance.alpha,
        "correction": pipeline.correction,
        "tests": test_count,
        "significant": ranking.significant_count,
        "smallest_p": math.exp(min_log_p),
        "smallest_log10_p": min_log_p / math.log(10) if math.isfinite(min_log_p) else None,
        "p_threshold": compute_first_threshold(pipeline.correction, significance.alpha, test_count),
        "unused_options": [],
    }
    if pipeline.interval_table:
        summary["outside_intervals"] = pipeline.interval_table.count_outside_starts(network)
    if pipeline.method.partition:
        summary |= {"partition": pipeline.partition, "intervals": len(starts), "p0": significance.p0}
    if (groups := pipeline.encode_groups(network.events)) is not None:
        summary["groups"] = int(groups.max()) + 1
    parameters = {name: getattr(significance, name) for name in pipeline.method.parameters if name not in summary}
    return summary | {name: value for name, value in parameters.items() if value is not None and value is not False}
