"""Environment variables for NumPy, which reads them when it is first imported."""

import os
import re
import warnings
from pathlib import Path

CPU_INFO = Path("/proc/cpuinfo")
# NumPy 2.4 names this level of instructions as a whole, and earlier versions by its parts.
UP_TO_AVX2 = "X86_V3 SSSE3 SSE41 POPCNT SSE42 AVX F16C FMA3 AVX2"


def configure_numpy() -> None:
    # The workspace's threads do the parallel work; BLAS would start another thread per core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On AMD Zen 4, NumPy's AVX-512 sort takes five times as long as its AVX2 one.
    if not os.environ.keys() & {"NPY_ENABLE_CPU_FEATURES", "NPY_DISABLE_CPU_FEATURES"} and _is_zen_4():
        # Disabling AVX-512 instead would stop a NumPy that was built to require it.
        os.environ["NPY_ENABLE_CPU_FEATURES"] = UP_TO_AVX2
        warnings.filterwarnings("ignore", "During parsing environment variable", ImportWarning)


def _is_zen_4() -> bool:
    if not os.access(CPU_INFO, os.R_OK):
        return False
    with CPU_INFO.open() as file:  # Only the first core: a large node takes long to list them all.
        return re.search(r"(?s)AuthenticAMD\ncpu family\s*: 25\n.* avx512f ", file.read(4096)) is not None
