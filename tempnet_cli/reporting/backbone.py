"""Console summaries and methods text of backbone, partition and resolution runs."""

from tempnet_cli import __version__
from tempnet_cli.backbone.registry import BACKBONE_METHODS, CORRECTIONS
from tempnet_cli.core.summary import Summary, get_network_kind
from tempnet_cli.partition.registry import PARTITION_METHODS
from tempnet_cli.reporting.console import format_count, format_input_lines, format_network_lines
from tempnet_cli.reporting.methods_text import append_references

_COUNTING_RULES = {
    "steps": "counting each pair at most once per step",
    "events": "counting every event with its weight",
    "episodes": "counting each episode of contact once, with gaps of up to {gap} within an episode",
    "encounters": "counting each pair at most once per step",
}
# With a smaller share of significant links, the summary says how to gain power.
_LOW_POWER_SHARE = 0.01


def format_partition_lines(summary: Summary) -> list[str]:
    return [*format_network_lines(summary), f"{summary['method']}: {format_count(summary['intervals'], 'interval')}."]


def format_backbone_lines(summary: Summary) -> list[str]:
    parts = [format_count(summary["intervals"], "interval")] if "intervals" in summary else []
    if "expected_events" in summary:
        parts.append(
            f"{summary['expected_events']:,.0f} events expected (relative error {summary['relative_error']:.2g})"
        )
    rule = format_level(summary)
    if "threshold" in summary:
        rule = f"with a weight of {summary['threshold']:g} or more"
    elif not _is_test(summary):
        rule = "by minimum description length"
    if "groups" in summary:
        parts.append(format_count(summary["groups"], "group"))
    parts.append(f"{_count_positive(summary):,} of {summary['links']:,} links significant {rule}")
    if "signed" in summary:
        parts.append(f"{format_count(summary['significant_negative'], 'pair')} significantly below the expected weight")
    lines = [*format_network_lines(summary), f"{summary['method']}: {'; '.join(parts)}."]
    if summary["event_share"]:
        lines.append(
            f"The backbone has {summary['event_share']:.1%} of events and {summary['node_share']:.1%} of nodes."
        )
    if outside_count := summary.get("outside_intervals"):
        lines.append(
            f"Not used: {format_count(outside_count, 'interval')} of the partition outside the events' time span."
        )
    if not summary["significant"] and _is_test(summary):
        lines.append(
            f"The backbone is empty: the smallest p-value is {summary['smallest_p']:.3g}, and the threshold is "
            f"{summary['p_threshold']:.3g}."
        )
    return lines + _format_control(summary) + _format_low_power(summary)


def format_level(summary: Summary) -> str:
    return f"at alpha {summary['alpha']:g} ({summary['correction'].replace('none', 'uncorrected')})"


def _count_positive(summary: Summary) -> int:
    return int(summary["significant"] - summary.get("significant_negative", 0))


def _is_test(summary: Summary) -> bool:
    return "threshold" not in summary and "alpha" in BACKBONE_METHODS[summary["method"]].parameters


def _format_control(summary: Summary) -> list[str]:
    if "control" not in summary:
        return []
    scope = " within groups" * ("groups" in summary)
    return [
        f"Control: with the node ids permuted{scope} every {_format_length(summary['control_window'])}, so that no "
        f"tie can last, the method found {summary['control_significant']:,.4g} links on average "
        f"({summary['control_nonempty']:,} of {format_count(summary['control'], 'surrogate')} had any)."
    ]


def _format_low_power(summary: Summary) -> list[str]:
    if "encounters" not in summary or summary["significant"] > _LOW_POWER_SHARE * summary["links"]:
        return []
    if summary["encounters"] == summary["events"]:
        return []
    return [
        f"Merging bursts left {summary['encounters'] / summary['links']:.2g} encounters per link, which is too little "
        "evidence for all but the strongest ties. A shorter --gap or --correction fdr-bh finds more links, and more "
        "false ones; check either with --control 20."
    ]


def _format_length(length: str) -> str:
    return f"{length} units of time" if length[-1].isdigit() else length


def format_resolution_lines(summary: Summary) -> list[str]:
    option, size = f"--resolution {summary['recommended']}", format_count(summary["significant"], "link")
    reference = f"counting episodes at {summary['finest']}"
    if "encounters" in summary:
        option, reason = f"{option} --gap {summary['gap']}", "It is the gap that `tempnet backbone` uses."
    elif summary["episodes_significant"]:
        reference_size = format_count(summary["episodes_significant"], "link")
        reason = f"It is the finest that comes close to the {reference_size} found by {reference}."
    else:
        reason = f"{reference.capitalize()} finds no backbone, so this is the finest with the smallest."
    recommendation = f"Recommended: {option}, with a backbone of {size}. {reason}"
    return [*format_input_lines(summary), recommendation, *_format_control(summary)]


def format_methods_lines(summary: Summary) -> list[str]:
    return [
        *format_input_lines(summary),
        f"{format_count(summary['runs'], 'run')}, each against {summary['methods'][0]}.",
    ]


def describe_preparation(summary: Summary, action: str) -> list[str]:
    """Return the sentences on the network, its steps, its intervals and its groups."""
    kind = get_network_kind(summary)
    text = [
        f"We {action} the {kind} network ({summary['nodes']:,} nodes, {summary['links']:,} links) "
        f"with tempnet {__version__}."
    ]
    if "steps" in summary:
        unit = " (in the data's unit of time)" * summary["resolution"][-1].isdigit()
        empty = f", after removing {summary['empty_steps']:,} empty steps" if summary["drop_empty_steps"] else ""
        text.append(
            f"Time was divided into {summary['steps']:,} steps of length {summary['resolution']} "
            f"from {summary['origin']}{unit}{empty}; {_COUNTING_RULES[summary['count']].format(**summary)} "
            f"gave {summary['events']:,} events."
        )
    if summary.get("encounters", summary["events"]) < summary["events"]:
        text.append(
            f"Consecutive steps of a link were merged, and an event was kept only if it came more than the gap of "
            f"{_format_length(summary['gap'])} after the link's last kept event. "
            f"This left {summary['encounters']:,} encounters."
        )
    elif "encounters" in summary:
        text.append(
            f"With a gap of {summary['gap']}, no bursts were merged, which left {summary['encounters']:,} encounters."
        )
    if summary["dropped"]["self_loops"] or summary["dropped"]["bad_rows"]:
        text.append(
            "We left out {self_loops:,} self-loops and {bad_rows:,} malformed rows.".format(**summary["dropped"])
        )
    if summary.get("partition", "single") != "single":
        known = PARTITION_METHODS.get(summary["partition"])
        how = f"by {known.description}" if known else "chosen beforehand"
        prior = f", with p0 = {summary['p0']:g}" if known and "p0" in known.parameters else ""
        text.append(f"The steps were partitioned into {summary['intervals']:,} intervals {how}{prior}.")
    elif "partition" in summary:
        text.append("Activities were taken to be constant over all steps.")
    if "groups" in summary:
        text.append(
            f"The nodes formed {summary['groups']:,} groups by the attribute {str(summary['group'])!r}, and the null "
            "model kept the number of events between each pair of groups in each interval, as a degree-corrected block "
            "model (Karrer & Newman 2011)."
        )
    return text


def describe_backbone(summary: Summary) -> str:
    text = describe_preparation(summary, "extracted the backbone of")
    model = BACKBONE_METHODS[summary["method"]].description + (
        f" with a = {summary['polya_a']:g}" if "polya_a" in summary else ""
    )
    if "threshold" in summary:
        text.append(f"We kept the {summary['significant']:,} links with a weight of at least {summary['threshold']:g}.")
    elif not _is_test(summary):
        text.append(f"We kept the {summary['significant']:,} links selected by {model}.")
    else:
        has_own_count = summary["correction"] != "none" and summary["tests"] != summary["links"]
        tests = f" for an effective number of {summary['tests']:,} tests" * has_own_count
        text.append(
            f"Each observed link was tested with {model}. At a significance level of {summary['alpha']:g} with "
            f"{CORRECTIONS[summary['correction']]}{tests}, {_count_positive(summary):,} links "
            f"({_count_positive(summary) / summary['links']:.1%}) were significant."
        )
    if "signed" in summary:
        text.append(
            "Under the same correction, every pair with a large enough expected weight was also tested for too few "
            f"events, whether or not it met, and {summary['significant_negative']:,} such pairs were significant."
        )
    return append_references(" ".join(text + _format_control(summary) + _format_low_power(summary)))
