"""`compare methods`, `compare synthetic` and `resolution`."""

import pandas as pd
import pytest
from support import invoke_command, make_random_events, needs_data, run_command, run_subprocess

from benchmarks.paths import DATA
from tempnet_cli.backbone.registry import BACKBONE_METHODS
from tempnet_cli.partition.registry import PARTITION_METHODS

EVENTS = make_random_events(0, nodes=20, steps=200, rows=2000)


def find_links(*arguments):
    return {tuple(link) for link in run_command("backbone", *arguments).table[["source", "target"]].to_numpy()}


def test_compare_methods_equals_single_runs_and_reads_a_pipe_once(write):
    methods, options = ["eadm-bb", "tfm", "disparity"], ["--alpha", "0.2", "--correction", "none"]
    sweep = run_subprocess("compare", "methods", "-", "--methods", ",".join(methods), "--resolution", "1,5", *options,
                    "-o", output := write("", "sweep.csv"), input=EVENTS.to_csv().encode())  # fmt: skip
    assert sweep.returncode == 0
    table = pd.read_csv(output)
    assert ",".join(table) == "method,resolution,events,significant,jaccard,overlap,relative_error,seconds"
    assert table.method.tolist() == 2 * methods
    for row in table.itertuples():
        arguments = write(EVENTS), "--resolution", row.resolution, *options
        first, links = (find_links(*arguments, "--method", method) for method in (methods[0], row.method))
        assert (row.significant, row.jaccard) == (len(links), pytest.approx(len(first & links) / len(first | links)))
        assert row.overlap == pytest.approx(len(first & links) / min(len(first), len(links)))


def test_resolution_scan_increases_from_the_sampling_period_in_round_steps(write):
    events = write(EVENTS.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(20 * EVENTS.time, "s")))
    options = ["--method", "eadm-bb", "--alpha", 0.2, "--correction", "none"]
    scan = run_command("resolution", events, *options)
    assert scan.table.resolution.tolist() == ["20s", "1min", "2min", "5min"]
    assert scan.table.resolution[scan.table.recommended].item() == scan.summary["recommended"]
    fine, coarse = (find_links(events, "--resolution", resolution, *options) for resolution in ("20s", "1min"))
    assert scan.table.jaccard[1] == pytest.approx(len(fine & coarse) / len(fine | coarse))


@needs_data
@pytest.mark.parametrize("file", ["ants.csv", "baboons_proximity_data.txt.gz", "copenhagen/calls.csv", "enron.csv.gz"])
def test_every_method_and_partition_runs_on_real_data(file):
    options, intervals = [DATA / file, "--resolution", "1h" if file != "ants.csv" else "10s"], ["--intervals", 20]
    table = run_command("compare", "methods", *options, *intervals, "--methods", ",".join(BACKBONE_METHODS)).table
    assert table.method.tolist() == list(BACKBONE_METHODS)
    assert (table.relative_error.dropna() < 0.5).all()
    event_counts = {
        run_command("partition", *options, "--method", name, *intervals * ("intervals" in method.parameters))
        .table.events.sum()
        for name, method in PARTITION_METHODS.items()
    }  # fmt: skip
    assert event_counts == {table.events[table.method == "eadm-bb"].item()}


def test_compare_synthetic_reports_zero_error_for_a_perfect_fit():
    options = ["--nodes", 4, "--steps", 8, "--intervals", 1, "--min-activity", 1, "--repeats", 2]
    errors = run_command("compare", "synthetic", "--methods", "tfm,svn", *options).table.relative_error
    assert errors[0] == pytest.approx(0, abs=1e-12)
    assert errors.isna().tolist() == [False, True]


def test_compare_synthetic_uses_only_temp_dir(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    invoke_command(
        "compare", "synthetic", "--steps", 100, "--repeats", 2, "--temp-dir", tmp_path, "-o", tmp_path / "study.csv"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["study.csv"]
