"""Ambiguous, invalid or oversized input gets a message that names the location, the cause and the remedy."""

import gzip
import io
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from support import capture_error_message, make_random_events, run_command

HEADER = "source,target,time,weight\n"
VALID_ROWS = "".join(f"a{n % 7},b{n % 5},{n},1\n" for n in range(300))
COUNT_WEIGHTS = ["--method", "mlf", "--count", "events", "--since", "0"]
BAD_ROWS = {
    "a,b": ["found 2"],
    "a,b,3,1,5": ["found 5"],
    "a,,3,1": ["'target'", "missing"],
    " ,b,3,1": ["'source'", "missing"],
    "a,b,,1": ["'time'", "missing"],
    "a,b,NaN,1": ["'time'", "'NaN'"],
    "a,b,inf,1": ["'time'", "'inf'"],
    "a,b,1e30,1": ["'time'", "'1e30'"],
    "a,b,3,-2": ["'weight'", "negative"],
    "a,b,3,many": ["'weight'", "'many'"],
    "a,b,3,nan": ["'weight'", "finite"],
    "a,b,3,": ["'weight'"],
}


@pytest.mark.parametrize("row", BAD_ROWS)
@pytest.mark.parametrize(("preceding_count", "line_ending"), [(0, "\n"), (1, "\r\n"), (200, "\n"), (200, "\r\n")])
def test_bad_row_is_reported_or_skipped_on_request(write, row, preceding_count, line_ending):
    lines = VALID_ROWS.splitlines(keepends=True)
    path = write(
        "".join(["# notes\n", HEADER, *lines[:preceding_count], "\n", row, "\n", *lines[preceding_count:]]).replace(
            "\n", line_ending
        )
    )
    message = capture_error_message("backbone", path, *COUNT_WEIGHTS)
    for phrase in (f"events.csv, line {preceding_count + 4}", "--skip-bad-rows", *BAD_ROWS[row]):
        assert phrase in message
    skipped = run_command("backbone", path, "--all", "--skip-bad-rows", *COUNT_WEIGHTS)
    assert skipped.text == run_command("backbone", write(HEADER + VALID_ROWS), "--all", *COUNT_WEIGHTS).text
    assert skipped.summary["dropped"]["bad_rows"] == 1
    assert "1 row skipped" in skipped.messages


def build_two_file_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", VALID_ROWS)
        archive.writestr("b.csv", VALID_ROWS)
    return buffer.getvalue()


CLEAN = (HEADER + VALID_ROWS).encode()
CASES = {
    "empty": ("", [], ["the file is empty"]),
    "only comments": ("# nothing\n\n", [], ["the file is empty"]),
    "header only": (HEADER, [], ["no rows"]),
    "only self-loops": ("i,j,t\n1,1,5\n2,2,6\n", [], ["self-loop", "--bipartite"]),
    "empty window": (CLEAN, ["--since", "5000"], ["--since"]),
    "day or month": ("i,j,t\na,b,01/02/2024\na,b,03/04/2024\n", [], ["line 2", "'01/02/2024'", "--time-format"]),
    "both orders": (
        "i,j,t\na,b,13/02/2024\na,b,14/02/2024\na,b,02/13/2024\n",
        ["--skip-bad-rows"],
        ["line 4", "day first"],
    ),
    "no such day": ("i,j,t\na,b,2023-02-28\na,b,2023-02-29\n", [], ["line 3", "not a date"]),
    "some zones": (
        "i,j,t\na,b,2023-02-28T10:00Z\na,b,2023-02-28T11:00\n",
        [],
        ["line 3", "has no time zone, and other rows do"],
    ),
    "dates or numbers": ("i,j,t\na,b,20230131\na,b,20230201\n", [], ["column 't'", "--time-format", "--time-unit"]),
    "thousands or decimals": ('i,j,t,w\na,b,1,"1,234"\n', COUNT_WEIGHTS, ["line 2", "'1,234'", "--decimal-mark"]),
    "thousands or decimals among semicolons": ("i;j;t\na;b;980\na;b;1.200\n", [], ["line 3", "--decimal-mark"]),
    "ambiguous columns": ("1 2 3\n3 1 2\n2 3 1\n1 3 2\n", [], ["no header", "--source", "--time"]),
    "ambiguous time and weight": ("a b 3 5\nb c 1 2\na c 2 4\n", [], ["--time"]),
    "unknown names": ("x,y,z\na,b,3\n", [], ["'x', 'y', 'z'", "--source"]),
    "no time": ("source,target\na,b\n", [], ["--time"]),
    "one column": ("a\nb\n", [], ["--delimiter"]),
    "absent column": (CLEAN, ["--time", "when"], ["--time when", "'weight'"]),
    "repeated name": ("i,j,t,t\na,b,1,2\n", [], ["two columns", "--time"]),
    "milliseconds": ("i,j,t\na,b,1600000000000\n", ["--resolution", "5min"], ["--time-unit ms"]),
    "Latin-1": (CLEAN + "Zoë,b,1,1\n".encode("cp1252"), [], ["line 302", "UTF-8", "--encoding"]),
    "late Latin-1": (CLEAN + 9 * VALID_ROWS.encode() + "Zoë,b,1,1\n".encode("cp1252"), [], ["line 3002", "--encoding"]),
    "UTF-16 without a BOM": (CLEAN.decode().encode("utf-16-le"), [], ["line 1", "--encoding"]),
    "wrong encoding": (CLEAN + b"\x81", ["--encoding", "cp1252"], ["--encoding"]),
    "open quote": (
        HEADER + VALID_ROWS + 'a,"b,3,1\n' + VALID_ROWS,
        [],
        ["line 302", "is not closed at the end of its field"],
    ),
    "open quote at the end": (
        HEADER + VALID_ROWS + 'a,b,3,"1\n',
        [],
        ["line 302", "is not closed at the end of its field"],
    ),
    "two stray quotes": (
        HEADER + VALID_ROWS + '"a,b,3,1\n' + VALID_ROWS + '"c,d,4,1\n',
        [],
        ["line 302", "is not closed at the end of its field"],
    ),
    "a first row that is short": ("a,b\n" + VALID_ROWS, [], ["line 1", "found 2"]),
    "all rows too wide": (HEADER + VALID_ROWS.replace("\n", ",5\n"), [], ["line 2", "found 5"]),
    "truncated gzip": (gzip.compress(CLEAN)[:-30], [], ["is truncated, damaged or"]),
    "truncated xz": (lzma.compress(CLEAN)[:-30], [], ["is truncated, damaged or"]),
    "truncated zstd": (pa.compress(CLEAN, "zstd", asbytes=True)[:-30], [], ["is truncated, damaged or"]),
    "truncated zip": (build_two_file_zip()[:-30], [], ["is truncated, damaged or"]),
    "truncated Parquet": (make_random_events(0).to_parquet()[:-30], [], ["is truncated, damaged or"]),
    "null in Parquet": (
        pd.DataFrame({"i": ["a", None], "j": "b", "t": 1}).to_parquet(),
        [],
        ["row 2", "'i'", "missing"],
    ),
    "end before start": ("i,j,t,e\na,b,5,4\n", ["--end", "e"], ["line 2", "'4' is before the row's start"]),
    "long line": (HEADER + "a" * 17_000_000, [], ["line 2", "16,000,000"]),
}


@pytest.mark.parametrize("case", CASES)
def test_invalid_input_message_names_file_and_cause(write, case):
    content, options, phrases = CASES[case]
    message = capture_error_message("backbone", write(content), *options)
    for phrase in ("events.csv", *phrases):
        assert phrase in message


@pytest.mark.parametrize(
    ("content", "options", "expected_phrase"),
    [
        ("i,j,t\na,b,0\na,b,1\na,b,4e18\n", [], "--resolution"),
        ("i,j,t\na,b,0.1234567890123456\na,b,77.5\na,b,1e4\n", [], "--resolution"),
        ("i,j,t,e\na,b,0,1\na,b,0,1e12\n", ["--end", "e"], "--resolution"),
        (CLEAN, ["--resolution", "5m"], "5min"),
        (CLEAN, ["--resolution", "0"], "positive"),
        (CLEAN, ["--since", "soon"], "--since soon must be a number"),
        (CLEAN, ["--since", "9", "--until", "3"], "earlier"),
        (CLEAN, ["--alpha", "nan"], "must be above 0 and at most 1"),
        (CLEAN, ["--encoding", "klingon"], "--encoding klingon is not a known text encoding"),
        (CLEAN, ["--delimiter", "::"], "must be one ASCII character"),
        (CLEAN, ["--time-format", "%Q"], "is not a valid pattern"),
        (CLEAN, ["--memory-limit", "lots"], "2GB"),
        (CLEAN, ["--temp-dir", "absent"], "for temporary files: No such file"),
        (CLEAN, ["--method", "eadm", "--partition", "absent"], "bb-astropy"),
        (CLEAN, ["--method", "svn", "--activities", "unwritten.csv"], "no activities"),
    ],
)
def test_invalid_option_or_exceeded_limit_is_reported(write, content, options, expected_phrase):
    assert expected_phrase in capture_error_message("backbone", write(content), *options)


@pytest.mark.parametrize(
    "other",
    ["from,to,time,weight\na,b,1,1\n", "source,target,time\na,b,1\n", "a,b,1,1\n", HEADER + "a,b,2020-01-01,1\n"],
)
def test_files_with_different_columns_are_rejected(write, other):
    message = capture_error_message("backbone", write(CLEAN), write(other, "other.csv"))
    assert all(phrase in message for phrase in ("disagree", "events.csv", "other.csv"))


def test_missing_or_repeated_file_is_rejected(write):
    assert "absent.csv: no such file" in capture_error_message("backbone", "absent.csv")
    assert "twice" in capture_error_message("backbone", write(CLEAN), write(CLEAN))


def test_options_resolve_ambiguous_input(write):
    path = write("1 2 3\n3 1 2\n2 3 1\n1 3 2\n")
    assert run_command("backbone", path, "--time", 1).summary["columns"] == {"time": "1", "source": "2", "target": "3"}
    path = write('i,j,t,w\na,b,1,"1,234"\n')
    assert run_command("backbone", path, "--method", "mlf", "--decimal-mark", "comma").summary["events"] == 1.234
    assert run_command("backbone", path, "--method", "mlf", "--decimal-mark", "point").summary["events"] == 1234
    path = write("left,right\na,b\n")
    assert run_command("backbone", path, "--method", "mlf", "--header").summary["links"] == 1


def test_empty_backbone_summary_reports_threshold_and_smallest_p_value(write):
    result = run_command("backbone", write(CLEAN), "--method", "eadm-bb")
    assert result.text == "source,target,weight,expected,p_value,log10_p,p_adjusted\n"
    assert f"{0.01 / 35:.3g}" in result.messages
    all_links = run_command("backbone", write(CLEAN), "--method", "eadm-bb", "--all").table
    assert f"{all_links.p_value.min():.3g}" in result.messages
