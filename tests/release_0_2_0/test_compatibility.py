"""Files written by release 0.2.0 open, and the commands and calls in its manual run.

That release wrote everything in files/ from files/events.csv, which is random:

    backbone events.csv --alpha 0.5 --correction none --all -o backbone.EXTENSION
    backbone events.csv --bipartite --all -o bipartite.EXTENSION
    partition events.csv --method equal --intervals 3 -o partition.csv
    backbone events.csv --method eadm --partition partition.csv --all -o eadm.csv
    aggregate events.csv -o .
    recover node_activity.csv --network network.csv --method least-norm -o recovered.csv
    synth --nodes 6 --steps 20 --intervals 2 -o synth.parquet
"""

from pathlib import Path

import pandas as pd
import pytest
from support import invoke_command, read_table, run_command

import tempnet_cli as tn

FILES = Path(__file__).with_name("files")
# From the README, the tutorial, examples/study.mk and examples/slurm_array.sh.
COMMANDS = """
backbone --method eadm-bb contacts.csv -o backbone.csv --plot backbone.png
compare backbones backbone.csv --truth planted.csv
backbone contacts.csv -o backbone.csv --plot backbone.png
partition contacts.csv -o intervals.csv --plot intervals.png
backbone contacts.csv --method svn -o svn.csv
compare backbones backbone.csv svn.csv --truth planted.csv
compare methods contacts.csv --methods eadm-bb,eadm-nodes,svn,disparity --resolution 1,5,20
resolution contacts.csv
backbone contacts.csv -o backbone.gexf --summary run.json --describe
aggregate contacts.csv -o parts
recover parts/node_activity.csv --network parts/network.csv -o edges.csv --diagnostics steps.csv
compare activities parts/edge_activity.csv edges.csv --plot recovery.png
backbone edges.csv --method disparity --alpha 0.1 -o recovered-backbone.csv
backbone contacts.csv --method eadm-nodes --resolution 1 -o nodes.csv --summary nodes.json
backbone contacts.csv --method disparity --resolution 1 -o disparity.csv --summary disparity.json
compare backbones backbone.csv nodes.csv svn.csv disparity.csv -o agreement.csv --plot agreement.png
backbone contacts.csv --resolution 1min -o 1min.parquet --summary 1min.json
"""


def get_link_weights(table, is_directed=False):
    make_key = tuple if is_directed else frozenset
    return {make_key(link): weight for *link, weight in table[["source", "target", "weight"]].to_numpy().tolist()}


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "tsv.gz", "parquet", "graphml", "gexf"])
def test_backbone_file_keeps_its_links_weights_and_selection(extension):
    expected, path = read_table(FILES / "backbone.csv"), FILES / f"backbone.{extension}"
    assert get_link_weights(run_command("backbone", path, "--method", "threshold", "--all").table) == get_link_weights(
        expected
    )
    row = run_command("compare", "backbones", path, "--truth", FILES / "backbone.csv").table.iloc[0]
    assert 0 < row["size"] == row["correct"] == expected.significant.sum() < len(expected)


@pytest.mark.parametrize("extension", ["csv", "graphml", "gexf"])
def test_bipartite_file_keeps_its_ids(extension):
    table = run_command(
        "backbone", FILES / f"bipartite.{extension}", "--bipartite", "--method", "threshold", "--all"
    ).table
    assert get_link_weights(table, True) == get_link_weights(read_table(FILES / "bipartite.csv"), True)


def test_partition_file_gives_the_same_backbone():
    options = ["--method", "eadm", "--partition", FILES / "partition.csv", "--all"]
    pd.testing.assert_frame_equal(
        run_command("backbone", FILES / "events.csv", *options).table, read_table(FILES / "eadm.csv"), rtol=1e-12
    )


def test_aggregate_files_give_the_same_recovery():
    options = ["--network", FILES / "network.csv", "--method", "least-norm"]
    recovered = run_command("recover", FILES / "node_activity.csv", *options).table
    pd.testing.assert_frame_equal(recovered, read_table(FILES / "recovered.csv"), rtol=1e-6)


def test_event_files_keep_every_row():
    assert tn.aggregate_events(FILES / "edge_activity.csv").to_pandas().equals(read_table(FILES / "network.csv"))
    assert tn.aggregate_events(FILES / "synth.parquet").to_pandas().weight.sum() == len(
        pd.read_parquet(FILES / "synth.parquet")
    )


def test_documented_commands_run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    invoke_command("synth", "--nodes", 15, "--steps", 200, "-o", "contacts.csv", "--truth", "planted.csv")
    for arguments in map(str.split, COMMANDS.strip().splitlines()):
        invoke_command(*arguments)
        assert Path(arguments[arguments.index("-o") + 1]).exists() if "-o" in arguments else capfd.readouterr().out


def test_documented_calls_return_the_documented_tables():
    recipe = tn.Recipe(nodes=15, steps=200)
    synthetic = tn.synthesize(recipe)
    events = synthetic.to_pandas()
    with tn.Workspace(threads=1, memory_limit="2GB", temp_dir=None, scheduler=None) as workspace:
        options = {"reading": tn.Reading(resolution=5), "significance": tn.Significance(alpha=0.05), "seed": 1}
        backbone = tn.find_backbone(events, "eadm-bb", all_links=True, workspace=workspace, **options)
        assert (sum(map(len, backbone.parts("activities"))) > 0, "description" in backbone.summary) == (True, True)
    aggregate = tn.aggregate_events(events)
    recovery_input = aggregate.to_arrow("node_activity"), aggregate.to_arrow("network")
    recovered = tn.recover_edges(*recovery_input, "learned", totals=True)
    for result, names in [
        (synthetic, "events truth true_partition"),
        (backbone, "backbone activities"),
        (tn.find_partition(events, "bb", p0=0.05), "partition"),
        (tn.find_partition(events, "equal", intervals=3), "partition"),
        (tn.scan_resolutions(events, [1, 5], "eadm-bb"), "resolutions"),
        (aggregate, "network node_activity edge_activity"),
        (recovered, "edge_activity diagnostics tie_strengths"),
        (tn.recover_edges(*recovery_input, "lasso", penalty=0.1), "edge_activity diagnostics tie_strengths"),
        (tn.compare_backbones([backbone], truth=synthetic.to_arrow("truth")), "comparison"),
        (tn.compare_methods(events, ["eadm-bb", "svn"], [1, 5]), "comparison"),
        (tn.compare_activities(aggregate.to_arrow("edge_activity"), recovered, alpha=0.1), "comparison steps"),
        (tn.compare_synthetic(recipe, ["svn"], repeats=2, vary=("nodes", [20, 50])), "comparison"),
    ]:
        assert result.names[0] == names.split()[0]
        assert all(len(result.to_pandas(name)) for name in names.split())
