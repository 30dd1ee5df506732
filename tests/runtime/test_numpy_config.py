"""The choice of NumPy's instructions, and that results do not depend on it."""

import os
import subprocess
import sys

import pytest
from support import make_random_events

from benchmarks.paths import ROOT
from tempnet_cli.runtime import numpy_config

ENABLE, DISABLE = "NPY_ENABLE_CPU_FEATURES", "NPY_DISABLE_CPU_FEATURES"
HAS_AVX_512 = numpy_config.CPU_INFO.exists() and "avx512f" in numpy_config.CPU_INFO.read_text()
DIGESTS = """
import hashlib, sys
from tempnet_cli import *
from tempnet_cli.backbone.registry import BACKBONE_METHODS
events, results = sys.argv[1], {}
for method in BACKBONE_METHODS:
    options = {"eadm-r": {"intervals": 3}, "mdl": {}}.get(method, {"correction": "fdr-bh"})
    results[method] = find_backbone(events, method, all_links=True, significance=Significance(**options))
parts = aggregate_events(events)
for method in ("learned", "sparse"):
    results[method] = recover_edges(parts.to_arrow("node_activity"), parts.to_arrow("network"), method)
results["synthetic"] = compare_synthetic(Recipe(nodes=30, steps=300), repeats=2)
for name, result in results.items():
    print(name, hashlib.md5(repr(result.to_arrow().to_pydict()).encode()).hexdigest())
"""


@pytest.mark.parametrize(
    ("vendor", "family", "flags", "environment", "is_limited"),
    [
        ("AuthenticAMD", 25, "avx2 avx512f avx512dq", {}, True),
        ("AuthenticAMD", 25, "avx2 avx512f avx512dq", {DISABLE: "X86_V4"}, False),
        ("AuthenticAMD", 25, "avx2 sha_ni", {}, False),
        ("AuthenticAMD", 26, "avx2 avx512f avx512dq", {}, False),
        ("GenuineIntel", 6, "avx2 avx512f avx512dq", {}, False),
    ],
)
def test_avx_512_is_disabled_only_on_zen_4_without_a_user_setting(
    write, monkeypatch, vendor, family, flags, environment, is_limited
):
    info = f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: 17\nflags\t\t: {flags}\n"
    monkeypatch.setattr(numpy_config, "CPU_INFO", write(info, "cpuinfo"))
    monkeypatch.setattr(os, "environ", dict(environment))
    numpy_config.configure_numpy()
    assert (ENABLE in os.environ) == is_limited


@pytest.mark.skipif(not HAS_AVX_512, reason="this processor has no AVX-512")
def test_results_do_not_depend_on_avx_512(write):
    command = [sys.executable, "-c", DIGESTS, write(make_random_events(0, nodes=60, steps=60, rows=3000))]
    unlimited = {name: value for name, value in os.environ.items() if name not in (ENABLE, DISABLE)}
    wide, narrow = (
        subprocess.check_output(command, cwd=ROOT, env=unlimited | limit, text=True).splitlines()
        for limit in ({}, {ENABLE: numpy_config.UP_TO_AVX2})
    )
    assert wide == narrow
