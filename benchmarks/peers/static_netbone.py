"""Usage: NETWORK OUTPUT METHOD CUTOFF."""

import sys

import netbone
import networkx as nx
import pandas as pd
from netbone.filters import threshold_filter

network, output, method, cutoff = sys.argv[1:]
scored = getattr(netbone, method)(pd.read_csv(network))
nx.to_pandas_edgelist(threshold_filter(scored, float(cutoff))).to_csv(output, index=False)
