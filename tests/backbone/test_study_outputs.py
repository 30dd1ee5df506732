"""Row filters, the rows on backbone links, coverage, and node attributes in graph files and figures."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, invoke_command, make_random_events, read_table, run_command

from tempnet_cli import find_backbone, find_partition

EVENTS = make_random_events(0).assign(
    kind=lambda rows: np.array(["call", "sms", "mail"])[rows.index % 3], site=lambda rows: rows.index % 2
)
OPTIONS = ["--method", "threshold", "--threshold", 12]


def test_repeated_filters_equal_a_filtered_file(write):
    expected = run_command("backbone", write(EVENTS.query("kind != 'mail' and site == 1"), "subset.csv"), "--all").text
    assert (
        run_command("backbone", write(EVENTS), "--all", "--filter", "kind=call,sms", "--filter", "site=1").text
        == expected
    )


@pytest.mark.parametrize("direction", [[], ["--directed"], ["--bipartite"]])
def test_events_output_has_the_input_rows_of_the_backbone_links(write, tmp_path, direction):
    paths = write(EVENTS[:200], "in/a.csv"), write(EVENTS[200:].iloc[:, ::-1], "in/b.csv")
    result = run_command(
        "backbone", *paths, *OPTIONS, *direction, "--since", 3, "--events-output", tmp_path / "rows.csv"
    )
    links = set(zip(result.table.source.astype(int), result.table.target.astype(int), strict=True))
    links |= set() if direction else {link[::-1] for link in links}
    is_on_link = [link in links for link in zip(EVENTS.source, EVENTS.target, strict=True)]
    expected = EVENTS[np.array(is_on_link) & (EVENTS.time >= 3)]
    assert 0 < len(expected) < len(EVENTS)
    assert pd.read_csv(tmp_path / "rows.csv").equals(expected.reset_index(drop=True))


def test_events_output_names_the_columns_of_a_headerless_file(write, tmp_path):
    path = write(EVENTS[["source", "target", "time", "kind"]].to_csv(index=False, header=False))
    columns = ["--source", 1, "--target", 2, "--time", 3]
    run_command("backbone", path, *OPTIONS, *columns, "--events-output", tmp_path / "rows.csv")
    assert list(read_table(tmp_path / "rows.csv")) == ["source", "target", "time", "column_4"]


@pytest.mark.parametrize("resolution", [None, 5])
def test_summary_counts_duplicates_and_coverage(resolution):
    result = find_backbone(EVENTS, "threshold", threshold=6, resolution=resolution)
    rows = pd.DataFrame(np.sort(EVENTS[["source", "target"]], axis=1)).assign(time=EVENTS.time)
    table, summary = result.to_pandas(), result.summary
    assert summary["duplicate_rows"] == rows.duplicated().sum() > 0
    assert summary["event_share"] == pytest.approx(table.weight.sum() / summary["events"])
    assert summary["node_share"] == len({*table.source, *table.target}) / summary["nodes"] < 1


@pytest.mark.parametrize("extension", ["graphml", "gexf"])
@pytest.mark.parametrize("keeps_isolated", [False, True])
def test_graph_file_has_the_node_attributes(write, tmp_path, extension, keeps_isolated):
    attributes = write('id,"a<b",age\n1,"R&D ""x""",7\n2,,8\n0,lab,9\n', "nodes.csv")
    output, flags = tmp_path / f"graph.{extension}", ["--isolated-nodes"] * keeps_isolated
    invoke_command("backbone", write(EVENTS), *OPTIONS, "--node-attributes", attributes, *flags, "-o", output)
    graph = getattr(nx, f"read_{extension}")(output)
    assert graph.nodes["1"] == {"label": "1", "a<b": 'R&D "x"', "age": 7}
    assert graph.nodes["2"] == {"label": "2", "age": 8}
    assert (len(graph) == 12) == keeps_isolated == bool(nx.number_of_isolates(graph))


def test_networkx_graph_and_figure_use_the_node_attributes():
    attributes = pd.DataFrame({"id": range(12), "team": ["$a", "b"] * 6})
    result = find_backbone(
        EVENTS, "threshold", threshold=6, node_attributes=attributes, color="team", isolated_nodes=True
    )
    assert dict(result.to_networkx().nodes(data="team")) == dict(zip(attributes.id, attributes.team, strict=True))
    assert [text.get_text() for text in result.plot().axes[1].get_legend().texts] == ["$a", "b"]


def test_color_needs_attributes(write, tmp_path):
    assert "--node-attributes" in capture_error_message(
        "backbone", write(EVENTS), "--color", "team", "--plot", tmp_path / "a.png"
    )


def test_time_axis_shows_dates():
    dated = EVENTS.assign(time=pd.Timestamp("2020-03-01") + pd.to_timedelta(EVENTS.time, "D"))
    axes = find_partition(dated).plot().axes[0]
    assert (
        dict(zip((label.get_text() for label in axes.get_xticklabels()), axes.get_xticks(), strict=True))["Apr"] == 31
    )


def test_partition_starts_outside_the_data_are_reported(write):
    partition = write("start_time\n-20\n-10\n5\n500\n", "intervals.csv")
    result = run_command("backbone", write(EVENTS), "--partition", partition)
    assert (result.summary["intervals"], result.summary["outside_intervals"]) == (2, 2)
    assert "Not used: 2 intervals" in result.messages


def test_long_spells_are_rejected_before_they_are_expanded(write):
    spells = write(
        "source,target,start,end\n" + "".join(f"a,n{k},{k * 10**6},{(k + 1) * 10**6 + 1}\n" for k in range(2000))
    )
    message = capture_error_message("backbone", spells, "--end", "end", "--memory-limit", "1GB")
    assert "2,000,000,001 steps" in message
    assert "--resolution" in message


def test_weights_that_are_not_counted_may_be_negative():
    assert find_backbone(EVENTS.assign(weight=-1)).to_arrow() == find_backbone(EVENTS).to_arrow()


@pytest.mark.parametrize("value", ["", '<attvalues><attvalue for="w" value="6"/></attvalues>'])
def test_spells_of_a_gexf_edge_share_its_named_or_default_weight(write, value):
    attribute = '<attribute id="w" title="Weight" type="double"><default>6</default></attribute>'
    spells = '<spells><spell start="1"/><spell start="4"/><spell start="9"/></spells>'
    edge = f'<edge source="a" target="b">{value}{spells}</edge>'
    graph = f'<gexf><graph><attributes class="edge">{attribute}</attributes><edges>{edge}</edges></graph></gexf>'
    assert run_command("backbone", write(graph, "a.gexf"), "--method", "disparity", "--all").table.weight.item() == 6
