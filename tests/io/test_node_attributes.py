"""Node attributes are matched to the events' nodes by id."""

import pandas as pd
import pytest
from support import capture_error_message

from tempnet_cli import InputError, Reading, Workspace
from tempnet_cli.events.loader import read_events

EVENTS = "source,target,time\nann,bo,0\nbo,cy,1\n"


def read_attributes(write, source):
    source = write(source, "nodes.txt") if isinstance(source, str) else source
    with Workspace(threads=1) as workspace:
        return read_events(write(EVENTS), Reading(node_attributes=source), "events", workspace).attributes


@pytest.mark.parametrize(
    "source",
    [
        "id,ward,age,score\ncy,007,NA,1\nzed,1,2,3\nann,12,31,0.5\nann,12,31,0.5\nzed,4,5,6\n",
        "\ufeffpupil;ward;age;score\r\n ann ;12;31;0.5\r\ncy;007;;1\r\n",
        pd.DataFrame({"id": ["cy", "ann"], "ward": ["007", "12"], "age": [None, 31], "score": [1, 0.5]}),
    ],
)
def test_rows_follow_the_node_numbers(write, source):
    expected = {"ward": ["12", None, "007"], "age": [31, None, None], "score": [0.5, None, 1.0]}
    assert read_attributes(write, source).table.to_pydict() == expected


def test_values_that_look_like_column_names_are_data(write):
    attributes = read_attributes(write, "pupil,ward,team\nann,A,B\nbo,B,B\ncy,A,A\n")
    assert attributes.table.to_pydict() == {"ward": ["A", "B", "A"], "team": ["B", "B", "A"]}


def test_first_row_with_a_node_id_is_not_a_header(write):
    attributes = read_attributes(write, "bo\t5B\tM\nann\t1A\tF\ncy\t1A\tM\n")
    assert attributes.get_column(2, "group").to_pylist() == ["1A", "5B", "1A"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,ward\nann,A\nbo,A\nann,B\n", "'ann' has two rows with different values in column 'ward': 'A' and 'B'"),
        ("ward,id\nA,ann\nB,bo\n", "no id in the first column is a node"),
        ("id\nann\nbo\n", "need a column of ids, followed by"),
        ("id,ward,ward\nann,C,D\n", "distinct names"),
        ("id,ward\n", "no rows"),
        ("id,ward\nann,A\nbo,A,B,C\ncy,A\n", "line 3"),
    ],
)
def test_invalid_table_is_rejected(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_attributes(write, text)


def test_group_requires_a_value_for_every_node(write):
    events, nodes = write(EVENTS), write("id,ward\nann,A\nbo,\n", "nodes.csv")
    arguments = ["backbone", events, "--node-attributes", nodes]
    message = capture_error_message(*arguments, "--group", "ward")
    assert "2 node(s) have no row or no value for --group ward, such as 'bo', 'cy'" in message
    assert "which has 'ward'" in capture_error_message(*arguments, "--group", "class")
    assert "--node-attributes, which is not given" in capture_error_message("backbone", events, "--group", "ward")
    assert "input" in capture_error_message(*arguments, "-o", nodes)
