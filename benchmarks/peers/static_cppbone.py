"""Usage: NETWORK OUTPUT METHOD CUTOFF."""

import sys
from pathlib import Path

import netbone_cpp

network, output, method, cutoff = sys.argv[1:]
scored = getattr(netbone_cpp, method)(netbone_cpp.Graph.read_csv(network))
Path(output).write_text(netbone_cpp.threshold_filter(scored, float(cutoff)).to_csv())
