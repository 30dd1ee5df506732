"""Print the studies' results as Markdown tables. Usage: RESULTS_DIRECTORY."""

import json
import sys
from pathlib import Path

import pandas as pd

RECOVERY_METHODS = ["least-norm", "lasso", "sparse", "learned", "totals"]


def format_cell(value, decimals):
    if isinstance(value, str):
        return value
    return "" if pd.isna(value) else f"{value:,.0f}" if value == int(value) or value > 99 else f"{value:.{decimals}f}"


def print_table(title, table, decimals=3):
    table = table.reset_index(drop=table.index.names == [None])
    body = ([format_cell(value, decimals) for value in row] for row in table.itertuples(index=False))
    rows = [map(str, table), ["---"] * table.shape[1], *body]
    print(f"## {title}\n", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")


def print_synthetic_studies(directory):
    for path in sorted(directory.glob("*.csv")):
        print_table(path.stem, pd.read_csv(path).drop(columns=["precision_margin", "recall_margin"]))


def print_real_data_sweeps(directory):
    sweeps = {path.stem: pd.read_csv(path) for path in sorted(directory.glob("*.csv"))}
    if not sweeps:
        return
    sizes = []
    for name in sweeps:
        summary = json.loads((directory / f"{name}.json").read_text())
        row_count = summary["rows"] - summary["dropped"]["outside_window"]
        sizes.append({"data": name, "nodes": summary["nodes"], "rows": row_count, "links": summary["links"]})
    print_table("Table 2", pd.DataFrame(sizes))
    runs = pd.concat(sweeps, names=["data"]).reset_index()
    for measure in ("significant", "jaccard", "overlap", "events", "relative_error", "seconds"):
        print_table(f"Real data: {measure}", runs.pivot_table(measure, ["data", "resolution"], "method", sort=False))


def print_recovery_table(directory):
    if rows := [pd.read_csv(path) for path in sorted(directory.glob("*.csv"))]:
        table = pd.concat(rows).set_index("data")
        table.loc["mean"] = table.drop(columns=["nodes", "links", "steps"]).mean()
        print_table("Recovery: Pearson r on the inferred protocol of the paper's Table 1", table, decimals=4)


def print_recovery_cases(directory):
    rows = []
    for case in sorted(path.parent for path in directory.glob("*/network.csv")):
        for method in RECOVERY_METHODS:
            summary = json.loads((case / f"{method}.json").read_text())
            steps, ties = (pd.read_csv(case / f"{method}-{part}.csv") for part in ("steps", "ties"))
            scores = pd.read_csv(case / f"{method}-scores.csv").iloc[0].to_dict()
            scores["error_against_active_nodes"] = steps.relative_error.corr(steps.active_node_fraction)
            scores["baseline_tie_strength_pearson"] = ties.baseline.corr(pd.read_csv(case / "network.csv").weight)
            rows.append({"case": case.name, "method": method, "exact_share": summary.get("exact_share"), **scores})
    runs = pd.DataFrame(rows)
    for measure in runs.columns[2:]:
        table = runs.pivot_table(measure, "case", "method", sort=False)
        table.loc["mean"] = table.mean()
        print_table(f"Recovery: {measure}", table)


if __name__ == "__main__":
    results_directory = Path(sys.argv[1])
    print_synthetic_studies(results_directory / "synthetic")
    print_real_data_sweeps(results_directory / "real")
    print_recovery_table(results_directory / "recovery-table-1")
    print_recovery_cases(results_directory / "recovery")
