"""The error rate and the power of `--group`, `--signed` and `triads`. Usage: STUDY OUTPUT_FILE, or `report` DIRECTORY.

The networks are generated and relabelled with NumPy alone, and each run has no option but the one under study.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.paths import DATA
from reproduce.null_families import generate_family
from tempnet_cli import Workspace, find_backbone, find_triads

NULL_REPEATS, PLANTED_REPEATS, SCHOOL_REPEATS = 200, 20, 20
# Planted per network. An avoiding pair loses all its contacts, and had at least this many. A trio meets this often.
PLANTED_COUNT, MIN_AVOIDED_CONTACTS, TRIO_MEETINGS = 5, 30, 20
SCHOOL_WINDOW, SCHOOL_STEP, TIE_COUNT = 1200, 20, 10
# The probability that a planted tie has a contact in a window. Other classmates meet in about a sixth of them.
TIE_PROBABILITIES = {"strong": 1, "weak": 0.5}


def get_rows(table, *columns):
    return set(table[list(columns)].itertuples(index=False, name=None))


def plant_avoidance(events, seed):
    """Remove the events of some pairs. Return the other events, and those pairs."""
    pair = events.groupby(["source", "target"])
    contact_counts = events[pair.time.diff() != 1].groupby(["source", "target"]).size()
    eligible = contact_counts[contact_counts >= MIN_AVOIDED_CONTACTS]
    pairs = eligible.sample(min(PLANTED_COUNT, len(eligible)), random_state=seed).index
    return events[~pd.MultiIndex.from_frame(events[["source", "target"]]).isin(pairs)], set(pairs)


def plant_trios(events, seed, mean_duration=1):
    """Add meetings of disjoint random trios, of geometric duration. Return all events, and the trios."""
    generator = np.random.default_rng(seed)
    trios = np.sort(generator.choice(np.union1d(events.source, events.target), (PLANTED_COUNT, 3), replace=False))
    rows = [
        (*pair, time)
        for trio in trios
        for start in generator.choice(events.time.max(), TRIO_MEETINGS, replace=False)
        for time in range(start, start + generator.geometric(1 / mean_duration))
        for pair in combinations(trio, 2)
    ]
    return pd.concat([events, pd.DataFrame(rows, columns=events.columns)]), set(map(tuple, trios.tolist()))


def study_family(family, workspace):
    row = dict.fromkeys(["nulls_with_links", "nulls_with_negative_links", "nulls_with_trios"], 0)
    for seed in range(NULL_REPEATS):
        events = generate_family(family, seed).events
        signed = find_backbone(events, signed=True, workspace=workspace).summary
        row["nulls_with_links"] += signed["significant"] > 0
        row["nulls_with_negative_links"] += signed["significant_negative"] > 0
        row["nulls_with_trios"] += find_triads(events, workspace=workspace).summary["significant"] > 0
    counts = {"avoidance": [], "trio": []}
    for seed in range(NULL_REPEATS, NULL_REPEATS + PLANTED_REPEATS):
        null = generate_family(family, seed).events
        events, pairs = plant_avoidance(null, seed)
        table = find_backbone(events, signed=True, workspace=workspace).to_pandas()
        counts["avoidance"].append((get_rows(table[table.sign < 0], "source", "target"), pairs))
        events, trios = plant_trios(null, seed, 3 if family == "lasting" else 1)
        table = find_triads(events, workspace=workspace).to_pandas()
        counts["trio"].append((get_rows(table, "node_a", "node_b", "node_c"), trios))
    for name, runs in counts.items():
        correct = sum(len(found & planted) for found, planted in runs)
        row[f"{name}_recall"] = correct / sum(len(planted) for _, planted in runs)
        row[f"{name}_precision"] = correct / max(sum(len(found) for found, _ in runs), 1)
    return [{"family": family} | row]


def read_school():
    """Return the primary school's events, and each node's class by id."""
    rows = pd.read_csv(DATA / "primaryschool.csv.gz", sep="\t", names=["time", "source", "target", "first", "second"])
    classes = pd.Series(np.append(rows["first"], rows["second"]), np.append(rows.source, rows.target), name="class")
    return rows[["source", "target", "time"]], classes.groupby(level=0).first()


def relabel_within_groups(events, groups, window, generator):
    """Permute the ids anew in each window, among the nodes with the same value in the series `groups`."""
    endpoints = np.searchsorted(groups.index, events[["source", "target"]].to_numpy())
    by_group = np.argsort(groups.to_numpy(), kind="stable")
    for rows in events.groupby((events.time - events.time.min()) // window).indices.values():
        permutation = np.empty(len(groups), np.int64)
        permutation[by_group] = np.lexsort((generator.random(len(groups)), pd.factorize(groups, sort=True)[0]))
        endpoints[rows] = permutation[endpoints[rows]]
    return events.assign(source=groups.index[endpoints[:, 0]], target=groups.index[endpoints[:, 1]])


def plant_school_ties(events, classes, probability, generator):
    """Add ties of one-minute contacts, within and between classes. Return all events, and the two sets of ties."""
    pairs = generator.permutation(list(combinations(classes.index, 2)))
    is_within = classes[pairs[:, 0]].to_numpy() == classes[pairs[:, 1]].to_numpy()
    ties = {"within": pairs[is_within][:TIE_COUNT], "between": pairs[~is_within][:TIE_COUNT]}
    rows = []
    for _, part in events.groupby((events.time - events.time.min()) // SCHOOL_WINDOW):
        for source, target in np.concatenate(list(ties.values())):
            if generator.random() < probability:
                start = generator.choice(part.time)
                rows += [(source, target, start + SCHOOL_STEP * step) for step in range(3)]
    planted = {kind: set(map(tuple, pairs.tolist())) for kind, pairs in ties.items()}
    return pd.concat([events, pd.DataFrame(rows, columns=events.columns)]), planted


def study_school(workspace):
    events, classes = read_school()
    options = {"node_attributes": classes.reset_index(), "group": "class", "workspace": workspace}
    rows = []
    for seed in range(SCHOOL_REPEATS):
        generator = np.random.default_rng(seed)
        null = relabel_within_groups(events, classes, SCHOOL_WINDOW, generator)
        row = {
            "seed": seed,
            "null_has_links": find_backbone(null, **options).summary["significant"] > 0,
            "null_links_without_group": find_backbone(null, workspace=workspace).summary["significant"],
        }
        for name, probability in TIE_PROBABILITIES.items():
            planted, ties = plant_school_ties(null, classes, probability, generator)
            found = get_rows(find_backbone(planted, **options).to_pandas(), "source", "target")
            row |= {f"{name}_recall_{kind}": len(found & pairs) / len(pairs) for kind, pairs in ties.items()}
            row[f"{name}_false_links"] = len(found.difference(*ties.values()))
        rows.append(row)
    return rows


def print_report(directory):
    tables = {"Signs and triads": pd.concat(map(pd.read_csv, sorted(Path(directory).glob("family-*.csv"))))}
    if (school := Path(directory, "school.csv")).exists():
        tables["Groups: means over seeds"] = pd.read_csv(school).drop(columns="seed").mean().to_frame().T
    for title, table in tables.items():
        print(f"## {title}\n\n```\n{table.round(3).to_string(index=False)}\n```\n")


if __name__ == "__main__":
    study, path = sys.argv[1:]
    if study == "report":
        print_report(path)
    else:
        with Workspace(threads=1) as workspace:
            rows = (
                study_school(workspace) if study == "school" else study_family(study.removeprefix("family-"), workspace)
            )
        pd.DataFrame(rows).to_csv(path, index=False)
