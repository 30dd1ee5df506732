"""Write one row of Table 1 in Bagrow & Lehmann (2021) as CSV. Usage: DATA_SET EVENTS_FILE.

The paper's supplement was not available. The step lengths and link thresholds are inferred, by fitting the paper's
least-norm column, which has no free parameter.
"""

import sys

import numpy as np
import pandas as pd

from tempnet_cli import Workspace, aggregate_events, recover_edges

LINK_COLUMNS = ["source", "target"]
# Seconds per step, a link's minimum event count, and the paper's Pearson r for least-norm and for its sparse method.
PROTOCOL = {
    "hospital": (3600, 20, 0.5494, 0.575),
    "ants": (10, 3, 0.5698, 0.843),
    "manufacturing": (86400, 10, 0.4275, 0.265),
    "college": (86400, 10, 0.7104, 0.879),
}


def build_dense_matrix(cells, links, times):
    matrix = cells.pivot(index=LINK_COLUMNS, columns="time", values="weight")
    return matrix.reindex(index=pd.MultiIndex.from_frame(links), columns=times).fillna(0).to_numpy()


def score_data_set(name, path, workspace):
    resolution, min_event_count, paper_least_norm, paper_sparse = PROTOCOL[name]
    aggregate = aggregate_events(path, resolution=resolution, workspace=workspace)
    network, cells = aggregate.to_pandas("network"), aggregate.to_pandas("edge_activity")
    links = network.loc[network.weight >= min_event_count, LINK_COLUMNS]
    # The last step is partial, so it is excluded.
    times = np.arange(cells.time.min(), cells.time.max(), resolution)
    cells = cells[cells.time.isin(times)].merge(links)
    node_activity = aggregate_events(cells, resolution=resolution, workspace=workspace).to_arrow("node_activity")
    truth = build_dense_matrix(cells, links, times).ravel()
    row = {"data": name, "nodes": len(np.unique(links)), "links": len(links), "steps": len(times)}
    row |= {"paper_least_norm": paper_least_norm, "paper_sparse": paper_sparse}
    for method in ("least-norm", "lasso", "sparse", "learned"):
        estimate = recover_edges(node_activity, links, method, workspace=workspace).to_pandas()
        row[method] = np.corrcoef(truth, build_dense_matrix(estimate, links, times).ravel())[0, 1]
    return row


if __name__ == "__main__":
    with Workspace(threads=1) as workspace:
        pd.DataFrame([score_data_set(*sys.argv[1:], workspace)]).to_csv(sys.stdout, index=False)
