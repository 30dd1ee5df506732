"""The summary, console lines and methods text of a backbone run in windows."""

from typing import TYPE_CHECKING

from tempnet_cli import __version__
from tempnet_cli.backbone.registry import BACKBONE_METHODS
from tempnet_cli.core.summary import Summary, get_network_kind
from tempnet_cli.reporting.backbone import format_level
from tempnet_cli.reporting.console import format_count, format_input_lines
from tempnet_cli.reporting.methods_text import append_references

if TYPE_CHECKING:
    from tempnet_cli.backbone.windows import WindowedBackbone

# The keys of a single run's summary that all windows share, and those that are also summed over the windows.
_SHARED_KEYS = (
    "directed", "bipartite", "count", "timezone", "method", "alpha", "correction", "partition", "threshold", "group",
    "signed", "control",
)  # fmt: skip
_SUMMED_KEYS = ("significant", "significant_negative", "control_significant")


def summarize_windows(backbone: "WindowedBackbone", window: object, stride: object) -> Summary:
    events, first = backbone.events, backbone.results[0].summary
    windows: list[Summary] = [
        {"window_start": events.axis.format_time(start), "window_end": events.axis.format_time(end)}
        | dict.fromkeys(("nodes", "events", "links", "significant"), 0)
        for start, end in backbone.bounds
    ]
    omitted_keys = {*events.description, *_SHARED_KEYS}
    for result in backbone.results:
        windows[result.index] |= {key: value for key, value in result.summary.items() if key not in omitted_keys}
    summary = events.description | {key: first[key] for key in _SHARED_KEYS if key in first}
    summary |= {key: sum(each.get(key, 0) for each in windows) for key in _SUMMED_KEYS if key in first}
    summary |= {
        "nodes": len(events.ids),
        "window": str(window),
        "stride": str(window if stride is None else stride),
        "windows": len(windows),
        "empty_windows": len(windows) - len(backbone.results),
        "distinct_significant": len(backbone.collect_pairs("ties")),
        "by_window": windows,
    }
    return summary | {"description": _describe_windows(summary)}


def format_window_lines(summary: Summary) -> list[str]:
    return [
        *format_input_lines(summary),
        f"{format_count(summary['nodes'], 'node')} in {_format_windows(summary)}.",
        f"{summary['method']}: {_format_findings(summary)}.",
        *_format_control(summary),
    ]


def _format_windows(summary: Summary) -> str:
    stride = f", one every {summary['stride']}," * (summary["stride"] != summary["window"])
    zone = f"{summary['timezone']}; " if "timezone" in summary else ""
    return (
        f"{format_count(summary['windows'], 'window')} of {summary['window']}{stride} from "
        f"{summary['by_window'][0]['window_start']} ({zone}{summary['empty_windows']:,} empty)"
    )


def _format_findings(summary: Summary) -> str:
    is_test = "threshold" not in summary and "alpha" in BACKBONE_METHODS[summary["method"]].parameters
    rule = f"significant {format_level(summary)}" if is_test else "kept"
    negative_count = summary.get("significant_negative", 0)
    text = (
        f"{format_count(summary['distinct_significant'], 'link')} {rule} in at least one window, and "
        f"{(summary['significant'] - negative_count) / (summary['windows'] - summary['empty_windows']):,.1f} per "
        "non-empty window on average"
    )
    return text + f"; {format_count(negative_count, 'finding')} below the expected weight" * ("signed" in summary)


def _format_control(summary: Summary) -> list[str]:
    if "control" not in summary:
        return []
    return [
        f"Control: on {format_count(summary['control'], 'surrogate')} of each window with permuted node ids, the "
        f"method found {summary['control_significant']:,.4g} links on average, summed over the windows."
    ]


def _describe_windows(summary: Summary) -> str:
    text = [
        f"We divided the {get_network_kind(summary)} network ({summary['nodes']:,} nodes) into "
        f"{_format_windows(summary)}, and extracted a backbone from each window's events alone with tempnet "
        f"{__version__}, using {BACKBONE_METHODS[summary['method']].description} and counting {summary['count']}."
    ]
    for key in ("resolution", "gap"):
        if values := list(dict.fromkeys(each[key] for each in summary["by_window"] if each.get(key))):
            text.append(f"The {key} was {'estimated separately in each window' if values[1:] else values[0]}.")
    if "group" in summary:
        text.append(f"The null model kept the events between each pair of groups of {str(summary['group'])!r}.")
    text.append(f"With no correction for the number of windows, this gave {_format_findings(summary)}.")
    return append_references(" ".join(text + _format_control(summary)))
