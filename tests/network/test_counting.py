"""Steps and the three ways to count, against pandas and exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import capture_error_message, make_random_events, run_command

from tempnet_cli import Reading, Workspace, aggregate_events
from tempnet_cli.arrays.arrow import to_string_array
from tempnet_cli.runtime.aggregation import SortAggregator
from tempnet_cli.times.decimal_parser import parse_decimals

decimals = st.decimals(-(10**6), 10**6, places=9) | st.decimals(-5, 5, places=1) | st.decimals(-2, 2, places=18)


def aggregate_cells(path, **options):
    table = aggregate_events(path, reading=Reading(**options)).to_arrow("edge_activity")
    return [tuple(row.values()) for row in table.to_pylist()]


@given(
    st.lists(decimals, min_size=1), st.fractions(Fraction(1, 1000), 1000, max_denominator=3600), st.sampled_from("fEe")
)
def test_steps_are_exact(times, resolution, notation):
    parsed, readable = parse_decimals(to_string_array([format(time, notation) for time in times]))
    origin = Fraction(min(times))
    assert readable.all()
    assert parsed.find_extremes() == (origin, Fraction(max(times)))
    assert parsed.to_steps(origin, resolution).tolist() == [(Fraction(time) - origin) // resolution for time in times]


@given(st.lists(st.decimals(-1000, 1000, places=3), min_size=1), st.integers(1, 50))
def test_spacing_is_the_greatest_common_divisor(times, factor):
    parsed, _ = parse_decimals(to_string_array([str(time * factor) for time in times]))
    assert parsed.compute_spacing() == Fraction(
        math.gcd(*(int(1000 * factor * (time - times[0])) for time in times)), 1000
    )


def test_tenths_fall_on_their_own_steps(write):
    rows = "".join(f"a,b,{tenth / 10}\n" for tenth in range(30))
    assert aggregate_cells(write(f"i,j,t\n{rows}"), resolution="0.1") == [
        ("a", "b", tenth / 10, 1) for tenth in range(30)
    ]


@pytest.mark.parametrize("gap", [1, 3])
def test_each_count_matches_pandas(write, gap):
    events = make_random_events(3).assign(weight=lambda frame: 1 + frame.index % 3)
    endpoints = np.sort(events[["source", "target"]], axis=1)
    steps = events.assign(source=endpoints[:, 0], target=endpoints[:, 1], time=events.time // 2 * 2)
    summed = steps.groupby(["source", "target", "time"]).weight.sum().reset_index()
    is_start = ~(summed.groupby(["source", "target"]).time.diff() <= 2 * gap)
    for count, expected in {
        "events": summed,
        "steps": summed.assign(weight=1),
        "episodes": summed[is_start].assign(weight=1),
    }.items():
        actual = aggregate_cells(write(events), resolution=2, count=count, gap=2 * gap if count == "episodes" else None)
        assert actual == [(str(i), str(j), time, weight) for i, j, time, weight in expected.to_numpy().tolist()]


def test_the_default_gap_follows_the_sampling(write):
    times = [*range(0, 400, 20), *range(1007, 1100, 20)]
    events = write(pd.DataFrame({"i": "a", "j": "b", "t": times}))
    assert [cell[2] for cell in aggregate_cells(events, count="episodes")] == [0, 1007]
    assert [cell[2] for cell in aggregate_cells(events, count="episodes", resolution=15)] == [0, 1005]
    assert len(aggregate_cells(events, count="episodes", gap=1)) == len(times)


def test_episodes_are_found_before_empty_steps_are_dropped(write):
    events = write("i,j,t\na,b,0\na,b,1\na,b,5\na,b,6\n")
    summary = run_command("backbone", events, "--count", "episodes", "--drop-empty-steps").summary
    assert (summary["events"], summary["steps"]) == (2, 2)


def test_spells_cover_their_half_open_span_within_the_window(write):
    spells = write("tail,head,onset,terminus\na,b,0,30\na,c,15,15\nb,c,19.5,20.5\n")
    options = {"end": "terminus", "resolution": 10}
    actual = [cell[:3] for cell in aggregate_cells(spells, **options)]
    assert actual == [("a", "b", 0), ("a", "b", 10), ("a", "b", 20), ("a", "c", 10), ("b", "c", 10), ("b", "c", 20)]
    assert [cell[:3] for cell in aggregate_cells(spells, **options, since=16, until=20)] == [
        ("a", "b", 16),
        ("b", "c", 16),
    ]


def test_dropped_rows_set_neither_the_origin_nor_the_resolution(write):
    events = write("i,j,t,w\nx,x,1,1\ny,z,2,0\na,b,10,1\na,b,30,1\nq,r,77,1\n")
    summary = run_command("backbone", events, "--until", 77).summary
    assert summary["dropped"] == {"self_loops": 1, "zero_weight": 1, "outside_window": 1, "bad_rows": 0}
    assert (summary["origin"], summary["resolution"], summary["steps"], summary["nodes"]) == ("10", "20", 2, 2)


def test_origin_shifts_the_steps(write):
    events = write("i,j,t\na,b,2020-01-02 10:00\na,b,2020-01-03 01:00\n")
    assert run_command("partition", events, "--resolution", "1d").summary["steps"] == 2
    assert run_command("partition", events, "--resolution", "1d", "--origin", "first").summary["steps"] == 1
    assert run_command("partition", events, "--resolution", "1d", "--origin", "2020-01-01").summary["steps"] == 3
    assert "--since" in capture_error_message("partition", events, "--origin", "2020-01-03")


def test_outlying_time_needs_no_memory_for_empty_steps(write):
    events = make_random_events(0)
    events.loc[0, "time"] = 9 * 10**14
    for method in ("eadm-bb", "eadm-nodes", "tfm", "tfm-rhythm", "etfm"):
        summary = run_command("backbone", write(events), "--method", method, "--memory-limit", "300MB").summary
        assert summary["steps"] == 9 * 10**14 + 1
    assert len(run_command("partition", write(events), "--method", "v-optimal", "--intervals", 4).table) == 4


@pytest.mark.parametrize("mode", ["once", "whole", "real"])
@pytest.mark.parametrize(("rows", "columns"), [(50, 9), (2**40, 2**24), (2**50, 2**30), (2**60, 2**58)])
def test_sort_aggregator_sums_do_not_depend_on_the_split(mode, rows, columns):
    generator = np.random.default_rng(0)
    row = generator.choice([*generator.integers(rows, size=30), 0, rows - 1], 9000, p=np.append([0.01] * 31, 0.69))
    column = generator.choice([*generator.integers(columns, size=5), columns - 1], 9000)
    weight = generator.random(9000) if mode == "real" else None
    aggregator, results = SortAggregator(rows, columns, mode), []
    with Workspace(memory_limit="1MB") as workspace:
        for sizes in ([], [3, 20, 4000], range(100, 9000, 100)):
            parts = np.split(generator.permutation(9000), sizes)
            runs = [
                aggregator.create_run(row[p], column[p], None if weight is None else weight[p], workspace.store)
                for p in parts
            ]
            merged = [aggregator.merge(each) for each in aggregator.split_into_ranges(runs, 700)]
            results.append([
                (int(row_index), int(part.column[k]), 1 if part.weight is None else part.weight[k])
                for part in merged
                for k, row_index in enumerate(np.repeat(part.rows, np.diff(part.offsets)))
            ])  # fmt: skip
    assert results[0] == results[1] == results[2]
    expected = pd.Series(1.0 if weight is None else weight, pd.MultiIndex.from_arrays([row, column]))
    expected = expected.groupby(level=[0, 1]).agg("max" if mode == "once" else "sum")
    assert [cell[:2] for cell in results[0]] == expected.index.tolist()
    np.testing.assert_allclose([cell[2] for cell in results[0]], expected, rtol=1e-12)
