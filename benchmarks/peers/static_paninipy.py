"""Write the MDL backbone, global or local, with the shorter description. Usage: NETWORK OUTPUT."""

import sys

import pandas as pd
from paninipy.mdl_backboning import MDL_backboning

network, output = sys.argv[1:]
links = list(pd.read_csv(network).itertuples(index=False, name=None))
global_links, local_links, global_ratio, local_ratio = MDL_backboning(links, directed=False)
backbone = local_links if local_ratio < global_ratio else global_links
pd.DataFrame(backbone, columns=["source", "target", "weight"]).to_csv(output, index=False)
