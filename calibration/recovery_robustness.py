"""Measure `learned` on imperfect, on/off and directed input. The arguments select from `TABLES`.

The cases are those of the benchmarks. None of them is in the training data or among the calibration cases.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import poisson
from sklearn.metrics import average_precision_score

from calibration import examples
from calibration.cases import DAY, HOUR, MINUTE, load_events
from tempnet_cli import Workspace
from tempnet_cli.recovery.pipeline import RecoveryPipeline
from tempnet_cli.recovery.problem import EdgeActivity

HOSPITAL, MANUFACTURING, COLLEGE = "hospital_lyon_contacts.dat.gz", "out.radoslaw_email.gz", "CollegeMsg.txt.gz"
CASES = {
    "Ants": ("ants.csv", 30),
    "Hospital 1 h": (HOSPITAL, HOUR),
    "Hospital 10 min": (HOSPITAL, 10 * MINUTE),
    "Manufacturing": (MANUFACTURING, DAY),
    "High school": ("highschool_2011.csv.gz", 30 * MINUTE),
    "College": (COLLEGE, DAY),
}
DIRECTED_CASES = {
    "Manufacturing": CASES["Manufacturing"],
    "College": CASES["College"],
    "Bike trips": ("bike_trips.csv.gz", HOUR, np.inf, 1, True),
    "Bike trips, January": ("bike_trips.csv.gz", HOUR, 31, 1, True),
}
INPUTS = {
    "clean": lambda example, generator: example,
    "5% noise": partial(examples.add_relative_noise, sd=0.05),
    "20% noise": partial(examples.add_relative_noise, sd=0.2),
    "20% noise, rounded": partial(examples.add_relative_noise, sd=0.2, rounded=True),
    "Laplace noise, scale 1": partial(examples.add_laplace_noise, scale=1),
    "5% of links missing": partial(examples.remove_links, share=0.05),
    "20% of links missing": partial(examples.remove_links, share=0.2),
    "10% background": partial(examples.add_background, share=0.1),
    "on/off": lambda example, generator: examples.make_binary(example),
}


def make_example(case, input_name):
    return INPUTS[input_name](examples.build_example(*load_events(*CASES[case])), np.random.default_rng(0))


def solve_problem(problem, method="learned", observation="auto"):
    """Return all cells of the solution, and its summary."""
    with Workspace() as workspace:
        pipeline = RecoveryPipeline(problem, workspace, method, observation=observation)
        columns = zip(*(vars(block).values() for block in pipeline.iterate_blocks()), strict=True)
        cells = EdgeActivity(*(None if parts[0] is None else np.concatenate(parts) for parts in columns))
        return cells, pipeline.build_summary()


def compute_calibration_error(probability, outcome):
    """Expected calibration error, in ten bins of equal width."""
    bin_index = np.minimum(10 * probability, 9).astype(int)
    return np.abs(np.bincount(bin_index, probability - outcome)).sum() / len(outcome)


def compute_average_precision(example, cells):
    """Average precision of the weights for non-zero cells. Cells that are not written count as never retrieved."""
    is_nonzero = example.get_truth(cells) > 0
    return average_precision_score(is_nonzero, cells.weight) * is_nonzero.sum() / len(example.true_weight)


def measure_input(case, input_name):
    example = make_example(case, input_name)
    cells, summary = solve_problem(example.problem)
    truth, pearson = example.get_truth(cells), example.compute_pearson(cells, cells.weight)
    poisson_lower, poisson_upper = poisson.interval(0.9, cells.weight[::5])  # SciPy's quantiles are slow.
    return {
        "input": input_name,
        "case": case,
        "pearson": pearson,
        "wrong_exact": np.count_nonzero(cells.exact & ~np.isclose(cells.weight, truth)),
        "calibration_error": compute_calibration_error(cells.probability, truth > 0),
        "coverage": np.mean((cells.lower <= truth) & (truth <= cells.upper)),
        "width_vs_poisson": np.mean(cells.upper - cells.lower) / np.mean(poisson_upper - poisson_lower),
        "expected_pearson_error": abs(summary["expected_pearson"] - pearson),
    }


def measure_inputs():
    table = pd.DataFrame([measure_input(case, input_name) for input_name in INPUTS for case in CASES])
    means = table.drop(columns="case").groupby("input", sort=False, as_index=False).mean()
    return pd.concat([table, means.assign(case="mean")])


def measure_baselines():
    """Score the imperfect inputs as if they were exact counts."""
    rows = []
    for case in CASES:
        rows.append({"case": case})
        for input_name in ("20% noise", "20% noise, rounded", "20% of links missing"):
            example = make_example(case, input_name)
            cells = solve_problem(example.problem, observation="exact")[0]
            rows[-1][f"r, {input_name}"] = example.compute_pearson(cells, cells.weight)
        example = make_example(case, "on/off")
        for observation in ("exact", "binary"):
            cells = solve_problem(example.problem, observation=observation)[0]
            rows[-1][f"on/off average precision, {observation}"] = compute_average_precision(example, cells)
    table = pd.DataFrame(rows)
    return pd.concat([table, table.mean(numeric_only=True).to_frame().T.assign(case="mean")])


def measure_directed():
    rows = []
    for case, arguments in DIRECTED_CASES.items():
        example = examples.build_example(*load_events(*arguments), totals=True, directed=True)
        true_square_sum = example.true_weight @ example.true_weight
        for problem in (replace(example.problem, totals=None), example.problem):
            rows.append({"case": case, "totals": problem.totals is not None})
            for method in ("learned", "ipf"):
                cells = solve_problem(problem, method)[0]
                squared_error = cells.weight @ (cells.weight - 2 * example.get_truth(cells)) + true_square_sum
                rows[-1][f"r, {method}"] = example.compute_pearson(cells, cells.weight)
                rows[-1][f"relative error, {method}"] = np.sqrt(squared_error / true_square_sum)
    return pd.DataFrame(rows)


TABLES = {"inputs": measure_inputs, "baselines": measure_baselines, "directed": measure_directed}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        print(TABLES[name]().round(3).to_string(index=False), end="\n\n", flush=True)
