"""Directed aggregation and recovery, and iterative proportional fitting."""

import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, invoke_command, make_random_events, read_table, run_command

from calibration.examples import build_example
from calibration.recovery_robustness import solve_problem
from calibration.simulate_trips import simulate_trips
from tempnet_cli import Workspace, aggregate_events, recover_edges

EVENTS = make_random_events(0, nodes=8, steps=6, rows=300)
EVENTS.loc[::9, "target"] = EVENTS.source


def sum_by_endpoint(cells, role):
    return cells.groupby([role, "time"]).weight.sum().to_dict()


@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize("memory_limit", [None, "1MB"])
def test_aggregate_counts_outgoing_and_incoming_events(self_loops, memory_limit):
    with Workspace(memory_limit=memory_limit) as workspace:
        result = aggregate_events(EVENTS, directed=True, self_loops=self_loops, workspace=workspace)
        activity = result.to_pandas("node_activity").set_index(["node", "time"])
    events = EVENTS[self_loops | (EVENTS.source != EVENTS.target)].assign(weight=1)
    assert (activity.activity == activity.out_activity + activity.in_activity).all()
    for column, role in (("out_activity", "source"), ("in_activity", "target")):
        assert activity[column][activity[column] > 0].to_dict() == sum_by_endpoint(events, role)


def test_self_loops_without_directed_are_rejected(write, tmp_path):
    message = capture_error_message("aggregate", write(EVENTS), "--self-loops", "-o", tmp_path / "tables")
    assert "--self-loops needs --directed" in message


@pytest.mark.parametrize("method", ["learned", "ipf", "sparse", "lasso", "least-norm"])
def test_directed_recovery_conserves_both_sums(write, tmp_path, method):
    invoke_command("aggregate", write(EVENTS), "--directed", "--self-loops", "-o", tmp_path)
    files = tmp_path / "node_activity.csv", "--network", tmp_path / "network.csv"
    result, truth = (
        run_command("recover", *files, "--directed", "--method", method),
        read_table(tmp_path / "edge_activity.csv"),
    )
    assert result.summary["nodes"] == 8
    assert (result.table.source == result.table.target).any()
    for role in ("source", "target"):
        actual = {key: value for key, value in sum_by_endpoint(result.table, role).items() if abs(value) > 1e-4}
        assert actual == pytest.approx(sum_by_endpoint(truth, role), rel=1e-4)


@pytest.mark.parametrize("has_weights", [False, True])
def test_ipf_matches_dense_row_and_column_scaling(has_weights):
    generator = np.random.default_rng(0)
    start = generator.random((6, 6)) if has_weights else np.ones((6, 6))
    start[0, 1] = start[4, 2] = 0
    truth = generator.integers(1, 9, (6, 6)) * (start > 0)
    activity = pd.DataFrame({"node": range(6), "time": 0, "out_activity": truth.sum(1), "in_activity": truth.sum(0)})
    source, target = np.nonzero(start)
    links = pd.DataFrame({"source": source, "target": target} | ({"weight": start[start > 0]} if has_weights else {}))
    cells = recover_edges(activity, links, "ipf", directed=True).to_pandas()
    for _ in range(200):
        start *= truth.sum(1, keepdims=True) / start.sum(1, keepdims=True)
        start *= truth.sum(0) / start.sum(0)
    assert cells.weight.to_numpy() == pytest.approx(start[cells.source, cells.target], rel=1e-8)
    assert len(cells) == len(links)


@pytest.mark.parametrize("totals", [False, True])
def test_learned_beats_ipf_on_average_on_held_out_trips(totals):
    gains = []
    for seed in (3, 5, 6, 8):
        source, target, step = simulate_trips(np.random.default_rng(seed))
        example = build_example(source[step < 100], target[step < 100], step[step < 100], totals=totals, directed=True)
        learned, ipf = (solve_problem(example.problem, method)[0] for method in ("learned", "ipf"))
        gains.append(example.compute_pearson(learned, learned.weight) - example.compute_pearson(ipf, ipf.weight))
    assert np.mean(gains) > (0.005 if totals else 0.03)
    assert min(gains) > -0.015
