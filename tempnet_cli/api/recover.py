"""`tempnet recover`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa

from tempnet_cli.api.result import Parts, Result
from tempnet_cli.arrays.arrow import build_table, to_arrow
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.option_values import pop_fields, reject_unknown_keywords
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.plots.downsampling import DownsampledMatrix
from tempnet_cli.recovery.input import RecoveryInput, read_problem
from tempnet_cli.recovery.pipeline import RecoveryPipeline
from tempnet_cli.recovery.problem import EdgeActivity
from tempnet_cli.recovery.registry import RECOVERY_METHODS, Observation, validate_options
from tempnet_cli.reporting.recovery import describe_recovery
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def recover_edges(
    node_activity: Sources,
    network: Sources,
    method: str = "learned",
    *,
    penalty: float | Literal["bic"] | None = None,
    totals: bool = False,
    observation: Observation = "auto",
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Estimate each link's activity in each step, from node activity and the static network.

    Parameters
    ----------
    node_activity : path, DataFrame, Arrow table, or a list of these
        Columns ``node``, ``time`` and ``activity``; or a column of times and one column per node.
    network : path, DataFrame, Arrow table, or a list of these
        Link table with source and target columns.
    method : str, default "learned"
        Name of a method of ``tempnet recover``.
    penalty : float or "bic", optional
        Penalty of "sparse" and "lasso". By default it is chosen by the Bayesian information criterion.
    totals : bool, default False
        Whether the weights of `network` are the links' sums over all steps.
    observation : {"auto", "exact", "noisy", "binary"}, default "auto"
        How `node_activity` relates to the events, for "learned". "auto" is "exact" unless the data contradict that.
    reading : Reading, optional
        Format options for both tables, and the columns of `network`. With ``directed=True``, `node_activity` has the
        columns ``out_activity`` and ``in_activity``, and each direction of a link is recovered.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`, as keywords.

    Returns
    -------
    Result
        Tables ``edge_activity`` (one row per non-zero cell), ``diagnostics`` (per step) and ``tie_strengths``
        (per link).

    Raises
    ------
    InputError
        If a table cannot be parsed, the tables share no id, an option does not apply to `method`, or the problem
        does not fit in the memory limit.
    ConvergenceError
        If an iterative solver does not converge.

    Examples
    --------
    >>> import pandas as pd
    >>> activity = pd.DataFrame({"node": ["a", "b", "c"], "time": 0, "activity": [2, 5, 3]})
    >>> links = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
    >>> recover_edges(activity, links).to_pandas().weight.tolist()
    [2.0, 3.0]
    """
    reading = pop_fields(options, reading or Reading())
    reject_unknown_keywords(options)
    workspace = workspace or Workspace()
    penalty = None if penalty == "bic" else penalty
    validate_options(method, penalty, totals, observation)
    entry = RECOVERY_METHODS[method]
    inputs = read_problem(
        node_activity, network, reading, workspace, totals=totals, reads_weights=totals or entry.starts_from_weights,
        signed="observation" in entry.parameters and observation in ("auto", "noisy"),
    )  # fmt: skip
    pipeline = RecoveryPipeline(inputs.problem, workspace, method, penalty=penalty, observation=observation)

    def build_summary() -> Summary:
        summary = inputs.description | pipeline.build_summary()
        return summary | {"description": describe_recovery(summary)}

    tables: dict[str, Parts] = {
        "edge_activity": lambda: _iterate_edge_tables(inputs, pipeline),
        "diagnostics": lambda: [
            build_table({"time": inputs.time_labels} | pipeline.diagnostics.compute_step_columns())
        ],
        "tie_strengths": lambda: [
            build_table(inputs.network.get_endpoint_ids(slice(None)) | pipeline.diagnostics.compute_link_columns())
        ],
    }
    return Result(tables, build_summary, lambda: _draw_heat_maps(pipeline))


def _iterate_edge_tables(inputs: RecoveryInput, pipeline: RecoveryPipeline) -> Iterator[pa.Table]:
    names = "weight", *RECOVERY_METHODS[pipeline.method].extra_columns

    def build_rows(cells: EdgeActivity) -> pa.Table:
        keys = inputs.network.get_endpoint_ids(cells.link) | {"time": inputs.time_labels.take(to_arrow(cells.step))}
        return build_table(keys | {name: getattr(cells, name) for name in names})

    indices, values = np.empty(0, np.int32), np.empty(0)  # An empty first part fixes the schema.
    yield build_rows(EdgeActivity(indices, indices, values, np.empty(0, np.bool_), values, values, values))
    yield from map(build_rows, pipeline.iterate_blocks())


def _draw_heat_maps(pipeline: RecoveryPipeline) -> "Figure":
    from tempnet_cli.plots.heat_maps import plot_heat_maps

    problem = pipeline.problem.select_entries(pipeline.problem.activity > 0)
    node_totals = sum_by_index(problem.node, problem.activity, problem.node_count)
    entries = [(problem.node, problem.step, problem.activity)]
    cells = ((block.link, block.step, block.weight) for block in pipeline.iterate_blocks())
    matrices = {
        "Node activity": DownsampledMatrix.from_entries("Nodes", node_totals, problem.step_count, entries),
        "Recovered edge activity": DownsampledMatrix.from_entries(
            "Links", pipeline.diagnostics.link_weight, problem.step_count, cells
        ),
    }
    return plot_heat_maps(matrices)
