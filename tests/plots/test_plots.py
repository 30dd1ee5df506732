"""`--plot` and `--describe`."""

from xml.etree import ElementTree

import numpy as np
import pytest
from support import invoke_command, make_random_events, run_command

from tempnet_cli import aggregate_events, find_backbone, find_partition

EVENTS = make_random_events(0, nodes=20, steps=200, rows=2000)
SIGNATURES = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}
JOBS = {
    "backbone": "backbone {events}",
    "empty backbone": "backbone {events} --alpha 1e-300",
    "partition": "partition {events}",
    "resolution": "resolution {events}",
    "aggregate": "aggregate {events} -o {directory}/again",
    "recover": "recover {directory}/node_activity.csv --network {directory}/network.csv --method least-norm",
    "synth": "synth --nodes 20",
    "backbones": "compare backbones {events} {directory}/network.csv",
    "methods": "compare methods {events} --methods svn,mlf --resolution 1,4",
    "activities": "compare activities {directory}/edge_activity.csv {events}",
    "synthetic": "compare synthetic --methods svn --repeats 2 --steps 200 --vary nodes=20,30",
}


@pytest.mark.parametrize(("job", "extension"), list(zip(JOBS, 4 * list(SIGNATURES), strict=False)))
def test_plot_is_byte_reproducible(write, tmp_path, job, extension):
    invoke_command("aggregate", events := write(EVENTS), "-o", tmp_path)
    arguments, plot = JOBS[job].format(events=events, directory=tmp_path).split(), tmp_path / f"plot.{extension}"
    contents = []
    for _ in range(2):
        (invoke_command if "-o" in arguments else run_command)(*arguments, "--plot", plot)
        contents.append(plot.read_bytes())
    assert contents[0] == contents[1]
    assert contents[0].startswith(SIGNATURES[extension])


def test_plots_show_the_result_values():
    partition = find_partition(EVENTS)
    assert partition.plot().axes[0].lines[0].get_ydata()[:-1].tolist() == partition.to_pandas().rate.tolist()
    backbone = find_backbone(EVENTS, "eadm-bb")
    backbone_points = backbone.plot().axes[0].collections[1].get_offsets()
    np.testing.assert_allclose(
        sorted(backbone_points.tolist()), sorted(backbone.to_pandas()[["expected", "weight"]].to_numpy().tolist())
    )
    assert aggregate_events(EVENTS).plot().axes[1].images[0].get_array().sum() == len(EVENTS)


def test_ids_are_not_parsed_as_markup(write, tmp_path):
    names = {1: r"$\frac{$", 2: "<b>&$x$"}
    events = write(EVENTS.astype(object).replace({"source": names, "target": names}))
    run_command("backbone", events, "--method", "eadm-bb", "--plot", tmp_path / "plot.svg")
    assert set(names.values()) <= set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())


def test_description_has_settings_counts_and_citations(write, tmp_path):
    result = run_command(
        "backbone", write(EVENTS), "--method", "eadm-bb", "--describe", "-q", "--correction", "holm", "--resolution", 2
    )
    summary = result.summary
    for part in (
        f"{summary['events']:,} events",
        f"{summary['intervals']} intervals",
        "length 2",
        "Holm",
        "Nonlinear Dynamics",
        "Scargle",
    ):
        assert part in result.messages
    invoke_command("aggregate", write(EVENTS), "-o", tmp_path)
    result = run_command(
        "recover",
        tmp_path / "node_activity.csv",
        "--network",
        tmp_path / "network.csv",
        "--method",
        "sparse",
        "--describe",
    )
    for part in (f"penalty was {result.summary['penalty']:.3g}", "information criterion", "Bagrow & Lehmann (2021)"):
        assert part in result.messages
