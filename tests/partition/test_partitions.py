from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, make_random_events, run_command

from tempnet_cli.partition.bayesian_blocks import find_block_starts
from tempnet_cli.partition.registry import PARTITION_METHODS
from tempnet_cli.partition.v_optimal import find_least_squares_starts

SHAPES = ("flat", "constant", "bursty", "gaps", "huge", "drifting", "one cell", "two cells")


def make_series(shape, seed):
    generator = np.random.default_rng(seed)
    size = {"one cell": 1, "two cells": 2}.get(shape) or int(generator.integers(3, 500))
    levels = np.repeat(generator.lognormal(1, 1.5, size), generator.integers(1, 30, size))[:size]
    rate = {"bursty": levels, "huge": np.minimum(2e4 * levels, 1e6), "drifting": np.linspace(1, 60, size)}.get(shape, 3)
    counts = np.full(size, 7) if shape == "constant" else 1 + generator.poisson(rate, size)
    gaps = generator.zipf(1.6, size).clip(max=10**7) if shape in ("gaps", "two cells") else np.ones(size, int)
    return np.cumsum(gaps) - gaps[0], counts.astype(float)


def compute_penalty(cells, p0):
    return 4 - np.log(73.53 * p0 * cells**-0.478)


def compute_cell_edges(nonempty_steps):
    return np.concatenate(
        [[nonempty_steps[0] - 0.5], (nonempty_steps[1:] + nonempty_steps[:-1]) / 2, [nonempty_steps[-1] + 0.5]]
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("p0", [0.01, 0.9])
def test_blocks_reach_the_objective_of_an_unpruned_search(shape, p0):
    for seed in range(12):
        nonempty_steps, counts = make_series(shape, seed)
        edges, sums = compute_cell_edges(nonempty_steps), np.append(0, np.cumsum(counts))

        def compute_fitness(start, stop, edges=edges, sums=sums):
            events = sums[stop] - sums[start]
            return events * np.log(events / (edges[stop] - edges[start])) - compute_penalty(len(edges) - 1, p0)

        best = np.zeros(len(edges))
        for stop in range(1, len(edges)):
            best[stop] = (best[:stop] + compute_fitness(np.arange(stop), stop)).max()
        boundaries = np.append(
            np.searchsorted(nonempty_steps, find_block_starts(nonempty_steps, counts, p0)), len(nonempty_steps)
        )
        assert compute_fitness(boundaries[:-1], boundaries[1:]).sum() == pytest.approx(best[-1], rel=1e-13, abs=1e-9)


def test_blocks_mirror_when_time_is_reversed():
    _, counts = make_series("bursty", 3)
    steps = np.arange(len(counts))
    forward, backward = find_block_starts(steps, counts, 0.01), find_block_starts(steps, counts[::-1].copy(), 0.01)
    assert len(forward) > 3
    assert forward[1:].tolist() == (len(counts) - backward[:0:-1]).tolist()


def test_flat_series_is_one_block_unlike_in_astropy(write):
    events = write(pd.DataFrame([(0, node, time) for time in range(30) for node in range(1, 200)], columns=list("ijt")))
    assert run_command("partition", events).table.start_step.tolist() == [0]
    assert run_command("partition", events, "--method", "bb-astropy").table.start_step.tolist() == [0, 1]


def compute_squared_error(values, starts):
    return sum(((part - part.mean()) ** 2).sum() for part in np.split(values, starts[1:]))


@pytest.mark.parametrize("seed", range(25))
def test_v_optimal_equals_a_full_search_for_every_size(seed):
    generator = np.random.default_rng(seed)
    size = int(generator.integers(2, 130))
    values = generator.poisson(generator.choice([0.3, 2, 30]) * generator.lognormal(0, seed % 2, size)).astype(float)
    values[-1] += 1
    sums, squares = np.append(0, np.cumsum(values)), np.append(0, np.cumsum(values**2))
    length = np.arange(size + 1) - np.arange(size + 1)[:, None]
    error = np.where(length > 0, squares - squares[:, None] - (sums - sums[:, None]) ** 2 / length.clip(1), np.inf)
    best, nonempty_steps = error[0], np.flatnonzero(values)
    for intervals in range(1, size + 1):
        starts = find_least_squares_starts(nonempty_steps, values[nonempty_steps], size, intervals, lambda _: None)
        assert len(set(starts.tolist())) == intervals
        assert compute_squared_error(values, starts) == pytest.approx(best[-1], abs=1e-7)
        best = (best[:, None] + error).min(axis=0)


@pytest.mark.parametrize("method", PARTITION_METHODS)
@pytest.mark.parametrize("empty", [[], ["--drop-empty-steps"]])
def test_intervals_cover_every_step_and_event(write, method, empty):
    events = make_random_events(1)
    events.time = 1000 + 20 * events.time
    has_intervals = method in ("v-optimal", "equal", "equal-events", "random")
    result = run_command("partition", write(events), "--method", method, *["--intervals", 5] * has_intervals, *empty)
    table = result.table
    assert [0, *table.end_step] == [*table.start_step, result.summary["steps"]]
    assert (table.rate * (table.end_step - table.start_step)).tolist() == pytest.approx(table.events.tolist())
    distinct = events.assign(pair=[frozenset(pair) for pair in zip(events.source, events.target, strict=True)])
    distinct = distinct.drop_duplicates(["pair", "time"])
    counts_per_interval = [
        distinct.time.between(row.start_time, row.end_time, "left").sum() for row in table.itertuples()
    ]
    assert table.events.tolist() == counts_per_interval
    assert sum(counts_per_interval) == len(distinct)
    assert len(table) == 5 or not has_intervals


def test_equal_lengths_and_equal_events(write):
    counts = [6, 1, 1, 2, 2, 1, 1, 1, 1, 2]
    rows = [(0, node + 1, time) for time, count in enumerate(counts) for node in range(count)]
    events = write(pd.DataFrame(rows, columns=list("ijt")))
    options = ["partition", events, "--method"]
    assert run_command(*options, "equal", "--intervals", 3).table.start_step.tolist() == [0, 3, 6]
    assert run_command(*options, "equal-events", "--intervals", 3).table.events.tolist() == [6, 6, 6]
    assert run_command(*options, "equal-events", "--intervals", 10).table.events.tolist() == counts


def test_random_partition_is_seeded_independently_of_synth(tmp_path):
    events, truth = tmp_path / "events.csv", tmp_path / "truth.csv"
    events.write_text(run_command("synth", "--nodes", 20, "--true-partition", truth).text)
    options = ("partition", events, "--method", "random", "--intervals", 10, "--origin", 0)
    boundaries = [tuple(run_command(*options, "--seed", seed).table.start_step) for seed in (0, 0, 1)]
    assert boundaries[0] == boundaries[1] != boundaries[2]
    assert len(set(boundaries[0]) & set(pd.read_csv(truth).start_step)) < 3


def test_nodes_detects_changing_active_nodes_at_a_constant_total(write):
    generator = np.random.default_rng(0)
    rows = []
    for part, (start, stop) in enumerate(pairwise([0, 70, 130, 300])):
        pairs = list(combinations(range(10 * part, 10 * part + 15), 2))
        rows += [(*pairs[k], time) for time in range(start, stop) for k in generator.choice(len(pairs), 8, False)]
    events = write(pd.DataFrame(rows, columns=list("ijt")))
    assert run_command("partition", events).table.start_step.tolist() == [0]
    assert run_command("partition", events, "--method", "nodes").table.start_step.tolist() == [0, 70, 130]


def test_interval_count_is_required_and_bounded(write):
    events = write("source,target,time\na,b,0\na,b,1\na,b,39\n")
    assert "--intervals" in capture_error_message("partition", events, "--method", "equal")
    assert "--intervals 1000 is more than the 40 steps" in capture_error_message(
        "partition", events, "--method", "v-optimal", "--intervals", 1000
    )
