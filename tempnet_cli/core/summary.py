"""The summary of a run. This module is imported before NumPy."""

from typing import Any

Summary = dict[str, Any]


def get_network_kind(summary: Summary) -> str:
    return "bipartite" if summary["bipartite"] else "directed" if summary["directed"] else "undirected"
