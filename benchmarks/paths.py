"""Paths of the data, the results, the command and the peers."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "results" / "benchmarks"
SCRATCH = ROOT / "results" / "inputs"
TEMPNET = Path(sys.executable).with_name("tempnet")
SAMPLE = ROOT / "sample_data" / "contacts.csv"
DATA = Path(os.environ.get("TEMPNET_DATA", ROOT.parent / "shared" / "data"))


class MissingDataError(Exception):
    pass


def make_tempnet_command(*arguments: object, output: object = "out.csv") -> list:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return [TEMPNET, *arguments, "--quiet", "-o", SCRATCH / str(output)]


def make_peer_command(script: str, *arguments: object, environment: str | None = None) -> list:
    python = ROOT / ".peers" / environment / "bin" / "python" if environment else sys.executable
    return [python, ROOT / "benchmarks" / "peers" / f"{script}.py", *arguments]


def get_data_path(name: str) -> Path:
    path = DATA / name
    if not path.exists():
        raise MissingDataError(f"{name} is not in $TEMPNET_DATA.")
    return path
