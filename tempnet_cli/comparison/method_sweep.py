"""Several backbone methods at several resolutions, on one event set."""

import time
from collections.abc import Sequence
from dataclasses import replace

from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.comparison.link_sets import compute_agreement
from tempnet_cli.core import progress
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet


def sweep_methods(
    pipelines: Sequence[BackbonePipeline], events: EventSet, resolutions: Sequence[str | float]
) -> list[Summary]:
    """Return a row per resolution and method, with its agreement with the first method."""
    for resolution in resolutions:
        events.axis.parse_duration(resolution, "resolution")
    rows, reading = [], pipelines[0].reading
    for length in progress.track_progress(list(resolutions) or [reading.resolution], "resolutions"):
        by_count = {pipeline.select_count(events): pipeline for pipeline in pipelines}
        networks = {
            count: pipeline.build_network(events, replace(reading, resolution=length), reuse=True)
            for count, pipeline in by_count.items()
        }
        reference = None
        for pipeline in pipelines:
            network, start_time = networks[pipeline.select_count(events)], time.perf_counter()
            backbone = pipeline.run(network)
            row = {"seconds": round(time.perf_counter() - start_time, 4), "resolution": "", **network.describe()}
            reference = backbone.encode_links() if reference is None else reference
            row |= compute_agreement(reference, backbone.encode_links())
            row |= {"significant": len(backbone.links), "relative_error": backbone.compute_relative_error()}
            rows.append(row | {"method": pipeline.name})
    return rows
