"""The negative control: the same pipeline on surrogates in which no tie outlasts a window."""

from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.core import progress
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Reading
from tempnet_cli.synthetic.surrogates.relabel import compute_default_window, relabel_events


def run_control(pipeline: BackbonePipeline, events: EventSet, control: int, reading: Reading | None = None) -> Summary:
    """Summarize the backbone sizes of `control` surrogates. Surrogate k has the pipeline's seed plus k."""
    if control < 0:
        raise InputError(f"{format_option('control', control)} must be 0 or more.")
    window, sizes = compute_default_window(events, pipeline.workspace), []
    groups = pipeline.encode_groups(events)
    for index in progress.track_progress(range(control), "controls", control):
        surrogate = relabel_events(events, window, pipeline.seed + index, pipeline.workspace, groups)
        network = pipeline.build_network(surrogate, reading)
        sizes.append(pipeline.run(network).ranking.significant_count)
        network.discard_shards()
    return {
        "control": control,
        "control_significant": sum(sizes) / control,
        "control_nonempty": sum(map(bool, sizes)),
        "control_window": events.axis.format_duration(window),
    }
