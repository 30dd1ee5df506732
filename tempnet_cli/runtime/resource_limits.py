"""The CPUs and memory that this process may use, which on a cluster is less than the node has."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tempnet_cli.core.errors import InputError, format_option

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
# Set by Slurm, PBS, Grid Engine and LSF.
CPU_COUNT_VARIABLES = ("SLURM_CPUS_PER_TASK", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def get_cpu_limit() -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    counts += _read_environment(*CPU_COUNT_VARIABLES)
    for group in _list_cgroup_directories("cpu"):
        quota_and_period = _read_integers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        if len(quota_and_period) == 2:
            counts.append(math.ceil(quota_and_period[0] / quota_and_period[1]))
    return min(counts)


def get_memory_limit() -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += [megabytes << 20 for megabytes in _read_environment("SLURM_MEM_PER_NODE")]
    allocated_cpu_count = [*_read_environment("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"), 1][0]
    limits += [allocated_cpu_count * megabytes << 20 for megabytes in _read_environment("SLURM_MEM_PER_CPU")]
    for group in _list_cgroup_directories("memory"):
        limits += _read_integers(group / "memory.max", group / "memory.high", group / "memory.limit_in_bytes")
    return min(limits)


def parse_size(size: str | int) -> int:
    """Return the number of bytes in a size such as `2GB`, `512M` or `1.5GiB`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(i?)b?", str(size).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"{format_option('memory_limit', size)} is not a positive size, such as 2GB or 512MiB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def _read_environment(*names: str) -> list[int]:
    return _parse_positive_integers([os.environ.get(name, "") for name in names])


def _list_cgroup_directories(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's control group and its ancestors, whose limits all apply."""
    for line in _read_text(CGROUP_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            path = Path(group.lstrip("/"))
            yield from (CGROUP_ROOT / controllers / ancestor for ancestor in (path, *path.parents))


def _read_integers(*files: Path) -> list[int]:
    return _parse_positive_integers([token for file in files for token in _read_text(file).split()])


def _parse_positive_integers(tokens: list[str]) -> list[int]:
    """Skip `max`, -1 and 0, which all mean no limit."""
    return [int(token) for token in tokens if token.isdecimal() and int(token)]


def _read_text(file: Path) -> str:
    return file.read_text() if os.access(file, os.R_OK) else ""
