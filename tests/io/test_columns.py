"""Column roles are inferred correctly, or the input is rejected."""

import datetime as dt

import click
import numpy as np
import pytest
from support import capture_error_message, invoke_command, run_command

STATIC = ["--method", "mlf"]


def format_lines(rows):
    return rows.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("rows", "options", "columns", "count"),
    [
        (
            "7 1 2 1500000000 / 8 2 1 1500000060 / 9 1 2 1500000120",
            ["--bipartite"],
            "source=1 target=2 weight=3 time=4",
            3,
        ),
        ("5 1 100 / 6 1 2 / 7 2 1 / 8 2 2 / 9 1 1 / 5 2 1", [*STATIC, "--bipartite"], "source=1 target=2 weight=3", 6),
        ("1500000000 1 2 5 / 1500000020 2 1 7", ["--weight", 4], "weight=4 time=1 source=2 target=3", 2),
        ("user1 user2 / user2 user3 / user4 user3", STATIC, "source=1 target=2", 3),
        ("BRCA1 BRCA2 / TP53 MDM2", STATIC, "source=1 target=2", 2),
        (
            "8,3,-2,1500000000 / 8,4,1,1500000060 / 9,7,5,1500000120",
            ["--count", "steps"],
            "source=1 target=2 weight=3 time=4",
            3,
        ),
        ("V1,V2 / ann,bo", STATIC, "source=V1 target=V2", 1),
        ("source,target / source,sink / pump,target", STATIC, "source=source target=target", 2),
        ("from,to,value / a,b,10", STATIC, "source=from target=to weight=value", 1),
        ("caller,callee,call_date,day / a,b,2020-01-01,3", [], "source=caller target=callee time=call_date", 1),
        ("t,i,j,DateTime / 20,1,2,13/06/2019 05:28", [], "source=i target=j time=t", 1),
        ("contact_time,day,id1,id2 / 20,1,2,3", [], "source=id1 target=id2 time=contact_time", 1),
        ("time,p1,p2,class1,class2 / 1,a,b,x,y", [], "source=p1 target=p2 time=time", 1),
        ("time,receiver,initiator / 1,a,b", [], "time=time source=initiator target=receiver", 1),
        ("user,item,timestamp / 1,1,5", [], "source=user target=item time=timestamp", 1),
        ("from,to,time, / 1,5,6,100, / 2,6,7,200,", [], "source=from target=to time=time", 2),
        ("from to time / 2 5 6 10 / 5 6 7 11 / 9 5 7 14", [], "source=from target=to time=time", 3),
        ("0,1,2 / 5,6,1500000000 / 6,7,1500000020", [], "source=1 target=2 time=3", 2),
        ("Primary school 2009 / source target time / a b 10 / b c 11", [], "source=source target=target time=time", 2),
        ("# made by x, v2, 2020 / i,j,t / a,b,10 / b,c,11", [], "source=i target=j time=t", 2),
        ("i,j,t,note / a,b,1,x / ,,,, / b,c,2,y", [], "source=i target=j time=t", 2),
    ],
)
def test_column_roles_are_inferred(write, rows, options, columns, count):
    summary = run_command("backbone", write(format_lines(rows)), *options).summary
    assert summary["columns"] == dict(pair.split("=") for pair in columns.split())
    assert summary["rows"] == summary["links"] + (rows[:4] == "1500") == count


@pytest.mark.parametrize(
    "rows",
    [
        "i,j,date,time / a,b,2020-01-01,830",
        "i,j,date,hour / a,b,2020-01-01,8",
        "i,j,year,month,day / a,b,2020,1,31",
    ],
)
def test_time_split_over_numeric_columns_is_rejected(write, rows):
    assert "could each be the time or a part of it" in capture_error_message("backbone", write(format_lines(rows)))


@pytest.mark.parametrize("layout", ["uvt", "uvwt", "tuv", "uvw"])
@pytest.mark.parametrize("is_bipartite", [False, True])
def test_random_headerless_files_are_never_misread(write, layout, is_bipartite):
    generator, accepted_count = np.random.default_rng(0), 0
    for _ in range(60):
        size, users = generator.choice([40, 400]), generator.choice([30, 300])
        u, v = generator.integers(1, [[users], [generator.choice([5, 12]) if is_bipartite else users]], (2, size))
        t = generator.choice([0, 1_500_000_000]) + generator.integers(generator.choice([50, 5000]), size=size)
        columns = {"u": u, "v": v, "w": generator.integers(1, 6, size), "t": t}
        rows = np.unique(u * 1000 + v, return_index=True)[1] if layout == "uvw" else np.flatnonzero(u != v)
        rows = rows[np.argsort(generator.choice([t, u, generator.random(size)])[rows], kind="stable")]
        path = write("".join(" ".join(str(columns[name][row]) for name in layout) + "\n" for row in rows))
        try:
            actual = run_command(
                "backbone", path, *STATIC * (layout == "uvw"), *["--bipartite"] * is_bipartite
            ).summary["columns"]
        except click.ClickException:
            continue
        roles = {"u": "source", "v": "target", "w": "weight", "t": "time"}
        assert actual == {roles[name]: str(index + 1) for index, name in enumerate(layout)}
        accepted_count += 1
    assert accepted_count >= 25


@pytest.mark.parametrize(
    ("first", "second", "hour_difference"),
    [("1/13/2020 2:30 AM", "1/13/2020 2:30 PM", 12), ("2020-01-01 10:00:00 +0200", "2020-01-01 10:00:00 -0500", 7)],
)
def test_time_parts_separated_by_spaces_are_joined(write, first, second, hour_difference):
    assert (
        run_command("partition", write(f"1 2 {first}\n1 3 {second}\n")).summary["resolution"] == f"{hour_difference}h"
    )


def test_decimal_mark_is_inferred_per_column(write):
    path = write(format_lines("source;target;weight;room / a;b;1,250;2.1 / b;c;2,125;2.1"))
    result = run_command("backbone", path, *STATIC)
    assert result.summary["events"] == 3.375
    assert "not used: room" in result.messages


@pytest.mark.parametrize("other", ["% sym\n1500000060 1 1 2\n", "% bip\n1 2 1 1500000060\n"])
def test_headerless_files_with_different_layouts_are_rejected(write, other):
    assert "disagree" in capture_error_message(
        "backbone", write("% sym\n1 2 1 1500000000\n"), write(other, "other.txt")
    )


@pytest.mark.parametrize(
    ("rows", "ids", "time"),
    [
        (",t,1,2 / 0,10,3,3", "1 2", 10),
        ("day,1,2 / 10,3,3", "1 2", 10),
        ("time,n,m / 10,3,3", "m n", 10),
        ("time,site_a,site_b / 10,3,3", "site_a site_b", 10),
        ("Date,2020-01-05 / time,a,b / 10,3,3 / 20,0,0", "a b", 10),
        ("date,time,a,b / 2020-01-01,10:00,3,3", "a b", f"{dt.datetime(2020, 1, 1, 10):%F %H:%M}"),
        ("id,person,time,count / 1,a,10,3 / 2,b,10,3", "a b", 10),
    ],
)
def test_node_activity_layout_is_inferred(write, rows, ids, time):
    network = write("source target\n" + ids, "network.txt")
    table = run_command("recover", write(format_lines(rows)), "--network", network).table
    assert table.iloc[:, :5].to_numpy().tolist() == [[*ids.split(), time, 3, True]]


def test_comparison_reads_estimate_in_format_of_truth(write, tmp_path):
    events = write(
        format_lines("user_id,item_id,timestamp / 1,1,01/02/2020 / 1,2,02/02/2020 / 2,1,03/02/2020 / 2,1,03/02/2020")
    )
    invoke_command("aggregate", events, "-o", tmp_path, *(pattern := ["--time-format", "%d/%m/%Y"]))
    assert (
        run_command(
            "compare", "activities", events, tmp_path / "edge_activity.csv", *pattern
        ).table.relative_error.item()
        == 0
    )
    assert "--bipartite" in capture_error_message("compare", "backbones", events, tmp_path / "network.csv")


def format_weighted_links(header, separator=","):
    random = np.random.default_rng(0)
    source, target = np.divmod(np.sort(random.choice(1600, 300, replace=False)), 40)
    rows = zip(source, target, random.zipf(2, 300), strict=True)
    return header + "".join(separator.join(map(str, row)) + "\n" for row in rows)


def test_headerless_counts_are_not_read_as_times(write):
    path = write(format_weighted_links("", " "))
    assert all(part in capture_error_message("backbone", path) for part in ("--time", "static filter"))
    assert run_command("backbone", path, *STATIC).summary["columns"]["weight"] == "3"
    assert run_command("backbone", path, "--time", 3).summary["columns"]["time"] == "3"


@pytest.mark.parametrize("name", ["passengers", "2020", "0"])
def test_weights_under_unknown_name_are_not_ignored(write, name):
    expected = run_command("backbone", write(format_weighted_links("source,target,weight\n")), *STATIC, "--all").text
    path = write(format_weighted_links(f"source,target,{name}\n"))
    assert "--weight" in capture_error_message("backbone", path, *STATIC)
    assert "weight" not in run_command("backbone", path, *STATIC, "--count", "events").summary["columns"]
    assert run_command("backbone", path, *STATIC, "--all", "--weight", name).text == expected


def test_headerless_columns_with_different_zero_padding_are_not_the_endpoints(write):
    rows = "".join(
        f"{k * 5 % 23 + 1},{k * 7 % 41:04},{k * 11 % 97 + 41:04},{1_600_000_000 + 1000 * k}\n" for k in range(20)
    )
    assert "the node ids could be in the columns 1 and 2" in capture_error_message("backbone", write(rows))
