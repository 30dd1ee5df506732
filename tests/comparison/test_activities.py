"""`compare activities`: scores over the union of links, and the alignment of time steps."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import capture_error_message, make_random_events, run_command

from tempnet_cli import InputError, Workspace, aggregate_events, compare_activities

KEYS = ["source", "target", "time"]


def make_cells(seed, node_count, row_count, step_count=30):
    generator = np.random.default_rng(seed)
    cells = pd.DataFrame(generator.integers(0, [node_count, node_count, step_count], (row_count, 3)), columns=KEYS)
    return cells.assign(weight=generator.integers(1, 5, row_count)).query("source != target")


def make_estimate(truth, seed, node_count):
    cells = pd.concat([truth.sample(frac=0.7, random_state=seed), make_cells(seed + 1, node_count, len(truth) // 2)])
    return cells.assign(weight=cells.weight + np.random.default_rng(seed).normal(0, 2, len(cells)).round(3))


def to_dense_matrices(truth, estimate, directed):
    cells = pd.concat({"truth": truth, "estimate": estimate}, names=["side"]).reset_index()
    if not directed:
        cells[KEYS[:2]] = np.sort(cells[KEYS[:2]])
    matrix = cells.pivot_table("weight", KEYS[:2], ["side", "time"], "sum", fill_value=0)
    return (matrix[side].reindex(columns=range(30), fill_value=0).to_numpy() for side in ("truth", "estimate"))


@pytest.mark.parametrize("directed", [False, True])
def test_scores_agree_with_dense_matrices_on_the_union_of_links(directed):
    truth = make_cells(0, 12, 400)
    estimate = make_estimate(truth, 0, 16)
    result = compare_activities(truth, estimate, directed=directed)
    actual, estimated = to_dense_matrices(truth, estimate, directed)
    assert result.summary["estimate_only_links"] == np.count_nonzero(~actual.any(axis=1)) > 0
    assert result.to_pandas().iloc[0, :4].tolist() == pytest.approx([
        stats.pearsonr(actual.ravel(), estimated.ravel())[0],
        stats.spearmanr(actual.ravel(), estimated.ravel())[0],
        np.linalg.norm(estimated - actual) / np.linalg.norm(actual),
        stats.pearsonr(actual.sum(axis=1), estimated.sum(axis=1))[0],
    ], rel=1e-10)  # fmt: skip
    steps = result.to_pandas("steps")
    errors = np.linalg.norm(estimated - actual, axis=0) / np.linalg.norm(actual, axis=0)
    assert steps.relative_error.tolist() == pytest.approx(errors)
    assert (
        steps.active_node_fraction.tolist()
        == (truth.melt("time", KEYS[:2]).groupby("time").value.nunique() / 12).tolist()
    )


def test_scores_do_not_depend_on_the_memory_limit():
    truth = make_cells(1, 100, 25_000)
    estimate = make_estimate(truth, 1, 110)
    expected = compare_activities(truth, estimate)
    with Workspace(threads=2, memory_limit="1MB") as workspace:
        result = compare_activities(truth[::-1], estimate[::-1], workspace=workspace)
        assert [result.to_arrow(name) for name in result.names] == [expected.to_arrow(name) for name in result.names]


@pytest.mark.parametrize("resolution", [30, 400, 1500])
@pytest.mark.parametrize("origin", [None, -10])
def test_coarse_estimate_is_refused_with_advice_that_aligns_it(write, resolution, origin):
    events = make_random_events(0, steps=100).assign(time=lambda frame: 20 * frame.time + 7)
    estimate = aggregate_events(events, resolution=resolution, origin=origin).to_pandas("edge_activity")
    files = write(events), write(estimate, "estimate.csv")
    advice = re.search(r"--resolution \d+", capture_error_message("compare", "activities", *files))[0].split()
    scores = run_command("compare", "activities", *files, *advice).table
    assert (scores.pearson.item(), scores.relative_error.item()) == (1, 0)


def test_incomparable_inputs_are_refused():
    truth = make_cells(0, 12, 400)
    coarse = truth.assign(time=truth.time // 3 * 3)
    for estimate, options, message in [
        (coarse, {"resolution": 2}, "resolution=2 divides the estimate's steps of 3"),
        (truth.assign(time=0), {}, "a single time"),
        (truth.assign(time=truth.time + 30), {}, "shares no link or no time step"),
        (truth.assign(source=truth.source + 50), {}, "shares no link or no time step"),
        (truth, {"count": "steps"}, "does not use count='steps'"),
    ]:
        with pytest.raises(InputError, match=message):
            compare_activities(truth, estimate, **options)
