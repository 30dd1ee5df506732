"""Each container and format gives the same events, and what a file declares is honoured."""

import io
import os
import tarfile
import uuid
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from support import capture_error_message, invoke_command, make_random_events, run_command

from tempnet_cli import InputError, Reading, Workspace, aggregate_events
from tempnet_cli.events.loader import read_events, read_node_ids
from tempnet_cli.io.tables import delimited

EVENTS = make_random_events(2, rows=60)
EVENTS = EVENTS.assign(time=pd.Timestamp("2021-05-01") + pd.to_timedelta(5 * EVENTS.time, "h"))
CSV = EVENTS.to_csv(index=False)


def read_cells(source, **options):
    table = aggregate_events(source, reading=Reading(**options)).to_arrow("edge_activity")
    return [tuple(row.values()) for row in table.to_pylist()]


def read_weights(path, *options):
    table = run_command("backbone", path, "--method", "mlf", "--all", *options).table
    return {(row.source, row.target): row.weight for row in table.itertuples()}


def build_workbook(sheet_names=("events",)):
    workbook = xlsxwriter.Workbook(buffer := io.BytesIO(), {"default_date_format": "d/m/yy h:mm"})
    workbook.add_worksheet("empty")
    for sheet in map(workbook.add_worksheet, sheet_names):
        sheet.write(0, 1, "Contacts, May")
        for row, values in enumerate([EVENTS.columns, *EVENTS.itertuples(index=False)], 2):
            sheet.write_row(row, 1, values)
    workbook.close()
    return buffer.getvalue()


def build_archive(kind):
    members = {"x/a.csv": EVENTS[:20].to_csv(index=False).encode(), "x/b.parquet": EVENTS[20:].to_parquet(index=False)}
    members["x/README"] = b"notes"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") if kind == "zip" else tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.writestr(name, data) if kind == "zip" else archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def build_feather():
    pyarrow.feather.write_feather(EVENTS, buffer := io.BytesIO(), chunksize=25)
    return buffer.getvalue()


BUILDERS = {
    "xlsx": build_workbook,
    "feather": build_feather,
    "jsonl": lambda: EVENTS.astype({"time": str}).to_json(orient="records", lines=True),
    "zip": lambda: build_archive("zip"),
    "tar.gz": lambda: build_archive("tar"),
    "utf16.txt": lambda: CSV.encode("utf-16"),
}


@pytest.mark.parametrize("extension", BUILDERS)
def test_format_gives_same_events_as_csv(write, extension):
    content = BUILDERS[extension]()
    assert read_cells(write(content, f"events.{extension}")) == read_cells(write(CSV))
    with pytest.raises(InputError, match=r"truncated|JSON parse error|not utf-16"):
        read_cells(write(content[:-31], f"cut.{extension}"))


def test_workbook_with_two_sheets_needs_option(write):
    path = write(build_workbook(["May", "June"]), "events.xlsx")
    assert "--sheet June" in capture_error_message("backbone", path)
    assert read_cells(path, sheet="June") == read_cells(write(CSV))


def test_workbook_output_is_reproducible(write, tmp_path):
    outputs = [tmp_path / "a.xlsx", tmp_path / "b.xlsx"]
    for output in outputs:
        invoke_command("backbone", write(CSV), "--method", "svn", "--all", "-o", output)
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


def test_encoding_option_leaves_utf8_file_unchanged(write):
    paths = [write("i,j,t\nRené,Åsa,1\n".encode(name), f"{name}.csv") for name in ("utf-8", "cp1252", "utf-16")]
    assert read_cells(paths, encoding="cp1252") == [("René", "Åsa", 1, 3)]


def test_json_lines_keep_zones_and_expand_lists(write):
    path = write('{"from": "a", "to": ["b", "c"], "time": "2021-05-01T12:00:00+02:00"}\n{"from": "a", "to": []}\n')
    time = pd.Timestamp("2021-05-01 10:00Z")
    assert read_cells(path) == [("a", "b", time, 1), ("a", "c", time, 1)]


def test_parquet_uuids_are_ids(tmp_path):
    ids = [uuid.UUID(int=2**127 + 11), uuid.UUID(int=2**127 + 12)]
    source, target = (pa.array([value.bytes], pa.uuid()) for value in ids)
    pq.write_table(pa.table({"src": source, "dst": target, "t": [1], "meta": [{"k": 1}]}), tmp_path / "events.parquet")
    assert read_cells(tmp_path / "events.parquet") == [(*map(str, ids), 1, 1)]


GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="node" attr.name="name"/><key id="d1" for="edge" attr.name="WEIGHT"><default>7</default></key>
<graph edgedefault="directed">
<node id="n0"><data key="d0">Ida</data></node><node id="n1"><data key="d0">Jo</data></node>
<node id="n2"><data key="d0">{}</data></node><edge source="n0" target="n1"/>
<edge source="n1" target="n2"><data key="d1">3</data></edge></graph></graphml>"""
GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph>
<attributes class="edge"><attribute id="0" title="calls"/></attributes>
<attributes class="node"><attribute id="0" title="age"/></attributes><nodes><node id="0" label="Ida"/></nodes><edges>
<edge source="0" target="1" start="5" end="7"><attvalues><attvalue for="0" value="4"/></attvalues></edge>
<edge source="1" target="2" weight="6"><attvalues><attvalue for="0" value="8"/></attvalues>
<spells><spell start="1" end="2"/><spell start="6"/></spells></edge></edges></graph></gexf>"""


def test_graphml_defaults_names_and_direction_are_read(write):
    path = write(GRAPHML.format("Kim"))
    assert read_weights(path) == {("Ida", "Jo"): 7, ("Jo", "Kim"): 3}
    assert "add --directed" in run_command("backbone", path, "--method", "mlf").messages
    assert read_weights(write(GRAPHML.format("Ida"))) == {("n0", "n1"): 7, ("n1", "n2"): 3}


def test_gexf_weights_attributes_and_spells_are_read(write):
    path = write(GEXF)
    assert read_weights(path) == {("1", "Ida"): 1, ("1", "2"): 6}
    assert read_weights(path, "--weight", "calls")["1", "Ida"] == 4
    assert [cell[2] for cell in read_cells(path, end="end")] == [1, 6, 5, 6]


def test_matrix_market_size_line_is_not_link(write):
    path = write("%MatrixMarket matrix coordinate real symmetric\n%x\n\n3 3 2\n2 1 4\n3 1 5\n")
    assert read_weights(path) == {("1", "2"): 4, ("1", "3"): 5}


def test_hive_keys_are_columns(write, tmp_path):
    paths = [write(f"i,j,hour\na,b,{day}\n", f"data/date=2021-05-0{day}/part.csv") for day in (1, 2)]
    expected = [("a", "b", pd.Timestamp(2021, 5, day, day), 1) for day in (1, 2)]
    assert read_cells(tmp_path / "data", time="date+hour") == read_cells(paths, time="date+hour") == expected
    assert "--time date+hour" in capture_error_message("backbone", tmp_path / "data")


def test_directory_follows_links_and_names_skipped_files(write, tmp_path):
    for name in ("data/license_plates.csv", "elsewhere/more.csv", "data/_staging/copy.csv", "data/LICENSE"):
        write("i,j,t\na,b,1\n", name)
    write("", "data/empty.csv")
    (tmp_path / "data/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    result = run_command("backbone", tmp_path / "data", "--method", "svn")
    assert result.summary["rows"] == 2
    assert all(name in result.messages for name in ("_staging", "LICENSE", "empty.csv", "loop"))
    for output in ("data/out.csv", "elsewhere/out.csv"):
        assert "inside an input directory" in capture_error_message(
            "backbone", tmp_path / "data", "-o", tmp_path / output
        )
    invoke_command("backbone", tmp_path / "data", "--method", "svn", "-o", tmp_path / "data/_out.csv")


def test_unreadable_subdirectory_is_rejected(write, tmp_path, monkeypatch):
    write(CSV, "data/a.csv"), write(CSV, "data/private/b.csv")
    list_entries = Path.iterdir

    def list_or_deny(path):  # File modes do not restrict the root user.
        if path.name == "private":
            raise PermissionError(13, os.strerror(13))
        return list_entries(path)

    monkeypatch.setattr(Path, "iterdir", list_or_deny)
    assert "private: cannot list the directory" in capture_error_message("backbone", tmp_path / "data")


def test_unclosed_quote_is_parsed_in_linear_time(write, monkeypatch):
    text, block_sizes, build_block = 'i,j,t\na,"b,1\n' + 'a,"",1\n' * 100_000, [], delimited._Block

    def record_block(table, offset, raw):
        block_sizes.append(len(raw))
        return build_block(table, offset, raw)

    monkeypatch.setattr(delimited, "_Block", record_block)
    assert "line 2: a quote opens here" in capture_error_message("backbone", write(text))
    assert sum(block_sizes) < 3 * len(text)


def test_rated_links_keep_false_rows(write):
    events = read_events(write("a b yes\nb c no\n"), Reading(), "rated links", Workspace(1))
    assert (len(events.ids), events.totals.weight) == (3, 1)


@pytest.mark.parametrize("header", ["", "name\n"])
def test_node_ids_are_read_from_one_column(write, header):
    assert read_node_ids(write(header + "Ida Roe\nJo Li\n"), Reading(), Workspace(1)).to_pylist() == [
        "Ida Roe",
        "Jo Li",
    ]
