"""Temporal networks with a known backbone, generated with NumPy alone and so independently of the package.

A contact starts in a step with probability a_i(t) a_j(t). A planted tie starts further contacts at a fixed rate.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

FAMILIES = (
    "constant", "small", "shuffled", "asynchronous", "visitors", "shifts", "lasting", "heavy-tailed", "sparse",
)  # fmt: skip
TIE_RATE, VISITOR_TIE_RATE = 0.04, 0.35
MIN_ACTIVITY, EXPONENT = 0.02, 2.1


class PlantedNetwork(NamedTuple):
    events: pd.DataFrame
    ties: set[tuple[int, int]]


def generate_family(family, seed, *, has_ties=False, kind="undirected", step_count=4000):
    """Generate one network. `kind` is undirected, directed or bipartite; bipartite ids do not overlap."""
    generator = np.random.default_rng([seed, FAMILIES.index(family)])
    if family == "sparse":
        source, target = generator.integers(20_000, size=(2, 50_000))
        events = np.column_stack([source, target, generator.integers(step_count, size=50_000)])
        return PlantedNetwork(_build_frame(events[source != target]), set())
    outgoing = draw_activities(family, step_count, generator)
    incoming = outgoing if kind == "undirected" else draw_activities(family, step_count, generator)
    node_count = outgoing.shape[1]
    is_pair = {"undirected": np.less, "directed": np.not_equal, "bipartite": lambda i, j: i >= 0}[kind]
    contacts = [_draw_contacts(source, outgoing, incoming, is_pair, generator) for source in range(node_count)]
    ties = []
    if has_ties:
        overlap = (outgoing > 0).T.astype(float) @ (incoming > 0)
        eligible = np.argwhere(is_pair(*np.indices(overlap.shape)) & (overlap >= 40))
        ties = generator.choice(eligible, max(len(eligible) // 100, 20 if family == "visitors" else 3), replace=False)
        for source, target in ties:
            rate = VISITOR_TIE_RATE if family == "visitors" else TIE_RATE
            is_present = (outgoing[:, source] > 0) & (incoming[:, target] > 0)
            steps = np.flatnonzero(is_present & (generator.random(step_count) < rate))
            contacts.append(np.column_stack(np.broadcast_arrays(source, target, steps)))
    events = np.concatenate(contacts)
    if family in ("lasting", "heavy-tailed"):
        count = len(events)
        durations = generator.geometric(1 / 3, count) if family == "lasting" else generator.zipf(2.3, count)
        durations = np.minimum(durations, step_count - events[:, 2])
        events = np.repeat(events, durations, axis=0)
        events[:, 2] += np.arange(len(events)) - np.repeat(np.cumsum(durations) - durations, durations)
    target_offset = node_count * (kind == "bipartite")
    events[:, 1] += target_offset
    return PlantedNetwork(_build_frame(events), {(int(i), int(j) + target_offset) for i, j in ties})


def draw_activities(family, step_count, generator):
    """Return each node's activity in each step, as an array of steps × nodes."""
    node_count = {"small": 15, "visitors": 300}.get(family, 100)
    step = np.arange(step_count)[:, None]

    def draw_power_law(*shape):
        uniform, power = generator.random(shape), 1 - EXPONENT
        return (MIN_ACTIVITY**power * (1 - uniform) + uniform) ** (1 / power)

    if family in ("constant", "small"):
        return np.tile(draw_power_law(node_count), (step_count, 1))
    if family == "asynchronous":
        interval = (step[..., None] >= generator.integers(step_count, size=(node_count, 5))).sum(axis=2)
        return draw_power_law(6, node_count)[interval, np.arange(node_count)]
    if family == "visitors":
        length = generator.integers(40, 161, node_count)
        first = generator.integers(step_count - length)
        return generator.uniform(0.15, 0.35, node_count) * ((step >= first) & (step < first + length))
    if family == "shifts":
        cycle = np.sin(2 * np.pi * (step / 200 + generator.random(node_count)))
        return np.minimum(draw_power_law(node_count) * (1.01 + cycle), 1)
    interval = np.searchsorted(np.sort(generator.choice(step_count, 9, replace=False)), step[:, 0], "right")
    return generator.permuted(np.tile(draw_power_law(node_count), (10, 1)), axis=1)[interval]


def relabel_nodes(events, window, seed, *, fixed_share=0.0):
    """Permute the node ids anew in each window, except for a random share. Return the events and the fixed ids."""
    generator = np.random.default_rng(seed)
    ids, endpoints = np.unique(events[["source", "target"]].to_numpy(), return_inverse=True)
    endpoints = endpoints.reshape(-1, 2)
    fixed, moved = np.split(generator.permutation(len(ids)), [round(fixed_share * len(ids))])
    for rows in events.groupby((events.time - events.time.min()) // window).indices.values():
        permutation = np.arange(len(ids))
        permutation[moved] = generator.permutation(moved)
        endpoints[rows] = permutation[endpoints[rows]]
    return events.assign(source=ids[endpoints[:, 0]], target=ids[endpoints[:, 1]]), set(ids[fixed].tolist())


def _draw_contacts(source, outgoing, incoming, is_pair, generator):
    """Rejection sampling: propose cells at the source's activity, and accept each at the target's."""
    node_count = incoming.shape[1]
    ceiling = outgoing[:, source].max()
    steps = np.flatnonzero(outgoing[:, source])
    cell_count = len(steps) * node_count
    cells = np.cumsum(generator.geometric(ceiling, int(1.1 * cell_count * ceiling) + 1000)) - 1
    cells = cells[: np.searchsorted(cells, cell_count)]
    step, target = steps[cells // node_count], cells % node_count
    is_accepted = generator.random(len(cells)) * ceiling < outgoing[step, source] * incoming[step, target]
    is_accepted &= is_pair(source, target)
    return np.column_stack(np.broadcast_arrays(source, target[is_accepted], step[is_accepted]))


def _build_frame(events):
    """Overlapping contacts of one pair give one row per step."""
    sizes = events.max(axis=0) + 1
    keys = np.sort(np.ravel_multi_index(tuple(events.T), sizes))
    columns = np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], sizes)
    return pd.DataFrame(dict(zip(("source", "target", "time"), columns, strict=True)))
