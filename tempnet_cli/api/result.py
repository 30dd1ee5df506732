"""The return type of every API function."""

import pickle
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tempnet_cli.arrays.arrow import decode_dictionaries
from tempnet_cli.core.errors import InputError, TempnetError
from tempnet_cli.core.summary import Summary
from tempnet_cli.runtime.resource_limits import get_memory_limit

if TYPE_CHECKING:
    import networkx as nx  # type: ignore[import-untyped]
    import pandas as pd
    from matplotlib.figure import Figure

Parts = Callable[[], Iterable[pa.Table]]


class Result:
    """Named tables, of which the first is the main one, with a summary and a figure.

    Each is computed when it is requested. A result that fits in memory stays readable after its workspace closes.
    Pickling computes all of them.

    Parameters
    ----------
    tables : mapping of str to callable
        For each table name, a function that yields the table's parts.
    summary : callable
        Returns the summary.
    plot : callable
        Returns the figure.

    Examples
    --------
    >>> from tempnet_cli import find_backbone
    >>> result = find_backbone("sample_data/contacts.csv", "eadm-bb")
    >>> result
    Result(tables=['backbone', 'activities'])
    >>> len(result.to_pandas()), result.summary["significant"]
    (35, 35)
    """

    def __init__(
        self, tables: Mapping[str, Parts], summary: Callable[[], Summary], plot: Callable[[], "Figure"]
    ) -> None:
        self._tables, self._summary, self._plot = tables, summary, plot

    def __repr__(self) -> str:
        return f"Result(tables={self.names})"

    def __reduce__(self) -> tuple[Any, ...]:
        # The functions refer to threads and temporary files, so they are replaced by their values.
        tables: dict[str, Parts] = {}
        free_bytes = get_memory_limit() // 3  # The parts, their concatenation and the pickle.
        for name in self.names:
            parts = []
            for part in self.parts(name):
                parts.append(part)
                free_bytes -= sum(getattr(chunk, "indices", chunk).nbytes for column in part for chunk in column.chunks)
                if free_bytes < 0:
                    raise TempnetError(f"the table {name!r} is too large to pickle. Write it from `parts({name!r})`.")
            tables[name] = partial(list, [pa.concat_tables(parts).combine_chunks()])
        return Result, (tables, partial(dict, self.summary), partial(pickle.loads, pickle.dumps(self.plot())))

    @property
    def names(self) -> list[str]:
        """The names of the tables, the main one first."""
        return list(self._tables)

    @cached_property
    def summary(self) -> Summary:
        """The dictionary that `--summary` writes, without the version and the options."""
        return self._summary()

    def to_arrow(self, name: str | None = None) -> pa.Table:
        """Return the table `name` (default: the main table) as an Arrow table."""
        return pa.concat_tables(map(decode_dictionaries, self.parts(name)))

    def to_pandas(self, name: str | None = None) -> "pd.DataFrame":
        """Return the table `name` (default: the main table) as a DataFrame."""
        frame: pd.DataFrame = self.to_arrow(name).to_pandas()
        return frame

    def to_networkx(self, name: str | None = None) -> "nx.Graph":
        """Return a table of links as a NetworkX graph, with the other columns as edge attributes.

        The graph is directed if the summary says so, and a multigraph if the table has a row per link and time. Nodes
        of a bipartite network have the attribute `bipartite`: 0 for sources and 1 for targets. If an id occurs on
        both sides, all nodes are tuples `("source", id)` or `("target", id)`.
        A table `nodes` adds its nodes and their attributes.
        """
        try:
            import networkx as nx
        except ImportError:
            raise TempnetError("to_networkx requires NetworkX. Run pip install networkx.") from None
        columns = self.to_arrow(name).to_pydict()
        if not {"source", "target"} <= columns.keys():
            raise InputError(
                f"the table {name or self.names[0]!r} has no source and target columns to build a graph from."
            )
        sources, targets = columns.pop("source"), columns.pop("target")
        has_times = not columns.keys().isdisjoint(("step", "time", "window_start"))
        graph_types = (nx.MultiGraph, nx.MultiDiGraph) if has_times else (nx.Graph, nx.DiGraph)
        graph: nx.Graph = graph_types[bool(self.summary.get("directed"))]()
        nodes = self.to_arrow("nodes").to_pylist() if "nodes" in self.names else []
        if self.summary.get("bipartite"):
            sides = [[node["node"] for node in nodes if node["side"] == side] for side in ("source", "target")]
            if not set(sources + sides[0]).isdisjoint(targets + sides[1]):
                sources, targets = [("source", node) for node in sources], [("target", node) for node in targets]
                nodes = [node | {"node": (node["side"], node["node"])} for node in nodes]
            nodes = [node | {"bipartite": int(node["side"] == "target")} for node in nodes]
            graph.add_nodes_from(sources, bipartite=0)
            graph.add_nodes_from(targets, bipartite=1)
        graph.add_nodes_from((node.pop("node"), {k: v for k, v in node.items() if v is not None}) for node in nodes)
        rows = zip(sources, targets, *columns.values(), strict=True)
        graph.add_edges_from(
            (source, target, dict(zip(columns, values, strict=True))) for source, target, *values in rows
        )
        return graph

    def parts(self, name: str | None = None) -> Iterable[pa.Table]:
        """Iterate over a table in consecutive parts, with dictionary-encoded ids, if it is too large for memory."""
        if name is not None and name not in self._tables:
            raise InputError(f"this result has no table {name!r}. It has {', '.join(self.names)}.")
        return self._tables[name or self.names[0]]()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export the main table, so that a result is accepted wherever an Arrow table is."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def plot(self) -> "Figure":
        """Draw the figure that `--plot` writes."""
        from tempnet_cli.plots.style import apply_style

        with apply_style():
            return self._plot()
