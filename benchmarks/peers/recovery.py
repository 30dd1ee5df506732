"""Usage: NODE_ACTIVITY NETWORK OUTPUT PENALTY, where the penalty is `pinv` or that of scikit-learn's Lasso.

Both write the same columns as tempnet, with Arrow's writer, the fastest at hand.
"""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse

activity_file, network_file, output, penalty = sys.argv[1:]
activity = pd.read_csv(activity_file).pivot(index="node", columns="time", values="activity").fillna(0)
links = pd.read_csv(network_file)
ends = activity.index.get_indexer(pd.concat([links.source, links.target])).astype(np.int32)
incidence = sparse.csc_matrix((np.ones(len(ends)), (ends, np.tile(np.arange(len(links), dtype=np.int32), 2))))
if penalty == "pinv":
    edges = np.linalg.pinv(incidence.toarray()) @ activity.to_numpy()
else:
    from sklearn.linear_model import Lasso

    edges = Lasso(float(penalty), fit_intercept=False, positive=True).fit(incidence, activity.to_numpy()).coef_.T
link, step = np.nonzero(edges)
columns = [
    links.source.to_numpy()[link],
    links.target.to_numpy()[link],
    activity.columns.to_numpy()[step],
    edges[link, step],
]
pyarrow.csv.write_csv(pa.table(columns, ["source", "target", "time", "weight"]), output)
