"""The steps that every command shares: check the outputs, compute, write, report."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from tempnet_cli import __version__
from tempnet_cli.commands.options import CommonOptions
from tempnet_cli.core import progress

if TYPE_CHECKING:
    from tempnet_cli.api.result import Result
    from tempnet_cli.core.summary import Summary
    from tempnet_cli.runtime.workspace import Workspace

PLOT_FORMATS = (".png", ".svg", ".pdf")
# Options whose effective value, where they were omitted, is in the summary.
_INFERRED_OPTIONS = (
    "resolution", "origin", "count", "gap", "correction", "partition", "bipartite", "directed", "min_activity",
)  # fmt: skip


def run_job(
    common: CommonOptions,
    inputs: Sequence[object],
    compute: Callable[["Workspace"], "Result"],
    report: Callable[["Summary"], list[str]],
    *,
    extras: Mapping[str, str | None] | None = None,
    directory_files: Sequence[str] = (),
    graphs: bool = False,
    describe: bool = False,
) -> None:
    """Run one command. `extras` maps further tables to paths. `directory_files` makes the output a directory."""
    from tempnet_cli.io.writers.atomic import Outputs
    from tempnet_cli.io.writers.tables import GRAPH_FORMATS, TABLE_FORMATS, select_format, write_table
    from tempnet_cli.runtime.workspace import Workspace

    progress.set_enabled(not common.quiet)
    inputs = [*inputs, click.get_current_context().params.get("node_attributes")]
    with Outputs([name for name in inputs if isinstance(name, str)]) as outputs:
        main_outputs = (
            outputs.add_directory(common.output, directory_files)
            if directory_files
            else [outputs.add_file(common.output)]
        )
        main_format = select_format(main_outputs[0], TABLE_FORMATS + GRAPH_FORMATS * graphs)
        extra_outputs = {name: outputs.add_file(path) for name, path in (extras or {}).items() if path is not None}
        for output in extra_outputs.values():
            select_format(output, TABLE_FORMATS)
        plot, summary_file = (
            None if path is None else outputs.add_file(path) for path in (common.plot, common.summary)
        )
        plot_format = select_format(plot, PLOT_FORMATS) if plot else ""
        workspace = Workspace(common.threads, common.memory_limit, common.temp_dir, common.scheduler)
        try:
            result = compute(workspace)
            for name, output in (dict(zip(result.names, main_outputs, strict=False)) | extra_outputs).items():
                if output is main_outputs[0] and main_format in GRAPH_FORMATS:
                    from tempnet_cli.io.writers.graphs import write_graph

                    graph_kind = {key: result.summary[key] for key in ("directed", "bipartite")}
                    nodes, windows = (
                        result.to_arrow(key) if key in result.names else None for key in ("nodes", "windows")
                    )
                    write_graph(result.to_arrow(), output, main_format, node_table=nodes, windows=windows, **graph_kind)
                else:
                    write_table(result.parts(name), output, workspace)
            if plot:
                from tempnet_cli.plots.style import save_figure

                with plot.open() as file:
                    save_figure(result.plot(), file, plot_format)
            if summary_file:
                with summary_file.open() as file:
                    file.write(_encode_summary(result.summary, workspace))
            lines = [] if main_outputs[0].is_pipe_closed or common.quiet else report(result.summary)
            if describe and not main_outputs[0].is_pipe_closed:
                lines += [""] * bool(lines) + [result.summary["description"]]
        finally:
            workspace.release_resources()
    for line in lines:
        click.echo(line, err=True)


def _encode_summary(summary: "Summary", workspace: "Workspace") -> bytes:
    context = click.get_current_context()
    options = dict(context.params)
    options |= {
        name: summary[name] for name in _INFERRED_OPTIONS if name in summary and options.get(name, "") in (None, False)
    }
    options |= {role: name for role, name in summary.get("columns", {}).items() if role in options}
    options |= {
        "threads": workspace.threads,
        "memory_limit": workspace.memory_limit,
        "temp_dir": str(workspace.temp_dir),
    }
    document = {"version": __version__, "command": context.command_path, **summary, "options": options}
    return json.dumps(_replace_non_finite(document), indent=2).encode() + b"\n"


def _replace_non_finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
