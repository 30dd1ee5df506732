"""Output files read back unchanged, in tempnet and in other libraries."""

import csv
import gzip
import io
import tempfile
import unicodedata
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import python_calamine
from hypothesis import example, given
from hypothesis import strategies as st
from support import capture_error_message, invoke_command, make_random_events, run_command

from tempnet_cli import Reading, aggregate_events, recover_edges
from tempnet_cli.arrays.arrow import to_string_array
from tempnet_cli.arrays.id_encoder import IdEncoder

ids = st.text("ab01 ,;|\t\"'\n\r<>&$#%=\\.-é漢😀{}", min_size=1, max_size=9).filter(
    lambda name: name == name.strip(" \t")
)
id_lists = st.lists(ids, min_size=3, max_size=7, unique_by=lambda name: unicodedata.normalize("NFC", name))
SPECIAL_IDS = ['say "hi"', "a,b", "two\nlines", "<b>&amp;", "$x^2$", "# 1", "=1+1", "007", "<r>&</r>"]


def build_ring(names):
    return list(zip(names, [*names[1:], names[0]], strict=True))


def read_links(path):
    if path.suffix == ".parquet":
        return [(row["source"], row["target"]) for row in pq.read_table(path).to_pylist()]
    if path.suffix == ".xlsx":
        sheet = python_calamine.load_workbook(path).get_sheet_by_index(0, load_merged_cells=False)
        return [tuple(row[:2]) for row in sheet.to_python()][1:]
    if path.suffix in (".graphml", ".gexf"):
        return list((nx.read_graphml if path.suffix == ".graphml" else nx.read_gexf)(path).edges)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = csv.reader(io.StringIO(data.decode(), newline=""), delimiter="\t" if ".tsv" in path.name else ",")
    return [tuple(row[:2]) for row in rows][1:]


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "tsv.gz", "parquet", "xlsx", "graphml", "gexf"])
@given(names=id_lists)
@example(names=SPECIAL_IDS)
def test_ids_survive_every_output_format(extension, names):
    with tempfile.TemporaryDirectory() as directory:
        events, output = Path(directory, "events.csv"), Path(directory, f"links.{extension}")
        with events.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("source", "target", "time"), *((*link, 1) for link in build_ring(names))])
        invoke_command("backbone", events, "--directed", "--all", "-o", output)
        assert sorted(read_links(output)) == sorted(build_ring(names))
        reread = run_command("backbone", output, "--directed", "--all", "--method", "mlf").text
        assert sorted(tuple(row[:2]) for row in [*csv.reader(io.StringIO(reread, newline=""))][1:]) == sorted(
            build_ring(names)
        )


@given(id_lists, st.lists(st.floats(1e-6, 1e9), min_size=7, max_size=7), st.sampled_from([1, 0.125, 0.001]))
def test_aggregated_files_read_back_as_written(names, weights, tick):
    source, target = zip(*build_ring(names), strict=True)
    times = [round(tick * step, 3) for step in range(len(names))]
    events = pa.table({"source": source, "target": target, "time": times, "weight": weights[: len(names)]})
    with tempfile.TemporaryDirectory() as directory:
        pq.write_table(events, f"{directory}/events.parquet")
        invoke_command("aggregate", f"{directory}/events.parquet", "--directed", "-o", directory)
        reading = Reading(directed=True)
        expected = aggregate_events(events, reading=reading).to_arrow("edge_activity")
        assert aggregate_events(f"{directory}/edge_activity.csv", reading=reading).to_arrow("edge_activity") == expected
        summary = recover_edges(f"{directory}/node_activity.csv", f"{directory}/network.csv", "least-norm").summary
        assert (summary["nodes"], summary["only_in_activity"], summary["only_in_network"]) == (len(names), 0, 0)


@pytest.mark.parametrize("extension", ["graphml", "gexf"])
def test_graph_files_keep_attributes_and_two_sets_of_ids(write, tmp_path, extension):
    events, output = write(make_random_events(0)), tmp_path / f"links.{extension}"
    read = nx.read_graphml if extension == "graphml" else nx.read_gexf
    for method in ("eadm-bb", "lans"):
        invoke_command("backbone", events, "--method", method, "--all", "-o", output)
        graph = read(output)
        assert not graph.is_directed()
        for row in run_command("backbone", events, "--method", method, "--all").table.to_dict("records"):
            attributes = graph.edges[row.pop("source"), row.pop("target")]
            assert {name: attributes[name] for name in row} == pytest.approx(row)
    invoke_command("backbone", write("i,j,t\n1,1,1\n1,2,1\n"), "--bipartite", "--all", "-o", output)
    assert sorted(label for _, label in read(output).nodes(data="label")) == ["1", "1", "2"]
    assert run_command("backbone", output, "--bipartite", "--method", "mlf", "--all").table.target.tolist() == [
        "1",
        "2",
    ]
    invoke_command("backbone", write("i,j,t\n1,2,1\n"), "-o", output)
    assert not read(output).edges
    assert "XML" in capture_error_message("backbone", write("i,j,t\na\x01,b,1\n"), "--all", "-o", output)


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (lambda step: 1000 + 20 * step, ["--drop-empty-steps"]),
        (lambda step: f"{step / 7:.15f}", ["--resolution", "0.1"]),
        (lambda step: f"1600000000.{step:03}000001", []),
        (lambda step: step, ["--time-unit", "h", "--resolution", "100min"]),
        (lambda step: f"2020-01-01T10:{step:02}:00.5+02:00", []),
        (lambda step: f"01/02/2020 10:{step:02}", ["--time-format", "%d/%m/%Y %H:%M"]),
    ],
)
@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_written_partition_gives_same_backbone(write, tmp_path, times, options, extension):
    events, partition = make_random_events(4), tmp_path / f"intervals.{extension}"
    path, interval_options = write(events.assign(time=events.time.map(times))), ["--intervals", 9]
    invoke_command("partition", path, "--method", "random", *interval_options, *options, "-o", partition)
    direct = run_command("backbone", path, "--method", "eadm-r", "--all", *interval_options, *options)
    assert (
        run_command("backbone", path, "--method", "eadm", "--partition", partition, "--all", *options).text
        == direct.text
    )


@given(st.lists(st.lists(st.text("a01\0é", max_size=12), max_size=400), max_size=4))
@example([[str(number) * (number % 5) for number in range(5000)]] * 2)
def test_id_encoder_numbers_ids_like_dictionary(batches):
    encoder, numbers = IdEncoder(), {}
    for batch in batches:
        assert encoder.encode(to_string_array(batch)).tolist() == [
            numbers.setdefault(name, len(numbers)) for name in batch
        ]
    assert encoder.get_ids().to_pylist() == list(numbers)
