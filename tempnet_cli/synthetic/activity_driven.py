"""The generator of Nadini et al. (2020), section 5.3, in time proportional to the events and in bounded memory.

Random numbers are drawn in one fixed sequence, so the result does not depend on the chunk size.
"""

import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tempnet_cli.arrays.chunking import split_by_size
from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs, split_indices
from tempnet_cli.arrays.sorted_arrays import compute_offsets, concatenate_ranges, find_run_starts
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.jit.elementary import exp, log
from tempnet_cli.network.timeline import Timeline, sum_by_step
from tempnet_cli.partition.baselines import draw_random_starts
from tempnet_cli.runtime.aggregation import SortAggregator
from tempnet_cli.runtime.workspace import TASK_BYTES_PER_ROW, Workspace
from tempnet_cli.synthetic.chunks import Chunk, ChunkStore, iterate_successes
from tempnet_cli.synthetic.recipe import Recipe

_BYTES_PER_NODE = 60
_STORED_BYTES_PER_EVENT = 32
_SIZE_OPTIONS = f"{format_option('nodes')}, {format_option('steps')} or {format_option('min_activity')}"


@dataclass(frozen=True)
class SyntheticNetwork:
    """A pair is `encode_pairs(smaller node, larger node, recipe.nodes)`. Events are sorted by step and pair."""

    recipe: Recipe
    # Chunks of (step, pair). No step spans two chunks.
    events: ChunkStore
    link_count: int
    planted: Ints
    starts: Ints

    @cached_property
    def step(self) -> Ints:
        return np.concatenate([step for step, _ in self.events])

    @cached_property
    def pair(self) -> Ints:
        return np.concatenate([pair for _, pair in self.events])

    def build_timeline(self) -> Timeline:
        parts = (sum_by_step(step, None, self.recipe.steps) for step, _ in self.events)
        steps, counts = map(np.concatenate, zip(*parts, strict=True))
        return Timeline(steps, counts, self.recipe.steps)

    def build_summary(self) -> Summary:
        has_events = np.zeros(self.recipe.nodes, np.bool_)
        for _, pair in self.events:
            has_events[np.concatenate(decode_pairs(pair, self.recipe.nodes))] = True
        return {
            "nodes": int(has_events.sum()),
            "events": self.events.row_count,
            "links": self.link_count,
            "steps": self.recipe.steps,
            "intervals": self.recipe.intervals,
            "planted": len(self.planted),
            "min_activity": self.recipe.effective_min_activity,
        }


def generate_network(recipe: Recipe, seed: int, workspace: Workspace) -> SyntheticNetwork:
    generator = np.random.default_rng(seed)
    starts = draw_random_starts(recipe.steps, recipe.intervals, generator)
    workspace.require_memory(
        _BYTES_PER_NODE * recipe.nodes, "this synthetic network", f"lower {format_option('nodes')}"
    )
    contacts = ChunkStore(workspace).extend(_draw_background(recipe, starts, generator, workspace))
    if not contacts.row_count:
        raise InputError(f"these options gave no events. Raise {_SIZE_OPTIONS}.")
    link_count, planted = _choose_planted_links(recipe, contacts, generator, workspace)
    rate = len(planted) * recipe.preponderance
    _require_capacity(rate, contacts.row_count + rate * recipe.steps, format_option("preponderance"), workspace)
    probability = recipe.preponderance * (1 / recipe.mean_duration)
    successes = iterate_successes(len(planted), recipe.steps, probability, generator, contacts.chunk_size)
    contacts.extend((step, planted[link]) for link, step in successes)
    cells = _expand_contacts(recipe, contacts, generator) if recipe.mean_duration > 1 else contacts
    events = ChunkStore(workspace).extend_sorted(SortAggregator(recipe.steps, recipe.nodes**2, "once"), cells)
    contacts.discard()
    return SyntheticNetwork(recipe, events, link_count, planted, starts)


def iterate_activities(recipe: Recipe, generator: np.random.Generator) -> Iterator[Floats]:
    """Yield each interval's activities: by Eq. 19, or with `shuffle_activities` as a permutation of the first's."""

    def draw_power_law() -> Floats:
        uniform, minimum, power = generator.random(recipe.nodes), recipe.effective_min_activity, 1 - recipe.exponent
        logs = log(minimum**power * (1 - uniform) + uniform) / power if power else math.log(minimum) * uniform
        return np.minimum(exp(logs), 1)

    activity = draw_power_law()
    while True:
        yield activity
        if recipe.shuffle_activities:
            activity = generator.permutation(activity)
        else:
            activity = recipe.autocorrelation * activity + (1 - recipe.autocorrelation) * draw_power_law()


def draw_contacts(
    activity: Floats, step_count: int, generator: np.random.Generator, workspace: Workspace
) -> Iterator[Chunk]:
    """Yield chunks of (step, pair), where each pair occurs in each step with probability a_i a_j.

    This is rejection sampling. Nodes are grouped by activity to within a factor of 2, and two groups propose
    contacts at their largest product, so the acceptance probability is at least a quarter.
    """
    order = np.argsort(-activity, kind="stable")
    groups = np.split(order, find_run_starts(np.frexp(activity[order])[1])[1:])
    proposals = ChunkStore(workspace)
    for index, left in enumerate(groups):
        for right in groups[index:]:
            bound, pair_count = activity[left[0]] * activity[right[0]], len(left) * len(right)
            proposals.extend(iterate_successes(step_count, pair_count, bound, generator, proposals.chunk_size))
            for step, cell in proposals:
                left_index, right_index = split_indices(cell, len(right))
                i, j = left[left_index], right[right_index]
                is_accepted = generator.random(len(i)) * bound < activity[i] * activity[j]
                rows = np.flatnonzero(is_accepted & (i < j) if left is right else is_accepted)
                yield step[rows], encode_pairs(i[rows], j[rows], len(activity), directed=False)
            proposals.discard()


def _draw_background(
    recipe: Recipe, starts: Ints, generator: np.random.Generator, workspace: Workspace
) -> Iterator[Chunk]:
    """Yield the (step, pair) at which contacts start because of node activity alone."""
    lengths, expected_count = np.diff(starts, append=recipe.steps), 0.0
    # Longer contacts start less often, so that they cover about the same number of steps.
    scale = math.sqrt(1 / recipe.mean_duration)
    for start, length, activity in zip(starts, lengths, iterate_activities(recipe, generator), strict=False):
        rate = (activity.sum() ** 2 - (activity**2).sum()) / 2
        expected_count += length * rate
        _require_capacity(rate, expected_count, _SIZE_OPTIONS, workspace)
        for step, pair in draw_contacts(activity * scale, int(length), generator, workspace):
            yield start + step, pair


def _choose_planted_links(
    recipe: Recipe, contacts: ChunkStore, generator: np.random.Generator, workspace: Workspace
) -> tuple[int, Ints]:
    """Return the number of observed links, and a sorted uniform sample of them."""
    pairs = ((pair, np.zeros_like(pair)) for _, pair in contacts)
    links = ChunkStore(workspace).extend_sorted(SortAggregator(recipe.nodes**2, 1, "once"), pairs)
    link_count, planted = links.row_count, []
    indices = np.sort(generator.choice(link_count, round(recipe.backbone_fraction * link_count), replace=False))
    for pair, _ in links:
        chunk_indices, indices = np.split(indices, [np.searchsorted(indices, len(pair))])
        planted.append(pair[chunk_indices])
        indices -= len(pair)
    links.discard()
    return link_count, np.concatenate(planted)


def _expand_contacts(recipe: Recipe, contacts: ChunkStore, generator: np.random.Generator) -> Iterator[Chunk]:
    """Draw a geometric duration for each contact, and yield a (step, pair) for each step that it covers."""
    for step, pair in contacts:
        durations = np.minimum(generator.geometric(1 / recipe.mean_duration, len(step)), recipe.steps - step)
        for start, stop in split_by_size(compute_offsets(durations), contacts.chunk_size):
            rows = slice(start, stop)
            yield concatenate_ranges(step[rows], durations[rows]), np.repeat(pair[rows], durations[rows])


def _require_capacity(events_per_step: float, event_count: float, options: str, workspace: Workspace) -> None:
    """Raise `InputError` if one step would not fit in memory, or all events would not fit on disk."""
    workspace.require_memory(int(events_per_step) * TASK_BYTES_PER_ROW, "one step of this network", f"lower {options}")
    nbytes = event_count * _STORED_BYTES_PER_EVENT
    if nbytes > workspace.memory_limit and nbytes > shutil.disk_usage(workspace.temp_dir).total:
        raise InputError(
            f"this network needs about {nbytes / 1e9:,.0f} GB of temporary files, more than {workspace.temp_dir} "
            f"holds. Set {format_option('temp_dir')}, or lower {options}."
        )
