"""Event sets built from arrays, and the type of the ids in results."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support import make_random_events

from tempnet_cli import Reading, Workspace, aggregate_events
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.node_activity import read_node_activity
from tempnet_cli.events.spells import count_covered_steps
from tempnet_cli.network.builder import build_network

EVENTS = make_random_events(1).eval("source = 7 * source").eval("target = 7 * target")


@pytest.mark.parametrize("directed", [False, True])
def test_from_arrays_matches_pandas_link_counts(directed):
    workspace, reading = Workspace(1), Reading(directed=directed)
    events = EventSet.from_arrays(*EVENTS.to_numpy().T, workspace.store, directed=directed)
    network = build_network(events, reading, "events", workspace)
    pairs = EVENTS[["source", "target"]].to_numpy()
    expected = pd.DataFrame(pairs if directed else np.sort(pairs)).value_counts().to_dict()
    links = zip(events.get_ids(network.source).to_pylist(), events.get_ids(network.target).to_pylist(), strict=True)
    assert dict(zip(links, network.weight, strict=True)) == expected


def test_from_arrays_keeps_ids_of_template(write):
    workspace = Workspace(1)
    template = read_events(write("i,j,t\nann,bo,1\nbo,cy,2\n"), Reading(), "events", workspace)
    events = EventSet.from_arrays(np.array([0]), np.array([2]), np.array([5]), workspace.store, template=template)
    assert events.get_ids(build_network(events, Reading(), "steps", workspace).target).to_pylist() == ["cy"]


def test_integer_ids_in_memory_come_back_as_integers(write):
    links = aggregate_events(EVENTS, reading=Reading(directed=True)).to_pandas()
    assert set(links.source) == set(EVENTS.source)
    for text_input in (EVENTS.astype(str), write(EVENTS.to_parquet())):
        assert set(aggregate_events(text_input).to_pandas().source) <= set(EVENTS.source.astype(str))


def test_bipartite_sides_keep_separate_id_types():
    frame = pd.DataFrame({"user": np.array([2**63, 5], np.uint64), "item": ["x", "y"], "time": 1})
    events = read_events(frame, Reading(), "events", Workspace(1))
    assert events.get_ids(np.arange(2), "source").to_pylist() == [5, 2**63]
    assert events.get_ids(np.arange(2, 4), "target").to_pylist() == ["x", "y"]


def test_self_loops_are_kept_on_request(write):
    events = read_events(write("i,j,t\na,a,1\na,b,2\n"), Reading(), "events", Workspace(1), keep_self_loops=True)
    assert (events.totals.rows["kept"], events.description["dropped"]["self_loops"]) == (2, 0)


def test_node_activity_is_signed_and_directed_on_request(write):
    path = write("node,time,out_activity,in_activity\na,1,2,0\nb,1,-0.5,3\n")
    activity = read_node_activity(path, Reading(), Workspace(1), signed=True, directed=True)
    entries = zip(activity.node, activity.is_target, activity.activity, strict=True)
    assert sorted(entries) == [(0, False, 2), (1, False, -0.5), (1, True, 3)]


def test_covered_steps_equal_size_of_union(monkeypatch):
    monkeypatch.setattr("tempnet_cli.events.event_set._BATCH_ROWS", 16)
    start, length = np.random.default_rng(0).integers([[2000], [30]], size=(2, 100))
    events = EventSet.from_arrays(np.zeros(100, int), np.ones(100, int), start, Workspace(1).store, end=start + length)
    steps = {
        time // 3 for first, count in zip(start, length, strict=True) for time in range(first, first + max(count, 1))
    }
    assert count_covered_steps(events.batches, Fraction(0), Fraction(3)) == len(steps)
