"""Backbones in windows, against separate runs; their persistence; and dynamic GEXF."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, invoke_command, run_command

from tempnet_cli import Workspace, find_backbone

WINDOW_COLUMNS = ["window_start", "window_end"]
ATTRIBUTES = pd.DataFrame({"node": ["x", *map(str, range(14))], "team": np.arange(15) % 2})
LOOSE = {"alpha": 0.2, "correction": "none"}


def make_events(seed=0):
    """Events in [0, 400) with a tie, no event in [200, 300), and one id that makes the others sort as text."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(0, 14, (2, 900)).astype(str)
    source[:120], target[:120] = "2", "10"
    time = rng.integers(3, 300, 900)
    events = pd.DataFrame({"source": source, "target": target, "time": time + 100 * (time >= 200)})
    events.loc[len(events)] = ["x", "3", 100]
    return events


def make_dated_events():
    events = make_events()
    return events.assign(time=pd.Timestamp("2021-02-03", tz="UTC") + events.time * pd.Timedelta("7h"))


def make_spells():
    events = make_events()
    return events.assign(time=events.time / 4, stop=(events.time + events.index % 17) / 4)


CASES = {
    "default": (make_events, {"window": 100}, {}),
    "overlap": (make_events, {"window": 150, "stride": 70}, {"method": "eadm-bb", "directed": True}),
    "bounded": (make_events, {"window": 90, "since": 50, "until": 500}, {"method": "eadm-bb", "bipartite": True}),
    "signed groups": (make_events, {"window": 200}, {"signed": True, "group": "team", "node_attributes": ATTRIBUTES}),
    "months": (make_dated_events, {"window": "1month"}, {"method": "svn", "resolution": "1d", "timezone": "CET"}),
    "spells": (make_spells, {"window": 20.5, "since": -30}, {"method": "eadm-bb", "end": "stop"}),
    "weights": (
        lambda: make_events().assign(weight=lambda events: np.where(events.time < 100, 2, 0.5)),
        {"window": 100},
        {"method": "disparity"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_window_equals_its_separate_run(case):
    make, window_options, options = CASES[case]
    events, options = make(), options | {"all_links": True}
    with Workspace(memory_limit="1MB" if case == "overlap" else None) as workspace:
        result = find_backbone(events, **window_options, **options, workspace=workspace)
        table, summary = result.to_pandas(), result.summary
    row_count = 0
    for (start, end), window in zip(result.to_pandas("windows").to_numpy(), summary["by_window"], strict=True):
        if not window["links"]:
            kept = events[events.source != events.target]
            assert not kept.time.between(start, end, "left").any()
            continue
        expected = find_backbone(events, since=window["window_start"], until=window["window_end"], **options)
        rows = table[(table.window_start == start) & (table.window_end == end)].drop(columns=WINDOW_COLUMNS)
        pd.testing.assert_frame_equal(
            rows.reset_index(drop=True), expected.to_pandas(), check_exact=True, check_dtype=case != "weights"
        )
        assert all(window[key] == expected.summary[key] for key in window.keys() - WINDOW_COLUMNS)
        row_count += len(rows)
    assert row_count == len(table) > 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"window": 100}, [[3, 103], [103, 203], [203, 303], [303, 403]]),
        ({"window": 300, "stride": 50, "origin": 0}, [[0, 300], [50, 350], [100, 400]]),
        ({"window": 10, "stride": 150, "since": 100, "until": 405}, [[100, 110], [250, 260], [400, 405]]),
    ],
)
def test_window_bounds(options, expected):
    assert find_backbone(make_events(), "mlf", **options).to_pandas("windows").to_numpy().tolist() == expected


@pytest.mark.parametrize("all_links", [False, True])
def test_persistence_equals_a_count_over_the_windows(all_links):
    options = {"window": 100, "origin": 0, **LOOSE}
    links = find_backbone(make_events(), "mlf", all_links=True, **options).to_pandas()
    expected = {}
    for pair, rows in links.groupby(list(map(frozenset, zip(links.source, links.target, strict=True))), sort=False):
        starts = rows.window_start[rows.significant].tolist()
        if starts or all_links:
            expected[pair] = [len(rows), len(starts), min(starts, default=None), max(starts, default=None)]
    table = find_backbone(make_events(), "mlf", all_links=all_links, **options).to_arrow("persistence")
    rows = [list(row.values()) for row in table.to_pylist()]
    assert {frozenset(row[:2]): row[2:] for row in rows} == expected
    assert rows[0] == ["10", "2", 3, 3, 0, 300]


@pytest.mark.parametrize(
    ("make", "options", "spells"),
    [
        (make_events, ["--window", 300, "--stride", 50, "--origin", 0], [(0, 50), (50, 100), (100, 400)]),
        (make_dated_events, ["--window", "1year", "--timezone", "CET"], [("2021-01-01", "2022-01-01")]),
        (make_dated_events, ["--window", "4001h"], [(1612310400, 1612310400 + 4001 * 3600)]),
    ],
)
def test_gexf_is_dynamic(write, tmp_path, make, options, spells):
    arguments = ["backbone", write(make()), "--method", "mlf", *options]
    invoke_command(*arguments, "-o", tmp_path / "links.gexf")
    invoke_command(*arguments, "-o", tmp_path / "links.graphml")
    invoke_command(*arguments, "-o", tmp_path / "links.csv")
    table = pd.read_csv(tmp_path / "links.csv", dtype={"source": str, "target": str})
    graph = nx.read_gexf(tmp_path / "links.gexf")
    assert graph.graph["mode"] == "dynamic" and not graph.is_multigraph()
    assert sum(len(each) for *_, each in graph.edges(data="spells")) == len(table)
    rows = table[table.source.isin(["2", "10"]) & table.target.isin(["2", "10"])]
    assert graph.edges["2", "10"]["spells"] == spells
    values, *bounds = zip(*graph.edges["2", "10"]["expected"], strict=True)
    assert list(values) == pytest.approx(rows.expected.tolist()) and list(zip(*bounds, strict=True)) == spells
    weight = f'for="weight" value="{rows.weight.iloc[0]}" start="{spells[0][0]}" end="{spells[0][1]}"'
    assert weight in (tmp_path / "links.gexf").read_text()
    assert nx.read_graphml(tmp_path / "links.graphml").number_of_edges() == len(table)


def test_command_writes_persistence_control_and_plot(write, tmp_path):
    events = make_dated_events()
    path = write(events.assign(time=events.time.map(pd.Timestamp.timestamp).astype(int)))
    outputs = ["--persistence", tmp_path / "persistence.csv", "--plot", tmp_path / "plot.svg"]
    result = run_command(
        "backbone", path, "--method", "mlf", "--window", "1month", "--control", 1, "--describe", *outputs
    )
    assert "4 windows of 1month from 2021-02-01T00:00:00Z" in result.summary["description"]
    assert result.summary["control_significant"] < result.summary["significant"]
    assert pd.read_csv(tmp_path / "persistence.csv").first_window[0] == "2021-02-01 00:00:00Z"
    assert ">Mar<" in (tmp_path / "plot.svg").read_text()


def test_empty_backbones_give_empty_files(write, tmp_path):
    outputs = ["--persistence", tmp_path / "persistence.csv", "-o", tmp_path / "links.gexf"]
    invoke_command("backbone", write("source,target,time\na,b,1\nb,c,7\n"), "--window", 2, *outputs)
    assert not nx.read_gexf(tmp_path / "links.gexf") and pd.read_csv(tmp_path / "persistence.csv").empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stride", 5], "without --window does not use --stride 5"),
        (["--persistence", "-"], "needs --window"),
        (["--window", 5, "--activities", "-"], "cannot be used with --window"),
        (["--window", 0], "--window 0 is not a positive length"),
        (["--window", "1ms"], "more than 100,000 windows"),
    ],
)
def test_invalid_window_options_are_rejected(write, options, message):
    assert message in capture_error_message("backbone", write(make_events()), *options)
