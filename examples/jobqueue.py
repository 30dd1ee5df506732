"""Spread one large run over SLURM jobs. Needs dask-jobqueue, and directories that all nodes can access.

Usage: python examples/jobqueue.py EVENTS SHARED_TEMP_DIR OUTPUT
"""

import subprocess
import sys

from dask_jobqueue import SLURMCluster

events, temp_dir, output = sys.argv[1:]
# Anyone who can reach a Dask scheduler can run code on it; see Dask's documentation on TLS.
with SLURMCluster(cores=8, processes=1, memory="16GB", walltime="02:00:00") as cluster:
    cluster.scale(jobs=4)
    options = ["--scheduler", cluster.scheduler_address, "--temp-dir", temp_dir, "-o", output]
    sys.exit(subprocess.call(["tempnet", "backbone", events, *options]))
