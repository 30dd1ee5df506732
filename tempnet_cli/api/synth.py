"""`tempnet synth`."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tempnet_cli.api.result import Parts, Result
from tempnet_cli.arrays.arrow import build_table, to_arrow
from tempnet_cli.arrays.pairs import decode_pairs
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.option_values import pop_fields, reject_unknown_keywords
from tempnet_cli.partition.interval_table import build_partition_table
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.activity_driven import generate_network
from tempnet_cli.synthetic.recipe import Recipe

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def synthesize(
    recipe: Recipe | None = None, *, seed: int = 0, workspace: Workspace | None = None, **options: Any
) -> Result:
    """Generate an activity-driven temporal network with a planted backbone (Nadini et al. 2020, section 5.3).

    Parameters
    ----------
    recipe : Recipe, optional
        Parameters of the generator. The defaults are those of the paper's Table 1.
    seed : int, default 0
        Random seed.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Recipe`.

    Returns
    -------
    Result
        Tables ``events``, sorted by time; ``truth``, the planted links; and ``true_partition``, the intervals of
        constant activity.

    Raises
    ------
    InputError
        If an option is out of range, or the network has no events or is too large for the workspace.

    Examples
    --------
    >>> result = synthesize(nodes=30, steps=200, backbone_fraction=0.1, seed=1)
    >>> len(result.to_pandas("truth")) == round(0.1 * result.summary["links"])
    True
    """
    recipe = pop_fields(options, recipe or Recipe())
    reject_unknown_keywords(options)
    network = generate_network(recipe, seed, workspace or Workspace())

    def build_link_table(pairs: Ints, **columns: Ints) -> pa.Table:
        source, target = (nodes.astype("int64") for nodes in decode_pairs(pairs, recipe.nodes))
        return build_table({"source": source, "target": target, **columns})

    def draw_figure() -> "Figure":
        from tempnet_cli.plots.timeline import plot_timeline

        return plot_timeline(network.build_timeline(), network.starts, "1", "0")

    tables: dict[str, Parts] = {
        "events": lambda: (build_link_table(pair, time=step) for step, pair in network.events),
        "truth": lambda: [build_link_table(network.planted)],
        "true_partition": lambda: [build_partition_table(network.build_timeline(), network.starts, to_arrow)],
    }
    return Result(tables, network.build_summary, draw_figure)
