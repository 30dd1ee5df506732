"""Input that could be misread gives the right events, or a refusal whose first suggested command gives them."""

import datetime as dt
import shlex
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, run_command

from tempnet_cli import InputError, Reading, Workspace, aggregate_events
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.node_activity import read_node_activity
from tempnet_cli.times.decimal_times import to_decimal_times

PAIRS = [(1, 2), (2, 3), (3, 1), (1, 2), (4, 2), (3, 4), (2, 1), (4, 1), (2, 3), (1, 2), (3, 4), (2, 4)]
EPOCH = 1_700_000_000


def format_rows(header, template, extra_rows=""):
    """Write one row for each of `PAIRS`, with times `n` that count from 0."""
    rows = [
        template.format(u=u, v=v, n=n, t=EPOCH + n, day=n // 4 + 1, second=n % 4, hu=u % 2, hv=v % 2, mu=(u + 1) // 2,
                        mv=(v + 1) // 2, half="AP"[n // 6], hour=n % 6 + 1, record=900 + 7 * n % 12)
        for n, (u, v) in enumerate(PAIRS)
    ]  # fmt: skip
    return "\n".join([header] * bool(header) + rows) + "\n" + extra_rows


def summarize(path, *options):
    summary = run_command(
        "backbone", path, "--method", "svn", "--count", "steps", "--drop-empty-steps", *options
    ).summary
    return tuple(summary[key] for key in ("nodes", "links", "events", "steps"))


def get_first_suggestion(message):
    """Return the options of the first suggested command."""
    line = next(line for line in message.splitlines() if line.startswith(("  ... ", "  tempnet ")))
    arguments = shlex.split(line)
    return arguments[arguments.index("--summary") + 2 :] if "--summary" in arguments else arguments[1:]


EXPECTED = (4, 6, 12, 12)
ACCEPTED = {
    "coordinates": format_rows("x1,y1,x2,y2,bird1,bird2,t", "{n}.5,1.5,2.5,{n}.5,b{u},b{v},{n}"),
    "id and name": format_rows("t,from_stop_name,to_stop_name,from_stop_id,to_stop_id", "{n},s{u},s{v},{u},{v}"),
    "prefixed endpoints": format_rows("SenderKey,RecipientKey,topic,t", "{u},{v},x{n},{n}"),
    "v and w": format_rows("t,v,w", "{n},{u},{v}"),
    "floats in some rows": format_rows("i,j,t", "{u}.0,{v},{n}").replace("\n1.0", "\n1"),
    "exponents from R": format_rows("i,j,t", "{u}e+05,{v}00000,{n}"),
    "exponents with all digits": format_rows("i,j,t", "1.0{u}E+02,10{v},{n}"),
    "exponents from NumPy": format_rows("", "{u:.18e} {v:.18e} {t:.18e}"),
    "AM and PM": format_rows("i,j,period,t", "{u},{v},{half}M,2021-05-01 {hour}:00"),
    "UTC offsets": format_rows("i,j,t,note,offset", "{u},{v},2021-05-01 12:00,x,+{n:02}:00"),
    "ISO hours": format_rows("", "{u} {v} 2021-05-01T{n:02}"),
    "ISO basic format": format_rows("", "{u} {v} 20210501T{n:02}30"),
    "running time beside a day": format_rows("i,j,day,time", "{u},{v},{day},{n}"),
    "two-digit year last": format_rows("i,j,t", "{u},{v},2{day}/03/19 {n}:00"),
    "ratings": format_rows("i,j,t,weight", "{u},{v},{n},-{day}"),
    "KONECT ratings": format_rows("% sym multiweighted", "{u} {v} {second} {n}"),
    "KONECT removals": format_rows("% sym dynamic", "{u} {v} +1 {n}\n{u} {v} -1 5{n}"),
    "signed links": format_rows("i,j,t,sign", "{u},{v},{n},+").replace("0,+", "0,-"),
    "country codes": format_rows("i,j,t", "N{u},N{v},{n}").replace("N1", "NA")
    .replace("N2", "NZ").replace("N3", "NL").replace("N4", "NO"),
    "quoted NA": format_rows('"i","j","t"', '"p{u}","p{v}",{n}').replace("p1", "NA"),
    "commas in names": format_rows("i,j,t", '"Roe, {u}","Roe, {v}",{n}'),
}  # fmt: skip
REFUSED = {
    "times under endpoint names": format_rows("from,to,date,node1,node2", "9:{n:02},10:00,2021-05-01,{u},{v}"),
    "id in two columns": format_rows("house1,id1,house2,id2,t", "{hu},{mu},{hv},{mv},{n}"),
    "two pairs": format_rows("t,ant1,ant2,nest1,nest2", "{n},{u},{v},{hu},{hv}"),
    "names with spaces": format_rows("", "{t} a{hu} b{mu} a{hv} b{mv}"),
    "type before ids": format_rows("", "k{hu} p{u} p{v} {t}"),
    "record id first": format_rows("", "{record} {u} {v} {t}"),
    "classes beside unknown names": format_rows("t,sex1,sex2,giver,taker", "{n},{hu},{hv},p{u},p{v}"),
    "starts and stops": format_rows("t,i,j,state", "{n},{u},{v},up\n5{n},{u},{v},down"),
    "NULL partner": format_rows("i,j,t", "p{u},p{v},{n}", "p1,NULL,20\np2,NULL,21\n"),
    "numeric placeholder": format_rows("i,j,t", "{u},{v},{n}", "-999,2,20\n"),
    "day and seconds": format_rows("i,j,day,time", "{u},{v},{day},{second}"),
    "day and clock": format_rows("i,j,day,time", "{u},{v},{day},10:0{second}"),
    "date and hour": format_rows("i,j,hour,date", "{u},{v},{second},2021-05-0{day}"),
    "year, month and day": format_rows("i,j,year,month,day", "{u},{v},2021,{day},1{second}"),
    "seconds and milliseconds": format_rows("i,j,time,msec", f"{{u}},{{v}},{EPOCH},{{n}}"),
    "day or month first": format_rows("i,j,t", "{u},{v},0{day}.05.2021 {n}:30"),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_unambiguous_table_needs_no_option(write, case):
    assert summarize(write(ACCEPTED[case])) == EXPECTED


@pytest.mark.parametrize("case", REFUSED)
def test_first_suggested_command_gives_expected_network(write, case):
    path = write(REFUSED[case])
    options = get_first_suggestion(capture_error_message("backbone", path))
    assert summarize(path, *options) == EXPECTED


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('from,to,t\nann,"bo|cy",1\nbo,cy,2\n', [], (3, 3, 3, 2)),
        ("from,to,t\na@x.org,\"['b@x.org', 'c@x.org']\",1\na@x.org,['b@x.org'],2\n", [], (3, 2, 3, 2)),
        ("student,course,t\n1,2,1\n2,1,2\n2,3,3\n", [], (5, 3, 3, 3)),
        ("customer,sku,stars,t\n1,2,50,1\n2,1,40,2\n2,3,50,3\n", [], (5, 3, 3, 3)),
        ("i,j,time_min\na,b,0\na,b,59\na,b,60\n", ["--resolution", "1h"], (2, 1, 2, 2)),
        ("i,j,t\na,b,45000\na,b,45006\na,b,45007\n", ["--resolution", "1w"], (2, 1, 2, 2)),
    ],
)
def test_first_suggested_command_resolves_ids_or_unit(write, content, options, expected):
    path = write(content)
    suggestion = get_first_suggestion(capture_error_message("backbone", path, *options))
    assert summarize(path, *options, *suggestion) == expected


@pytest.mark.parametrize(
    ("content", "options", "phrase"),
    [
        (",x,y,z\nx,0,2,1\ny,2,0,5\nz,1,5,0\n", ["--method", "mlf", "--count", "events"], "adjacency matrix"),
        ("0 2 1 4\n2 0 5 1\n1 5 0 3\n4 1 3 0\n", ["--method", "mlf"], "adjacency matrix"),
        ("a b {'weight': 3}\nb c {'weight': 9}\n", ["--method", "mlf"], "attribute dictionary"),
        ("11 12 2\n12 11 1\n11 13 4\n13 11 1\n12 13 3\n", [], "No ordered pair repeats"),
        ("i,j,t\n4.56789E+15,12,1\n12,13,2\n", [], "is damaged"),
        ("i,j,t\n1.23457e+06,12,1\n12,13,2\n", [], "is damaged"),
        (f"i,j,t\na,b,{EPOCH}\na,b,{EPOCH}000\n", [], "the times mix units"),
        ("i,j,t\na,b,21/03/01\na,b,21/03/09\na,b,21/04/20\n", [], "--time-format %y/%m/%d"),
        ("i,j,t,tz\na,b,2021-05-01 10:00,CET\na,b,2021-05-01 10:00,EST\n", [], "UTC offset"),
        ("i,j,t\na,b,2021-05-01\na,b,now\n", ["--time-format", "%F"], "'now' does not match"),
        ("i,j,t,length\na,b,0,5\n", ["--end", "length"], "--duration length"),
        ('"i","j","t"\n"a","b",1\n"a",NA,2\n', [], "--missing-ids NA"),
        ("target,significant\na,true\n", ["--method", "mlf"], "which column holds the source"),
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", [], "Pajek is not supported"),
        ('{"nodes": [{"id": 1}], "links": []}', [], "a JSON document"),
        ("When,Bat1ID,Bat2ID,Time\n", [], "no rows"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 4\n", ["--method", "mlf"], "declares 2 entries"),
    ],
)
def test_misleading_input_is_rejected_with_cause(write, content, options, phrase):
    assert phrase in capture_error_message("backbone", write(content), *options)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("i,j,t", "{u},{v},{t}"), ("i,j,t", "{u},{v},{t}000000")),
        (("i,j,t", "{u},{v},{t}"), ("i,j,t", "00{u},00{v},{t}")),
        (("", "{u} {v} 1{n:02}"), ("", "2{n:02} {u} {v}")),
    ],
)
def test_files_that_differ_in_unit_id_spelling_or_order_are_rejected(write, first, second):
    paths = write(format_rows(*first)), write(format_rows(*second), "other.csv")
    assert "disagree" in capture_error_message("backbone", *paths)


def test_unnamed_weights_of_repeated_pairs_need_option(write):
    path = write("from,to,trips\na,b,30\nb,c,4\na,b,12\n")
    options = get_first_suggestion(capture_error_message("backbone", path, "--method", "mlf"))
    assert run_command("backbone", path, "--method", "mlf", *options).summary["events"] == 46


def test_semicolon_file_with_two_thousands_separators_has_decimal_point(write):
    rows = "i;j;w\na;b;2,500\n{}b;c;1,000,000\n"
    assert run_command("backbone", write(rows.format("")), "--method", "mlf").summary["events"] == 1_002_500
    assert "--decimal-mark" in capture_error_message("backbone", write(rows.format("a;c;1\n" * 200)), "--method", "mlf")


def test_error_names_first_bad_line_and_counts_all(write, monkeypatch):
    monkeypatch.setattr("tempnet_cli.events.scan._MIN_SLICE_BYTES", 1)
    valid_rows = "a,b,1\n" * 100
    path = write(f"i,j,t\n{valid_rows}a,b,x\n,b,1\n{valid_rows}a,b\n{valid_rows}a,b,\n")
    with pytest.raises(InputError, match=r"line 102, column 't'.*In total, 4 rows are invalid"):
        read_events(path, Reading(), "events", Workspace(3))


def read_cell_times(source, **options):
    return aggregate_events(source, reading=Reading(**options)).to_arrow("edge_activity")["time"].to_pylist()


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("t,duration\na,b,10,3", {"duration": "duration", "resolution": 1}, [10, 11, 12]),
        ("t,e\na,b,0,2\nb,c,1,\nc,d,2,4", {"end": "e"}, [0, 1, 1, 2, 3, 2, 3]),
        ("t,e\na,b,0,Inf\nc,d,2,NA", {"end": "e", "since": 1, "resolution": 1}, [1, 2, 3, 2, 3]),
        ("t\na,b,2019-12\na,b,2020-02", {"since": "2020-01", "resolution": 1}, ["2020-02"]),
        ("t\na,b,86400", {"time_format": "%s"}, [dt.datetime(1970, 1, 2, tzinfo=dt.UTC)]),
        ("t\na,b,2021-05-01 10:00:05", {"time_format": "%F %T"}, [dt.datetime(2021, 5, 1, 10, 0, 5)]),
    ],
)
def test_time_options_give_expected_steps(write, rows, options, expected):
    assert read_cell_times(write(f"i,j,{rows}\n"), **options) == expected


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("t,duration_min\na,b,2021-05-01 23:00,120", {"duration": "duration_min"}),
        ("t,d\na,b,2021-05-01 23:00,02:00:00", {"duration": "d"}),
        ("date,start,end\na,b,2021-05-01,23:00,01:00", {"end": "end"}),
        ("date,start,last_date,end\na,b,2021-05-01,23:00,2021-05-02,01:00", {"end": "last_date+end"}),
    ],
)
def test_spell_lasts_past_midnight(write, rows, options):
    expected = [dt.datetime(2021, 5, 1, 23), dt.datetime(2021, 5, 2)]
    assert read_cell_times(write(f"i,j,{rows}\n"), resolution="1h", **options) == expected


def test_timedelta_column_is_duration():
    frame = pd.DataFrame({"i": ["a"], "j": "b", "t": 0, "length": pd.Timedelta(seconds=2)})
    assert read_cell_times(frame, duration="length", resolution=1) == [0, 1]


@pytest.mark.parametrize("decimal_count", [5, 8, 11])
def test_serial_dates_fall_in_their_own_hour(write, decimal_count):
    rows = "".join(f"a,b,{45000 + hour / 24:.{decimal_count}f}\n" for hour in range(1, 49))
    assert summarize(write("i,j,t\n" + rows), "--time-unit", "d", "--resolution", "1h") == (2, 1, 48, 48)


def test_scaled_times_equal_exact_fractions():
    generator = np.random.default_rng(0)
    for factor in map(Fraction, (60, 86_400_000_000, "1/1000", "1/60", "1/1000000000")):
        time = Fraction(int(generator.integers(-(10**18), 10**18)), 10**12)
        assert to_decimal_times(time).scale(factor).get_time(0) == to_decimal_times(time * factor).get_time(0)


@pytest.mark.parametrize(("other_id", "has_warning"), [("IDA", True), ("Ida.", True), ("Ina", False)])
def test_summary_warns_of_nearly_equal_ids(write, other_id, has_warning):
    messages = run_command("backbone", write(f"i,j\nIda,Jo\n{other_id},Jo\n"), "--method", "mlf").messages
    assert ("nearly equal" in messages) == has_warning


def test_node_activity_ids_lose_float_suffix(write):
    activity = read_node_activity(write("node,time,activity\n1.0,1,2\n1,2,2\n2.0,1,2\n"), Reading(), Workspace(1))
    assert activity.ids.to_pylist() == ["1", "2"]
