"""`aggregate`, `run_recover` and `compare activities`, from file to file."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import capture_error_message, invoke_command, make_random_events, read_table, run_command

from tempnet_cli import InputError, Reading, aggregate_events, recover_edges
from tempnet_cli.recovery.registry import RECOVERY_METHODS

KEYS = ["source", "target", "time"]


@pytest.fixture
def directory(write, tmp_path):
    events = make_random_events(0, nodes=15, rows=250)
    invoke_command("aggregate", write(events.assign(time=100 + 10 * events.time)), "-o", tmp_path / "parts")
    return tmp_path / "parts"


def run_recover(directory, *options, activity="node_activity.csv", network="network.csv"):
    return run_command("recover", directory / activity, "--network", directory / network, *options)


def to_dense_matrix(table, truth):
    links = pd.MultiIndex.from_frame(truth[KEYS[:2]].drop_duplicates())
    times = range(truth.time.min(), truth.time.max() + 1, 10)
    return table.pivot(index=KEYS[:2], columns="time", values="weight").reindex(index=links, columns=times).fillna(0)


def compute_node_sums(edges):
    ends = [edges.rename(columns={role: "node"}) for role in KEYS[:2]]
    return pd.concat(ends).groupby(["node", "time"]).weight.sum()


def test_aggregate_tables_are_consistent(directory):
    network, nodes, edges = (
        read_table(directory / f"{name}.csv") for name in ("network", "node_activity", "edge_activity")
    )
    assert edges.weight.sum() == len(make_random_events(0, nodes=15, rows=250))
    assert compute_node_sums(edges).to_dict() == nodes.set_index(["node", "time"]).activity.to_dict()
    assert edges.groupby(KEYS[:2]).weight.sum().to_dict() == network.set_index(KEYS[:2]).weight.to_dict()


def test_learned_conserves_node_sums_and_reports_diagnostics(directory):
    result = run_recover(
        directory, "--totals", "--diagnostics", directory / "steps.csv", "--tie-strengths", directory / "ties.csv"
    )
    nodes, table = read_table(directory / "node_activity.csv"), result.table
    assert list(table) == [*KEYS, "weight", "exact", "probability", "lower", "upper"]
    assert compute_node_sums(table).to_dict() == pytest.approx(
        nodes.set_index(["node", "time"]).activity.to_dict(), rel=1e-4
    )
    assert result.summary["exact_share"] == pytest.approx(
        table.weight[table.exact].sum() / table.weight.sum(), rel=1e-4
    )
    steps, ties = read_table(directory / "steps.csv"), read_table(directory / "ties.csv").set_index(KEYS[:2])
    assert steps.set_index("time").active_fraction.to_dict() == pytest.approx(
        (nodes.groupby("time").size() / 15).to_dict()
    )
    assert ties.weight.to_dict() == pytest.approx(table.groupby(KEYS[:2]).weight.sum().to_dict())
    wide = nodes.pivot(index="time", columns="node", values="activity").fillna(0)
    assert ties.baseline.tolist() == [wide[source] @ wide[target] for source, target in ties.index]
    assert f"m/n = {len(ties) / 15:.3g}" in result.messages


def test_activity_layouts_give_identical_output(directory):
    nodes, expected = read_table(directory / "node_activity.csv"), run_recover(directory).text
    wide = nodes.pivot(index="time", columns="node", values="activity")
    forms = {
        "wide.csv": wide.to_csv(),
        "unnamed.csv": wide.fillna(0).rename_axis(None).to_csv(sep=";", decimal=","),
        "shuffled.tsv": nodes.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(sep="\t"),
        "bare.txt": nodes.to_csv(sep=" ", header=False, index=False),
        "halves.csv": "Title\n\n" + pd.concat([nodes.assign(activity=nodes.activity / 2)] * 2).to_csv(index=False),
    }
    for name, content in forms.items():
        (directory / name).write_text(content)
        assert run_recover(directory, activity=name).text == expected, name
    wide.to_parquet(directory / "wide.parquet")
    assert run_recover(directory, activity="wide.parquet").text == expected


def test_time_labels_are_preserved(write, tmp_path):
    write("time,a,b\n14/01/2020,2,2\n02/02/2020,1.5,1.5\n", "node_activity.csv")
    write("from,to\nb,a\n", "network.csv")
    assert run_recover(tmp_path).text == (
        "source,target,time,weight,exact,probability,lower,upper\n"
        "a,b,14/01/2020,2,true,1,2,2\na,b,02/02/2020,1.5,true,1,1.5,1.5\n"
    )


def test_bipartite_ids_stay_separate(write, tmp_path):
    invoke_command("aggregate", write("user_id,item_id,timestamp\n1,1,0\n1,2,0\n2,1,5\n2,1,5\n"), "-o", tmp_path)
    assert run_recover(tmp_path).table.iloc[:, :5].to_numpy().tolist() == [
        ["1", "1", 0, 1, True],
        ["1", "2", 0, 1, True],
        ["2", "1", 5, 2, True],
    ]


@pytest.mark.parametrize("method", RECOVERY_METHODS)
def test_unmatched_ids_are_reported_as_unplaced(write, tmp_path, method):
    write("node,time,activity\na,1,3\nb,1,3\nghost,1,4\n", "node_activity.csv")
    write("source,target\na,b\nsilent,mute\n", "network.csv")
    result = run_recover(tmp_path, "--method", method)
    assert (result.summary["only_in_activity_ids"], result.summary["only_in_network_ids"]) == (
        ["ghost"],
        ["mute", "silent"],
    )
    assert "'ghost'" in result.messages
    assert 4 <= result.summary["unplaced_activity"] <= 10
    assert np.isfinite(result.table.weight.astype(float)).all()


@pytest.mark.parametrize("options", [["learned"], ["ipf"], ["lasso"], ["sparse"], ["sparse", "--penalty", 1e-3]])
@pytest.mark.filterwarnings("error")
def test_inactive_network_gives_no_rows(write, tmp_path, options):
    write("node,time,activity\na,1,0\nb,1,0\nghost,1,2\n", "node_activity.csv")
    write("source,target\na,b\n", "network.csv")
    assert run_recover(tmp_path, "--method", *options).table.empty


@pytest.mark.parametrize(
    ("activity", "options", "phrases"),
    [
        ("node,time,activity\nx,1,1\n", [], ["no id occurs in both", "'x'", "'a'"]),
        ("node,time,activity\na,1,1\nb,1,-1\n", ["--observation", "exact"], ["line 3", "negative"]),
        ("node,time,activity\na,1,1\nb,1,-1\n", ["--method", "lasso"], ["line 3", "negative"]),
        ("node,time,activity\na,1,-1\n", [], ["no activity is positive"]),
        ("node,time,activity\na,1,1\n", ["--directed"], ["out_activity"]),
        ("node,time,activity\na,1,1\n", ["--method", "ipf", "--observation", "noisy"], ["does not use --observation"]),
        ("time,a,b\n1,1,x\n", [], ["line 2", "'b'"]),
        ("a,b\n1,1\n", [], ["the first column, 'a', is a node"]),
        ("source,target,time\na,b,1\n", [], ["tempnet aggregate"]),
        ("node,time,activity\n", [], ["no rows"]),
        ("node,time,activity\na,1,1\n", ["--totals"], ["--totals needs the links' weights"]),
        ("node,time,activity\na,1,1\n", ["--weight", "3"], ["without --totals does not use --weight 3"]),
        ("node,time,activity\na,1,1\n", ["--penalty", "1"], ["--method learned does not use --penalty 1"]),
    ],
)
def test_invalid_input_error_names_cause(write, activity, options, phrases):
    message = capture_error_message(
        "recover", write(activity, "node_activity.csv"), "--network", write("i,j\na,b\n"), *options
    )
    assert all(phrase in message for phrase in phrases)


@pytest.mark.parametrize("option", [{"bipartite": True}, {"resolution": "1h"}, {"since": 3}])
def test_api_rejects_unused_reading_option(directory, option):
    files = directory / "node_activity.csv", directory / "network.csv"
    for keywords in (option, {"reading": Reading(**option)}):
        with pytest.raises(InputError, match=f"does not use {next(iter(option))}="):
            recover_edges(*files, **keywords)


@pytest.mark.parametrize(
    ("values", "observation", "reason"),
    [
        ((2, 3, 9), "noisy", "in 1 of 1 steps, no edge activity"),
        ((2, 3, 4), "noisy", "have an odd sum"),
        ((1, 1, 1), "binary", "have an odd sum"),
        ((4, 4, -0.5), "noisy", "some activity is negative"),
        ((2.1234, 3.0567, 2.8901), "exact", "could reveal noise"),
    ],
)
def test_summary_explains_why_no_cell_is_exact(write, tmp_path, values, observation, reason):
    write(pd.DataFrame({"node": list("abc"), "time": 0, "activity": values}), "node_activity.csv")
    write("source,target\na,b\nb,c\na,c\n", "network.csv")
    result = run_recover(tmp_path)
    assert result.summary["observation"] == observation
    assert reason in result.summary["inexact_reason"] and reason in result.messages
    assert len(result.table) and not result.table.exact.any()


def test_integer_ids_are_returned_as_integers():
    tables = aggregate_events(make_random_events(0))
    result = recover_edges(tables.to_pandas("node_activity"), tables.to_pandas("network"), "lasso")
    frames = [*map(tables.to_pandas, tables.names), result.to_pandas(), result.to_pandas("tie_strengths")]
    assert [frame.dtypes.iloc[0].kind for frame in frames] == ["i"] * 5


def test_dense_output_above_limit_is_rejected(directory, monkeypatch):
    monkeypatch.setattr("tempnet_cli.recovery.pipeline.MAX_DENSE_CELLS", 100)
    options = ["--network", directory / "network.csv", "--method", "least-norm"]
    assert "limit of 100" in capture_error_message("recover", directory / "node_activity.csv", *options)


@pytest.mark.parametrize("method", ["learned", "least-norm"])
def test_comparison_agrees_with_dense_matrices(directory, method):
    estimate = run_recover(directory, "--method", method)
    (directory / "estimate.csv").write_text(estimate.text)
    files = directory / "edge_activity.csv", directory / "estimate.csv"
    scores = run_command(
        "compare", "activities", *files, "--alpha", 0.3, "--by-step", directory / "steps.csv"
    ).table.iloc[0]
    truth = read_table(files[0])
    true, estimated = to_dense_matrix(truth, truth), to_dense_matrix(estimate.table, truth)
    cells = true.to_numpy().ravel(), estimated.to_numpy().ravel()
    p_values = []
    for matrix in (true, estimated):
        totals = matrix.sum(axis=1).rename("weight").reset_index().query("weight > 0")
        totals.to_csv(directory / "totals.csv", index=False)
        table = run_command("backbone", directory / "totals.csv", "--method", "disparity", "--all").table
        p_values.append(table.set_index(KEYS[:2]).p_value.reindex(true.index, fill_value=1))
    assert scores.to_dict() == pytest.approx({
        "pearson": stats.pearsonr(*cells)[0],
        "spearman": stats.spearmanr(*cells)[0],
        "relative_error": np.linalg.norm(estimated - true) / np.linalg.norm(true),
        "tie_strength_pearson": stats.pearsonr(true.sum(axis=1), estimated.sum(axis=1))[0],
        "backbone_auc": roc_auc_score(p_values[0] < 0.3, -p_values[1]),
    })  # fmt: skip
    errors = (((estimated - true) ** 2).sum() / (true**2).sum())[true.sum() > 0] ** 0.5
    assert read_table(directory / "steps.csv").relative_error.tolist() == pytest.approx(errors.tolist())


def test_disparity_runs_on_recovered_output(directory):
    estimate = run_recover(directory)
    (directory / "estimate.csv").write_text(estimate.text)
    table = run_command("backbone", directory / "estimate.csv", "--method", "disparity", "--all").table
    assert table.set_index(KEYS[:2]).weight.to_dict() == pytest.approx(
        estimate.table.groupby(KEYS[:2]).weight.sum().to_dict()
    )


def test_comparison_keeps_step_with_canceling_estimates(write):
    truth = "source,target,time,weight\na,b,0,1\na,b,1,3\na,c,2,2\nb,c,0,1\n"
    estimate = "source,target,time,weight\na,b,0,1\na,b,1,3\na,c,1,-3\na,c,2,2\nb,c,0,1\n"
    scores = run_command("compare", "activities", write(truth, "truth.csv"), write(estimate, "estimate.csv")).table
    assert scores.relative_error.item() == pytest.approx(3 / 15**0.5)
