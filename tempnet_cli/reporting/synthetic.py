"""Console summaries of generated and randomized networks."""

from tempnet_cli.core.summary import Summary, get_network_kind
from tempnet_cli.reporting.console import format_count, format_input_lines


def format_synth_lines(summary: Summary) -> list[str]:
    sizes = ", ".join(format_count(summary[f"{noun}s"], noun) for noun in ("node", "link", "event", "step", "interval"))
    return [f"Made {sizes}; {format_count(summary['planted'], 'link')} planted."]


def format_surrogate_lines(summary: Summary) -> list[str]:
    kind, window = get_network_kind(summary), f", in windows of {summary['window']}" if summary["window"] else ""
    size = f"{format_count(summary['events'], f'{kind} event')} of {format_count(summary['nodes'], 'node')}"
    lines = [*format_input_lines(summary), f"Randomized {size} with {summary['method']}{window}."]
    flags = [f"--{kind}"] * (kind != "undirected") + ["--end end"] * ("end" in summary["columns"])
    return lines + [f"Read the output with {' '.join(flags)}."] * bool(flags)


def format_study_lines(summary: Summary) -> list[str]:
    return [f"Ran {format_count(len(summary['methods']), 'method')} on {format_count(summary['networks'], 'network')}."]
