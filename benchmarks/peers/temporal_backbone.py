"""Usage: FILE_OR_DIRECTORY SECONDS LAYOUT, where the layout is `tij` or `ijt`."""

import sys
from pathlib import Path

import pandas as pd
from TemporalBackbone import Temporal_Backbone

path, seconds, layout = Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
files = sorted(path.iterdir()) if path.is_dir() else [path]
events = pd.concat(pd.read_csv(file, sep=r"\s+", names=list(layout), usecols=range(3)) for file in files)
events = events[events.i != events.j][list("ijt")]
print(len(Temporal_Backbone(events, I_min=seconds, is_directed=False)))
