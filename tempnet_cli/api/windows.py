"""`tempnet backbone --window`."""

from typing import TYPE_CHECKING

import numpy as np

from tempnet_cli.api.result import Parts, Result
from tempnet_cli.arrays.pairs import decode_pairs
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.backbone.coverage import describe_nodes
from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.backbone.windows import compute_window_bounds, run_windows
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.reporting.windows import summarize_windows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def find_window_backbones(
    pipeline: BackbonePipeline,
    events: EventSet,
    window: object,
    stride: object,
    *,
    control: int,
    all_links: bool,
    isolated_nodes: bool,
) -> Result:
    bounds = compute_window_bounds(events, pipeline.reading, window, stride)
    backbone = run_windows(pipeline, events, bounds, control, all_links)
    tables: dict[str, Parts] = {
        "backbone": backbone.iterate_link_tables,
        "persistence": lambda: [backbone.build_persistence_table(all_links)],
        "windows": lambda: [backbone.times],
    }
    if isolated_nodes or events.attributes:
        linked_nodes = sort_unique(np.concatenate(decode_pairs(backbone.collect_pairs("listed"))))
        tables["nodes"] = lambda: [
            describe_nodes(events, np.arange(len(events.ids)) if isolated_nodes else linked_nodes)
        ]

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.persistence import plot_persistence

        return plot_persistence(backbone)

    return Result(tables, lambda: summarize_windows(backbone, window, stride), draw_figure)
