"""The error rate and the power of the default backbone method. Usage: STUDY OUTPUT_FILE, or `report` DIRECTORY.

Each network goes through the installed `backbone` command, in this process, with no option but the resolution and
the direction.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.paths import DATA
from reproduce.null_families import generate_family, relabel_nodes
from tempnet_cli import aggregate_events
from tempnet_cli.commands.root import tempnet

NULL_REPEATS, PLANTED_REPEATS, SEED_COUNT = 200, 20, 5
# The file, its resolution and the window of relabelling, in seconds. The first six are the main sets.
REAL_DATA = {
    "primary-school": ("primaryschool.csv.gz", 20, 1200),
    "high-school": ("highschool_2011.csv.gz", 20, 1200),
    "hospital": ("hospital_lyon_contacts.dat.gz", 20, 3600),
    "baboons": ("baboons_proximity_data.txt.gz", 20, 3600),
    "college": ("CollegeMsg.txt.gz", 60, 86400),
    "email": ("email-Eu-core-temporal.txt.gz", 60, 86400),
    "museum": ("museum", 20, 600),
    "stack-overflow": ("sx-mathoverflow.txt.gz", 900, 604800),
    "manufacturing": ("out.radoslaw_email.gz", 60, 86400),
    "bike-trips": ("bike_trips.csv.gz", 60, 86400),
    "ants": ("ants.csv", 1, 30),
    "texts": ("copenhagen/sms.csv", 60, 21600),
}
MAIN_SETS = list(REAL_DATA)[:6]


def find_links(events, resolution, *options):
    """Return the backbone as a set of pairs, and the summary."""
    with tempfile.TemporaryDirectory() as directory:
        source, output, summary = (f"{directory}/{name}" for name in ("in.parquet", "out.parquet", "summary.json"))
        events.to_parquet(source)
        arguments = ["backbone", source, "--resolution", resolution, *options, "-o", output, "--summary", summary]
        tempnet.main([*map(str, arguments), "--quiet", "--threads", "1"], standalone_mode=False)
        links = pd.read_parquet(output, columns=["source", "target"]).astype(int)
        return set(links.itertuples(index=False, name=None)), json.loads(Path(summary).read_text())


def study_family(name):
    family, _, kind = name.partition("_")
    options, kind = [f"--{kind}"] * bool(kind), kind or "undirected"
    nulls = (generate_family(family, seed, kind=kind).events for seed in range(NULL_REPEATS))
    row = {"family": family, "kind": kind, "nulls_with_links": sum(bool(find_links(e, 1, *options)[0]) for e in nulls)}
    if family != "sparse":
        planted = (generate_family(family, NULL_REPEATS + k, has_ties=True, kind=kind) for k in range(PLANTED_REPEATS))
        counts = [(len(links := find_links(e, 1, *options)[0]), len(links & ties), len(ties)) for e, ties in planted]
        found, correct, tie_count = map(sum, zip(*counts, strict=True))
        row |= {"recall": correct / tie_count, "precision": correct / found}
    return [row]


def study_real_data(name):
    file, resolution, window = REAL_DATA[name]
    events = aggregate_events(DATA / file).to_pandas("edge_activity")[["source", "target", "time"]]
    events[["source", "target"]] = pd.factorize(events[["source", "target"]].to_numpy().ravel())[0].reshape(-1, 2)
    links, summary = find_links(events, resolution)
    coarse = find_links(events, 3 * resolution)[0]
    real = {
        "data": name,
        "links": len(links),
        "gap": summary["gap"],
        "jaccard": len(links & coarse) / len(links | coarse),
    }
    real["eadm_bb"] = len(find_links(events, resolution, "--method", "eadm-bb")[0])
    rows = []
    for factor, seed in [(1, seed) for seed in range(SEED_COUNT)] + [(0.25, 0), (4, 0)]:
        null = relabel_nodes(events, factor * window, seed)[0]
        half_fixed, fixed = relabel_nodes(events, factor * window, seed, fixed_share=0.5)
        found = find_links(half_fixed, resolution)[0]
        between_fixed = sum(source in fixed and target in fixed for source, target in found)
        row = {"window_factor": factor, "null_links": len(find_links(null, resolution)[0])}
        if (factor, seed) == (1, 0):
            row["eadm_bb_null_links"] = len(find_links(null, resolution, "--method", "eadm-bb")[0])
        rows.append(real | row | {"between_fixed": between_fixed, "false_links": len(found) - between_fixed})
    return rows


def print_report(directory):
    def read_all(pattern):
        return pd.concat([pd.read_csv(path) for path in sorted(Path(directory).glob(pattern))] or [pd.DataFrame()])

    tables = {"Null families": read_all("family-*.csv"), "Table 1": read_all("table-1.csv")}
    if len(real := read_all("real-*.csv")):
        real["null_has_links"], real["runs"], real["is_main"] = real.null_links > 0, 1, real.data.isin(MAIN_SETS)
        columns = ["runs", "null_has_links", "between_fixed", "false_links"]
        tables["Real data"] = real.groupby("data")[["links", "gap", "jaccard", "eadm_bb", "eadm_bb_null_links"]].first()
        tables["Relabelled, by data set"] = real[real.window_factor == 1].groupby("data")[columns].sum()
        tables["Relabelled, in all"] = real.groupby(["is_main", "window_factor"])[columns].sum()
    for title, table in tables.items():
        print(f"## {title}\n\n```\n{table.round(3).to_string(index=table.index.names != [None])}\n```\n")


if __name__ == "__main__":
    study, path = sys.argv[1:]
    if study == "report":
        print_report(path)
    else:
        kind, _, name = study.partition("-")
        pd.DataFrame({"family": study_family, "real": study_real_data}[kind](name)).to_csv(path, index=False)
