"""One run of a pipeline on an event set, with the checks that need the events before they are counted."""

from tempnet_cli.backbone.pipeline import Backbone, BackbonePipeline
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.duplicates import count_duplicate_rows
from tempnet_cli.events.event_set import EventSet


def run_backbone(
    pipeline: BackbonePipeline, events: EventSet, control: int, all_links: bool
) -> tuple[Backbone, Summary]:
    """Return the backbone, and the summary of the control and of duplicate rows. This frees the events' batches."""
    summary: Summary = {}
    if control:
        from tempnet_cli.backbone.control import run_control

        summary = run_control(pipeline, events, control)
    # At the default resolution, each distinct link and time is one cell, so no further pass is needed.
    has_cell_per_time = pipeline.reading.resolution is None and "end" not in events.roles
    has_cell_per_time &= pipeline.select_count(events) != "episodes"
    if events.has_times and not has_cell_per_time:
        summary["duplicate_rows"] = count_duplicate_rows(events, pipeline.workspace)
    network = pipeline.build_network(events)
    if events.has_times and has_cell_per_time:
        cell_count = network.cell_count if network.unmerged_weight is None else int(network.unmerged_weight.sum())
        summary["duplicate_rows"] = events.totals.rows["kept"] - cell_count
    return pipeline.run(network, all_links=all_links), summary
