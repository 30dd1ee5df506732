"""Events per step, in the numbering that the methods see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets, compute_run_lengths, find_run_starts, sum_by_index
from tempnet_cli.core.array_types import Floats, Ints


@dataclass(frozen=True)
class Timeline:
    """Shards number steps on the grid. With `drops_empty`, methods number only the steps that have events."""

    nonempty_grid_steps: Ints
    counts: Floats
    grid_step_count: int
    drops_empty: bool = False

    @property
    def step_count(self) -> int:
        return len(self.counts) if self.drops_empty else self.grid_step_count

    @cached_property
    def nonempty_steps(self) -> Ints:
        """The steps that have events."""
        return np.arange(len(self.counts)) if self.drops_empty else self.nonempty_grid_steps

    def to_grid(self, steps: Ints) -> Ints:
        """Return the grid steps at which these steps start. One past the last step is allowed."""
        return (
            np.append(self.nonempty_grid_steps, self.nonempty_grid_steps[-1] + 1)[steps] if self.drops_empty else steps
        )

    def from_grid(self, steps: Ints) -> Ints:
        return np.searchsorted(self.nonempty_grid_steps, steps) if self.drops_empty else steps

    def get_edges(self, starts: Ints) -> Ints:
        return np.append(starts, self.step_count)

    def compute_lengths(self, starts: Ints) -> Ints:
        return np.diff(self.get_edges(starts))

    def count_events(self, starts: Ints) -> Floats:
        """Count the events in each of the intervals that begin at `starts`."""
        cumulative = compute_offsets(self.counts.astype(np.int64))[
            np.searchsorted(self.nonempty_steps, self.get_edges(starts))
        ]
        return np.diff(cumulative).astype(np.float64)


def sum_by_step(step: Ints, weight: Floats | None, step_count: int) -> tuple[Ints, Floats]:
    """Return the non-empty steps, and the events in each."""
    if step_count <= 2 * len(step):
        totals = sum_by_index(step, weight, step_count)
        return np.flatnonzero(totals), totals[totals != 0]
    if weight is None:
        step = np.sort(step)
        starts = find_run_starts(step)
        return step[starts], compute_run_lengths(starts, len(step), np.float64)
    order = np.argsort(step)
    starts = find_run_starts(step[order])
    return step[order[starts]], np.add.reduceat(weight[order], starts)
