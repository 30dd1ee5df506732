"""The Python API: agreement with the commands, `Result` and `Workspace`."""

import io
import pickle
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import invoke_command, make_random_events, run_subprocess

import tempnet_cli

EVENTS = make_random_events(0, steps=200)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Each input as a DataFrame, and the directory that has it as NAME.csv."""
    directory = tmp_path_factory.mktemp("inputs")
    aggregate = tempnet_cli.aggregate_events(EVENTS)
    frames = {"events": EVENTS} | {name: aggregate.to_pandas(name) for name in aggregate.names}
    frames["half"] = frames["network"][::2]
    for name, frame in frames.items():
        frame.to_csv(directory / f"{name}.csv", index=False)
    return frames, directory


# For each public function: a call, and the equivalent command.
CALLS = {
    "find_backbone(events, 'eadm-bb', all_links=True, reading=Reading(resolution=2))":
        "backbone events.csv --method eadm-bb --all --resolution 2",
    "find_triads(events, alpha=0.9, correction='none')":
        "triads events.csv --alpha 0.9 --correction none",
    "find_partition(pa.table(events), 'equal', intervals=3)":
        "partition events.csv --method equal --intervals 3",
    "scan_resolutions(events, [1, 4], 'svn')":
        "resolution events.csv --resolution 1,4 --method svn",
    "aggregate_events(events)":
        "aggregate events.csv",
    "recover_edges(node_activity, network, 'least-norm')":
        "recover node_activity.csv --network network.csv --method least-norm",
    "synthesize(Recipe(nodes=20, steps=200), seed=3)":
        "synth --nodes 20 --steps 200 --seed 3",
    "make_surrogate(events, seed=3)":
        "surrogate events.csv --seed 3",
    "audit_release(events, [2, 10], [0, 1])":
        "audit events.csv --resolution 2,10 --noise 0,1",
    "compare_backbones([half], truth=network)":
        "compare backbones half.csv --truth network.csv",
    "compare_methods(events, 'svn,mlf', [2])":
        "compare methods events.csv --methods svn,mlf --resolution 2",
    "compare_activities(edge_activity, events)":
        "compare activities edge_activity.csv events.csv",
    "compare_synthetic(Recipe(nodes=20, steps=200), 'svn', repeats=2)":
        "compare synthetic --nodes 20 --steps 200 --methods svn --repeats 2",
}  # fmt: skip
PUBLIC = {name: getattr(tempnet_cli, name) for name in tempnet_cli.__all__}


def evaluate_call(call, frames, workspace):
    return eval(f"{call[:-1]}, workspace=workspace)", {**PUBLIC, **frames, "pa": pa, "workspace": workspace})


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.split("(")[0])
def test_result_equals_the_command_output_after_close_and_pickling(inputs, call, monkeypatch, tmp_path):
    frames, directory = inputs
    monkeypatch.chdir(directory)
    with tempnet_cli.Workspace() as workspace:
        result = evaluate_call(call, frames, workspace)
    copy = pickle.loads(pickle.dumps(result))
    output = tmp_path / "out" if call.startswith("aggregate") else tmp_path / "out.csv"
    invoke_command(*CALLS[call].split(), "-o", output)
    expected = pd.read_csv(output / "network.csv" if output.is_dir() else output)
    actual = pd.read_csv(io.StringIO(copy.to_pandas().to_csv(index=False)))
    volatile = ["seconds", "file"]
    pd.testing.assert_frame_equal(
        *(frame.drop(columns=volatile, errors="ignore") for frame in (actual, expected)),
        check_dtype=False,
        rtol=1e-14,
        atol=0,
    )
    assert repr(copy) == repr(result) == f"Result(tables={result.names})"
    assert all(copy.to_pandas(name).equals(result.to_pandas(name)) for name in result.names)
    assert repr(copy.summary) == repr(result.summary)
    assert copy.plot().axes


def test_every_public_function_has_a_call_above():
    assert {name for name in PUBLIC if name.islower()} == {call.split("(")[0] for call in CALLS}


def test_result_computes_only_what_is_requested():
    with tempnet_cli.Workspace():
        result = tempnet_cli.Result({"a": lambda: [pa.table({"x": [1]})], "b": pytest.fail}, pytest.fail, pytest.fail)
    assert (repr(result), len(result.to_arrow())) == ("Result(tables=['a', 'b'])", 1)
    with pytest.raises(tempnet_cli.InputError, match=r"no table 'c'\. It has a, b"):
        result.to_arrow("c")


def test_spilled_result_raises_a_clear_error_after_close(monkeypatch):
    with tempnet_cli.Workspace(memory_limit="1MB") as workspace:
        result = tempnet_cli.aggregate_events(EVENTS, workspace=workspace)
        monkeypatch.setattr("tempnet_cli.api.result.get_memory_limit", lambda: 1000)
        with pytest.raises(tempnet_cli.TempnetError, match="too large to pickle"):
            pickle.dumps(result)
    with pytest.raises(tempnet_cli.TempnetError, match=r"does not fit in `memory_limit`.*before its workspace closes"):
        result.to_arrow("edge_activity")


@pytest.mark.parametrize(
    ("reading", "target", "graph_type", "edges"),
    [
        ({}, [2, 1], nx.Graph, {(1, 2): 2}),
        ({"directed": True}, [2, 1], nx.DiGraph, {(1, 2): 1, (2, 1): 1}),
        ({"bipartite": True}, ["a", "a"], nx.DiGraph, {(1, "a"): 1, (2, "a"): 1}),
        (
            {"bipartite": True},
            [1, 1],
            nx.DiGraph,
            {(("source", 1), ("target", 1)): 1, (("source", 2), ("target", 1)): 1},
        ),
    ],
)
def test_to_networkx_keeps_direction_sides_and_id_types(reading, target, graph_type, edges):
    events = pd.DataFrame({"source": [1, 2], "target": target, "time": [0, 1]})
    result = tempnet_cli.aggregate_events(events, reading=tempnet_cli.Reading(**reading))
    graph = result.to_networkx()
    assert (type(graph), nx.get_edge_attributes(graph, "weight")) == (graph_type, edges)
    sides = {node: side for edge in edges for side, node in enumerate(edge) if "bipartite" in reading}
    assert nx.get_node_attributes(graph, "bipartite") == sides
    assert sorted(time for *_, time in result.to_networkx("edge_activity").edges(data="time")) == [0, 1]


def test_to_networkx_names_the_cause_of_a_failure(monkeypatch):
    result = tempnet_cli.find_partition(EVENTS)
    with pytest.raises(tempnet_cli.InputError, match="'partition' has no source and target columns"):
        result.to_networkx()
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(tempnet_cli.TempnetError, match="pip install networkx"):
        result.to_networkx()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("threads", 0),
        ("threads", 1.5),
        ("threads", "2"),
        ("memory_limit", -1),
        ("memory_limit", "much"),
        ("temp_dir", 3),
        ("scheduler", 8786),
    ],
)
def test_workspace_rejects_an_invalid_argument(name, value):
    with pytest.raises(tempnet_cli.InputError, match=f"^{name}={value!r} is not"):
        tempnet_cli.Workspace(**{name: value})


def test_workspace_repr_shows_the_effective_settings(tmp_path):
    expected = f"Workspace(threads=3, memory_limit=1024, temp_dir='{tmp_path}', scheduler=None)"
    assert repr(tempnet_cli.Workspace(np.int64(3), "1KiB", tmp_path)) == expected


def test_dir_lists_the_public_names():
    assert dir(tempnet_cli) == sorted([*PUBLIC, "__version__"])


def test_string_is_parsed_as_a_comma_separated_list():
    events = make_random_events(0, steps=200)
    assert tempnet_cli.scan_resolutions(events, "15").to_pandas().resolution.tolist() == ["15"]
    assert tempnet_cli.compare_methods(events, "svn,tfm").to_pandas().method.tolist() == ["svn", "tfm"]


def test_result_is_accepted_as_its_main_table():
    events = make_random_events(0)
    result = tempnet_cli.find_backbone(events, "eadm-bb")
    significance = tempnet_cli.Significance(partition=tempnet_cli.find_partition(events))
    repeated = tempnet_cli.find_backbone(events, "eadm", significance=significance)
    assert repeated.to_arrow() == result.to_arrow()
    assert tempnet_cli.compare_backbones([result, repeated]).to_pandas().jaccard.item() == 1


def test_object_columns_may_mix_numbers_and_text():
    events = make_random_events(0)
    mixed = events.assign(source=events.source.map(lambda node: str(node) if node % 2 else node))
    mixed["note"] = ["x", *[3] * (len(events) - 1)]
    assert tempnet_cli.find_backbone(mixed).to_arrow() == tempnet_cli.find_backbone(events.astype(str)).to_arrow()


def test_pandas_time_types_are_accepted_or_rejected_clearly(tmp_path):
    events = make_random_events(0)
    dated = events.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(events.time, "h"))
    summary = tempnet_cli.find_partition(dated, reading=tempnet_cli.Reading(resolution=pd.Timedelta("2h"))).summary
    assert (summary["resolution"], summary["steps"]) == ("2h", events.time.max() // 2 + 1)
    periods = dated.assign(time=dated.time.dt.to_period("D"))
    with pytest.raises(tempnet_cli.InputError, match="to_timestamp"):
        tempnet_cli.find_partition(periods)
    periods.to_parquet(tmp_path / "periods.parquet")
    assert b"to_timestamp" in run_subprocess("partition", tmp_path / "periods.parquet").stderr
