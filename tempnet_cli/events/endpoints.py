"""Read the endpoints of stored events as node numbers."""

from collections.abc import Iterator, Sequence

from tempnet_cli.core.array_types import Codes
from tempnet_cli.events.event_set import EventBatch


def iterate_endpoints(batches: Sequence[EventBatch]) -> Iterator[tuple[EventBatch, Codes, Codes]]:
    """Yield each batch with its source and target node numbers. Consecutive batches share one read of a numbering."""
    numbering, numbers = None, {}
    for batch in batches:
        if batch.numbering is not numbering:
            numbering = batch.numbering
            numbers = {side: numbering.read(side) for side in ("source", "target") if side in numbering}
        source = numbers["source"].take(batch.events.read("source"))
        yield batch, source, numbers.get("target", numbers["source"]).take(batch.events.read("target"))


def split_batches(batches: Sequence[EventBatch], task_count: int) -> list[Sequence[EventBatch]]:
    """Split `batches` into at most `task_count` consecutive groups of about equal length."""
    length = -(-len(batches) // task_count)
    return [batches[start : start + length] for start in range(0, len(batches), length)]
