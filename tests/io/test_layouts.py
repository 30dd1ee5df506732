"""Files in every supported layout give the same events as a clean file."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import unicodedata
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import make_random_events, needs_data, run_command

from benchmarks.paths import DATA
from tempnet_cli import Reading, Workspace, aggregate_events

EVENTS = make_random_events(0, nodes=20, rows=150).sort_values("time", kind="stable")
EVENTS = EVENTS.assign(time=1_600_000_000 + 20 * EVENTS.time)
ROWS = list(EVENTS.itertuples(index=False))


def format_rows(row, header=""):
    return header + "".join(row.format(u=u, v=v, t=t, n=n, m=n + 1) + "\n" for n, (u, v, t) in enumerate(ROWS))


CLEAN = format_rows("{u},{v},{t}", "source,target,time\n")


def read_cells(source, workspace=None, **options):
    result = aggregate_events(source, reading=Reading(directed=True, **options), workspace=workspace)
    return sorted(tuple(row.values()) for row in result.to_arrow("edge_activity").to_pylist())


EXPECTED = sorted((str(u), str(v), t, w) for (u, v, t), w in EVENTS.groupby(list(EVENTS)).size().items())
SYNONYMS = ["from,to,time", "Sender,Recipient,Timestamp", "CALLER,CALLEE,ts", "id1,id2,contact_time", "i,j,t",
            "node1,node2,time", "FromNodeId,ToNodeId,Time (s)", "person_a,person_b,date", "alice,bob,time"]  # fmt: skip
LAYOUTS = {
    "SNAP": format_rows("{u} {v} {t}"),
    "SNAP with notes": format_rows(
        "{u}\t{v}\t{t}", "# Directed graph: mail.txt\n# Nodes: 20 Edges: 130\n# SRC\tDST\tUNIXTS\n"
    ),
    "KONECT": format_rows("{u} {v}  1\t{t}", "% asym positive\n% 130 20 20\n"),
    "KONECT with fractional times": format_rows("{u}\t{v} 1 {t}.000", "% asym positive\n"),
    "SocioPatterns": format_rows("{t}\t{u}\t{v}\t3B\tMED"),
    "SocioPatterns with numbers for classes": format_rows("{t} {u} {v} 3 4"),
    "Network Repository": format_rows("{u},{v},1,{t}"),
    "Netzschleuder": format_rows("{u},{v},1,{t}", "# source, target, weight, time\n"),
    "TGB": format_rows("{t},{u},{v}", "ts,src,dst\n"),
    "Gephi": format_rows("{u};{v};Directed;{n};;{t};1,0", "Source;Target;Type;Id;Label;Timestamp;Weight\n"),
    "spells": format_rows("{t},{t}9,{u},{v}", "onset,terminus,tail,head\n"),
    "timeordered": format_rows("{u},{v},{t},{t}9", "VertexFrom,VertexTo,TimeStart,TimeStop\n"),
    "pandas index": format_rows("{n},{u},{v},{t}", ",source,target,time\n"),
    "pandas index without a header": format_rows("{n},{u},{v},{t}"),
    "R write.csv": format_rows('"{m}",{u},{v},{t}', '"","source","target","time"\n'),
    "R write.table": format_rows('"{m}" "{u}" "{v}" {t}', '"source" "target" "time"\n'),
    "other order": format_rows("{t},x,{v},{u}", "Time,note,TARGET,source\n"),
    **{names: format_rows("{u},{v},{t}", names + "\n") for names in SYNONYMS},
    "semicolons": format_rows("{u};{v};{t},0", "source;target;time\n"),
    "semicolons without a header": format_rows("{u};{v};{t},0"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": format_rows("  {u:>4}   {v:>4}\t\t{t}  "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line break": CLEAN.rstrip(),
    "BOM": "\ufeff" + CLEAN,
    "BOM without a header": "\ufeff" + format_rows("{u},{v},{t}"),
    "quotes": format_rows('"{u}","{v}","{t}"', '"source","target","time"\n'),
    "spaces": format_rows(" {u} , {v}\u00a0, {t} ", "source , target , time\n"),
    "spaces before quotes": format_rows('"{u}", "{v}", {t}', '"source", "target", "time"\n'),
    "blank rows": "\n\n" + CLEAN.replace("0\n", "0\n\n,,\n  \n"),
    "blank rows with an unused column": format_rows("{u},{v},{t},x\n,,,", "source,target,time,note\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": format_rows("{u},{v},{t},", "source,target,time\n"),
    "trailing separators on some rows": CLEAN.replace("20\n", "20,\n"),
    "trailing separator on the header": CLEAN.replace("time", "time,"),
    "title": "Contacts in ward 3\nExported 2020-09-14, by the clinic\n\n" + CLEAN,
    "padded title": "Contacts,,\nSource,sensors,\n,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments between rows": format_rows("{u} {v} {t}\n# a b\n% a longer note here"),
    "comments between delimited rows": format_rows("{u},{v},{t}\n# checked", "i,j,t\n"),
    "two files joined": CLEAN.replace("\n" + CLEAN.splitlines()[-1], "\nsource,target,time\n" + CLEAN.splitlines()[-1]),
    "quoted line breaks in another column": format_rows('{u},{v},"a\n""b"",\n",{t}', "source,target,note,time\n"),
    "ids that pandas turned into floats": format_rows("{u},{v}.0,{t}", "source,target,time\n"),
    "commas between thousands": format_rows('{u},{v},"{t:,}"', "source,target,time\n"),
    "points between thousands": format_rows("{u};{v};{t:,}", "source;target;time\n").replace(",", "."),
    "spaces between thousands": format_rows("{u};{v};{t:,}", "source;target;time\n").replace(",", "\u00a0"),
    "exponents": format_rows("{u},{v},{t:.9e}", "source,target,time\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_expected_events(write, layout):
    assert read_cells(write(LAYOUTS[layout])) == EXPECTED


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_expected_events_in_tiny_blocks_and_slices(write, layout, monkeypatch):
    monkeypatch.setattr("tempnet_cli.events.scan._MIN_SLICE_BYTES", 1)
    workspace = Workspace(7)
    workspace.task_bytes = 16 * 101
    assert read_cells(write(LAYOUTS[layout]), workspace) == EXPECTED


def compress_zip(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("directory/events.csv", data)
        archive.writestr("__MACOSX/directory/._events.csv", "x")
    return buffer.getvalue()


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": compress_zip,
               "zst": lambda data: pa.compress(data, "zstd", asbytes=True)}  # fmt: skip


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_file_gives_expected_events(write, extension):
    assert read_cells(write(COMPRESSORS[extension](CLEAN.encode()), f"events.csv.{extension}")) == EXPECTED
    assert read_cells(write(COMPRESSORS[extension](EVENTS.to_parquet()), f"events.parquet.{extension}")) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encoding_option_decodes_text(write, encoding):
    path = write("i,j,t\nZoë,Jürgen,1\n".encode(encoding))
    assert read_cells(path, encoding=encoding) == [("Zoë", "Jürgen", 1, 1)]


def test_files_directory_and_memory_tables_give_same_events(write, tmp_path):
    first, second = write(EVENTS[:50], "days/a.csv"), write(EVENTS[50:].iloc[:, ::-1], "days/more/b.csv")
    write("About these files", "days/README.md")
    write("source,target,time\n", "days/quiet.csv")
    write(b"\0", "days/.DS_Store")
    assert read_cells([first, second]) == read_cells(tmp_path / "days") == EXPECTED
    integer_cells = sorted((int(u), int(v), t, w) for u, v, t, w in EXPECTED)
    assert read_cells(EVENTS) == read_cells(pa.table(EVENTS)) == read_cells(EVENTS.astype(float)) == integer_cells


def test_jodie_has_wide_rows_and_two_sets_of_ids(write):
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
    result = run_command("backbone", write(header + "0,0,0.0,0,0.1,-0.2,3\n1,0,36.0,0,0.5,0.5,1\n"), "--all")
    assert (result.summary["nodes"], result.summary["bipartite"]) == (3, True)
    assert result.table[["source", "target"]].to_numpy().tolist() == [["0", "0"], ["1", "0"]]


def test_summary_reports_unused_end_and_weight_columns(write):
    assert "counts at its start" in run_command("backbone", write(LAYOUTS["spells"])).messages
    assert "--count events" in run_command("backbone", write(LAYOUTS["KONECT"])).messages


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize("header", ["", "source,target,time\n"])
def test_ids_are_text(write, delimiter, header):
    rows = [
        ("#tag", "a#b", 1),
        ("007", "7", 2),
        ("NA", "1e3", 3),
        ("%x", "null", 4),
        ('5"', "nan", 5),
        ("#tag", "7", 6),
    ]
    path = write((header + "".join(f"{u},{v},{t}\n" for u, v, t in rows)).replace(",", delimiter))
    assert read_cells(path) == sorted((*row, 1) for row in rows)


@pytest.mark.parametrize("numbers", [("2,5", "1.200", "1.200,5"), ("2.5", "1,200", "1,200.5")])
def test_unambiguous_numbers_determine_decimal_mark(write, numbers):
    path = write("i;j;t;w\n" + "".join(f"a;b;{time};{number}\n" for time, number in enumerate(numbers)))
    assert [cell[3] for cell in read_cells(path)] == [2.5, 1200, 1200.5]


def test_ids_are_normalized_to_nfc(write):
    decomposed = unicodedata.normalize("NFD", "José")
    assert read_cells(write(f"i,j,t\nJosé,Zoe,1\n{decomposed},Zoe,1\n")) == [("José", "Zoe", 1, 2)]


@pytest.mark.parametrize(
    ("ids", "order"),
    [("10 9 -1 007 7", "-1 007 7 9 10"), ("10 9 x", "10 9 x"), (f"{10**30} 9 {2**63}", f"9 {2**63} {10**30}")],
)
def test_ids_sort_numerically_if_all_are_integers(write, ids, order):
    rows = "".join(f"{u},{v},1\n" for u in ids.split() for v in ids.split())
    table = run_command("backbone", write("i,j,t\n" + rows), "--all").table
    assert [table.source[0], *table.target[: len(ids.split()) - 1]] == order.split()


DATETIMES = [dt.datetime(2021, 3, 4, 9, 5), dt.datetime(2021, 3, 28, 14, 30), dt.datetime(2021, 12, 1, 0, 0)]


def read_times(source, **options):
    return [cell[2] for cell in read_cells(source, **options)]


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S.%f", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M",
     "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %H:%M", "%d-%b-%Y %H:%M", "%d-%b-%y %H:%M",
     '"%B %d, %Y %H:%M"', '"%a, %d %b %Y %H:%M:%S"', "%a %b %d %H:%M:%S %Y", "%Y%m%dT%H%M%S"],
)  # fmt: skip
def test_date_format_is_inferred(write, pattern):
    assert read_times(write("i,j,t\n" + "".join(f"a,b,{value:{pattern}}\n" for value in DATETIMES))) == DATETIMES


@pytest.mark.parametrize("header", ["i,j,date,time\n", "i j time\n", ""])
def test_date_and_time_of_day_columns_are_joined(write, header):
    separator = "," if "," in header else " "
    rows = "".join(separator.join(["a", "b", f"{value:%Y-%m-%d}", f"{value:%H:%M}\n"]) for value in DATETIMES)
    assert read_times(write(header + rows)) == DATETIMES


def test_row_after_sample_resolves_date_order(write):
    rows = "a,b,01/02/2021\n" * 9000 + "a,b,13/02/2021\n"
    assert read_times(write("i,j,t\n" + rows)) == [dt.datetime(2021, 2, 1), dt.datetime(2021, 2, 13)]


def test_time_format_resolves_ambiguous_date(write):
    assert read_times(write("i,j,t\na,b,01/02/2021\n"), time_format="%m/%d/%Y") == [dt.datetime(2021, 1, 2)]
    assert read_times(write("i,j,t\na,b,20210102\n"), time_format="%Y%m%d") == [dt.datetime(2021, 1, 2)]


@pytest.mark.parametrize("last", ["2021-03-04T04:30:00-05:30", '"Thu, 4 Mar 2021 10:00:00 GMT"'])
def test_zoned_dates_are_converted_to_utc(write, last):
    path = write(f"i,j,t\na,b,2021-03-04T10:00:00Z\na,b,2021-03-04 11:00+01:00\na,b,{last}\n")
    assert read_cells(path) == [("a", "b", dt.datetime(2021, 3, 4, 10, tzinfo=dt.UTC), 3)]


def test_fractional_and_negative_times_are_exact(write):
    assert read_times(write("i,j,t\na,b,-2.5\na,b,-0.25\na,b,1\n")) == [-2.5, -0.25, 1]
    nanoseconds = [1_600_000_000_000_000_001, 1_600_000_000_000_000_002, 1_600_000_001_000_000_001]
    path = write("i,j,t\n" + "".join(f"a,b,{time}\n" for time in nanoseconds))
    assert read_times(path) == nanoseconds
    assert read_times(path, resolution="1s", time_unit="ns") == nanoseconds[::2]
    path = write("i,j,t\na,b,1650-01-01 00:00:00.25\na,b,1650-01-01 00:00:00.75\n")
    assert [time.microsecond for time in read_times(path)] == [250_000, 750_000]
    for year in (1650, 2020):
        path = write(f"i,j,t\na,b,{year}-01-01T00:00:00.000000001\na,b,{year}-01-01T00:00:00.000000003\n")
        summary = run_command("backbone", path).summary
        assert (summary["origin"], summary["resolution"]) == (f"{year}-01-01T00:00:00.000000001", "2ns")


@pytest.mark.parametrize("kind", [pa.timestamp("ms"), pa.timestamp("ns", "Asia/Tokyo"), pa.date32(), pa.large_string()])
def test_parquet_column_types_are_read(tmp_path, kind):
    days = [dt.datetime(2021, 3, day) for day in (1, 2, 9)]
    times = pa.array(days).cast(kind)
    table = pa.table(
        {"src": pa.array(["a"] * 3).dictionary_encode(), "dst": pa.array([7] * 3, pa.uint8()), "ts": times}
    )
    pq.write_table(table, tmp_path / "events.parquet", row_group_size=2)
    actual = read_cells(tmp_path / "events.parquet")
    assert [(u, v, t.replace(tzinfo=None)) for u, v, t, _ in actual] == [("a", "7", day) for day in days]


@pytest.mark.parametrize("content", ["1 2 5\n1 3 1\n2 3 2\n1 4 1\n", "% sym positive\n1 2 5\n1 3 1\n2 3 2\n1 4 1\n"])
def test_third_column_of_unique_pairs_is_weight(write, content):
    assert run_command("backbone", write(content), "--method", "disparity", "--all").summary["events"] == 9


def test_third_column_of_repeated_pairs_is_time(write):
    assert run_command("backbone", write(LAYOUTS["SNAP"]), "--method", "disparity").summary["columns"]["time"] == "3"


@needs_data
def test_every_public_file_reads_with_no_column_option():
    files = [
        *(path for path in DATA.iterdir() if path.name not in ("README.md", "copenhagen")),
        *DATA.glob("copenhagen/[cs]*"),
    ]
    for path in files:
        columns = run_command("backbone", path, "--resolution", "1h").summary["columns"]
        first = any(word in path.name for word in ("school", "hospital", "museum", "baboons", "calls", "sms"))
        assert (columns["time"] in ("1", "t", "timestamp")) == first, path
    assert (
        run_command("backbone", DATA / "copenhagen" / "fb_friends.csv", "--method", "mlf").summary["columns"]["source"]
        == "user_a"
    )
