"""A counted temporal network: its shards, its links and its events per step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.sorted_arrays import compute_offsets, sum_by_index
from tempnet_cli.core.array_types import Array, Codes, Floats
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Count
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.time_grid import TimeGrid
from tempnet_cli.network.timeline import Timeline
from tempnet_cli.runtime.array_store import StoredArrays
from tempnet_cli.runtime.workspace import Workspace


@dataclass(frozen=True)
class Network:
    """Links are sorted by source and target, and the shards hold them in that order."""

    events: EventSet
    grid: TimeGrid
    count: Count
    # In steps: within an episode, or between encounters.
    gap: int | None
    has_integer_weights: bool
    workspace: Workspace
    shards: list[StoredArrays]
    # Distinct (link, step) cells.
    cell_count: int
    source: Codes
    target: Codes
    weight: Floats
    timeline: Timeline
    # The mean number of steps after an event in which the counting rule allows its link no other.
    dead_time: float = 0.0
    # With encounters, each link's weight before its bursts were merged.
    unmerged_weight: Floats | None = None
    # Links of weight 0 that a signed test added for pairs that never met. No shard holds them.
    unobserved_count: int = 0

    @property
    def node_count(self) -> int:
        return len(self.events.ids)

    @property
    def directed(self) -> bool:
        return self.events.directed

    @property
    def target_row_offset(self) -> int:
        """The row of target 0 in a table by node. Directed, each node's incoming side has a row of its own."""
        return self.node_count * self.directed

    @property
    def total_weight(self) -> float:
        return float(self.weight.sum())

    @property
    def event_weight(self) -> Floats:
        """Each link's weight before any bursts were merged."""
        return self.weight if self.unmerged_weight is None else self.unmerged_weight

    def compute_endpoint_strengths(self) -> tuple[Floats, Floats]:
        """Return, for each link, the sum of the weights at its source and at its target.

        Directed, these are the source's outgoing and the target's incoming sums.
        """
        outgoing, incoming = self.compute_node_strengths()
        return outgoing[self.source], incoming[self.target]

    def compute_node_strengths(self) -> tuple[Floats, Floats]:
        outgoing, incoming = (
            sum_by_index(endpoints, self.weight, self.node_count) for endpoints in (self.source, self.target)
        )
        return (outgoing, incoming) if self.directed else (outgoing + incoming,) * 2

    def get_ids(self, nodes: Array) -> pa.Array:
        return self.events.get_ids(nodes)

    def get_endpoint_ids(self, links: Array | slice) -> dict[str, pa.Array]:
        return {
            "source": self.events.get_ids(self.source[links], "source"),
            "target": self.events.get_ids(self.target[links], "target"),
        }

    def cast_weights(self, values: Floats) -> Array:
        """Cast weights to integers if the input's are integers."""
        return values.astype(np.int64) if self.has_integer_weights else values

    def require_integer_weights(self, purpose: str) -> None:
        if not self.has_integer_weights:
            raise InputError(
                f"{purpose} counts events, and these weights are not whole numbers that sum below 2^53. "
                f"Use {format_option('count', 'steps')}, or a static filter such as disparity."
            )

    def load_all_events(self, purpose: str, bytes_per_event: int) -> LinkEvents:
        """Load every shard at once, for methods that need more than the tables."""
        self.workspace.require_memory(
            self.cell_count * bytes_per_event, purpose, f"use a longer {format_option('resolution')}"
        )
        shards = [LinkEvents.load(shard) for shard in self.shards]
        offsets = compute_offsets(np.concatenate([np.diff(shard.offsets) for shard in shards]))
        weights = [shard.weight for shard in shards if shard.weight is not None]
        step = np.concatenate([shard.step for shard in shards])
        return LinkEvents(self.source, self.target, offsets, step, np.concatenate(weights) if weights else None)

    def discard_shards(self) -> None:
        """Free the events in memory and on disk. The tables of links and steps stay."""
        for shard in self.shards:
            shard.discard()

    def describe(self) -> dict[str, Any]:
        axis, has_times = self.grid.axis, self.events.has_times
        summary = self.events.description | {
            "nodes": self.node_count,
            "events": int(self.total_weight) if self.has_integer_weights else self.total_weight,
            "links": len(self.weight) - self.unobserved_count,
            "directed": self.directed,
            "bipartite": self.events.bipartite,
            "count": self.count,
        }
        if has_times:
            summary |= {
                "steps": self.timeline.step_count,
                "empty_steps": self.grid.step_count - len(self.timeline.nonempty_steps),
                "drop_empty_steps": self.timeline.drops_empty,
                "resolution": self.grid.label,
                "origin": axis.format_time(self.grid.origin),
                "gap": None if self.gap is None else self.grid.format_steps(self.gap),
            }
        if axis.timezone:
            summary["timezone"] = axis.timezone
        if self.unmerged_weight is not None:
            summary |= {"events": int(self.unmerged_weight.sum()), "encounters": summary["events"]}
        return summary
