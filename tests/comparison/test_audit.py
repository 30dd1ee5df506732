"""`tempnet audit` against the same release made by hand."""

import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, make_random_events, run_command

from tempnet_cli import aggregate_events, audit_release, recover_edges

EVENTS = make_random_events(0, nodes=20, steps=120, rows=500)
KEYS = ["source", "target", "time"]


def compute_expected_scores(aggregate, node_activity, **options):
    recovery = recover_edges(node_activity, aggregate.to_pandas("network")[KEYS[:2]], **options)
    cells = aggregate.to_pandas("edge_activity").merge(recovery.to_pandas(), "outer", KEYS)
    cells = cells[["weight_x", "weight_y", "probability"]].fillna(0)
    zero_count = aggregate.summary["links"] * aggregate.summary["steps"] - len(cells)
    pearson = np.corrcoef(np.pad(cells.to_numpy().T[:2], [(0, 0), (0, zero_count)]))[0, 1]
    is_true, is_confident = cells.weight_x > 0, cells.probability >= 0.9
    return [pearson, recovery.summary["exact_share"], is_true[is_confident].mean(), is_confident[is_true].mean()]


@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}], ids=str)
def test_audit_without_noise_equals_aggregate_and_recover(kind):
    events = EVENTS.assign(target=EVENTS.target + 100 * ("bipartite" in kind))
    aggregate = aggregate_events(events, resolution=4, **kind)
    expected = compute_expected_scores(
        aggregate, aggregate.to_pandas("node_activity"), directed="directed" in kind, observation="exact"
    )
    assert audit_release(events, [4], **kind).to_pandas().iloc[0, 2:].tolist() == pytest.approx(expected)


def test_audit_adds_laplace_noise_to_every_node_and_step():
    aggregate = aggregate_events(EVENTS, resolution=4)
    activity = aggregate.to_pandas("node_activity").pivot(index="time", columns="node", values="activity")
    activity = activity.reindex(pd.RangeIndex(0, EVENTS.time.max() + 1, 4, name="time")).fillna(0)
    activity += np.random.default_rng(7).laplace(0, 0.2, activity.shape)
    expected = compute_expected_scores(aggregate, activity.stack().rename("activity").reset_index())
    assert audit_release(EVENTS, [4], 0.2, seed=7).to_pandas().iloc[0, 2:].tolist() == pytest.approx(expected)


def test_disclosure_falls_with_noise_and_longer_steps(write):
    result = run_command("audit", write(EVENTS), "--resolution", "1,10", "--noise", "0,2")
    assert ",".join(result.table) == "resolution,noise,pearson,exact_share,precision,recall"
    scores = result.table.set_index(["resolution", "noise"])
    assert scores.pearson[1, 0] > max(scores.pearson[1, 2], scores.pearson[10, 0])
    assert scores.exact_share[1, 0] > scores.exact_share[10, 0] >= scores.exact_share[1, 2] == 0
    assert "Best recovered: steps of 1 with noise 0" in result.messages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--noise", "1,-1"], "--noise 1,-1 must list numbers of at least 0"),
        (["--noise", "high"], "must list numbers"),
        (["--noise", 1, "--resolution", "0.00001", "--memory-limit", "1GB"], "give a longer --resolution"),
    ],
)
def test_audit_refuses_invalid_releases(write, options, message):
    assert message in capture_error_message("audit", write(EVENTS), *options)
