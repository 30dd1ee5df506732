"""The counts and tails that independent implementations gave on the public data."""

import csv

import numpy as np
import pytest
from support import needs_data, read_table, run_command

from benchmarks.paths import DATA

pytestmark = needs_data
COUNTS = DATA.parent / "reference-counts.csv"
ROWS = list(csv.DictReader(COUNTS.read_text().splitlines())) if COUNTS.exists() else []


def get_options(row):
    empty = ["--drop-empty-steps"] * (row["drop_empty_steps"] == "True")
    return [
        DATA / row["file"],
        "--resolution",
        f"{row['resolution_s']}s",
        *row["options"].split(),
        *empty,
        "--origin",
        "first",
    ]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['file']}-{row['resolution_s']}-{row['drop_empty_steps']}")
def test_backbone_sizes_match_the_reference(row):
    columns = {
        "eadm-bb": ["--method", "eadm-bb"],
        "eadm-bb-astropy": ["--method", "eadm", "--partition", "bb-astropy"],
        **{method: ["--method", method] for method in ("eadm-1", "svn", "tfm", "tfm-rhythm")},
        "disparity_0.05": ["--method", "disparity", "--alpha", "0.05", "--count", "steps"],
        "eadm-bb_episodes": ["--method", "eadm-bb", "--count", "episodes", "--gap", f"{row['resolution_s']}s"],
    }
    actual = {
        name: run_command("backbone", *get_options(row), *options).summary
        for name, options in columns.items()
        if row[name]
    }
    sizes = ("nodes", "events", "links", "steps", "intervals")
    assert {size: actual["eadm-bb"][size] for size in sizes} == {size: int(row[size]) for size in sizes}
    assert {name: summary["significant"] for name, summary in actual.items()} == {
        name: int(row[name]) for name in actual
    }


@pytest.mark.skipif(not ROWS, reason="the reference values are not beside $TEMPNET_DATA")
def test_link_scores_match_the_reference():
    reference = read_table(DATA.parent / "reference-links.csv")
    actual = run_command("backbone", DATA / "primaryschool.csv.gz", "--method", "eadm-bb", "--all").table
    both = reference.merge(actual, on=["source", "target"], suffixes=("", "_actual"))
    assert len(both) == len(reference)
    for column in ("weight", "expected", "log10_p"):
        np.testing.assert_allclose(both[f"{column}_actual"], both[column], rtol=1e-9)
