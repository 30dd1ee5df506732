"""Console summaries and methods text of recovery runs."""

from tempnet_cli import __version__
from tempnet_cli.core.summary import Summary
from tempnet_cli.recovery.registry import RECOVERY_METHODS
from tempnet_cli.reporting.console import format_count, format_input_lines
from tempnet_cli.reporting.methods_text import append_references


def format_recovery_lines(summary: Summary) -> list[str]:
    lines = [
        f"Read node activity from {summary['input']} ({summary['layout']}).",
        *format_skipped_lines(summary["bad_rows"]),
        *format_input_lines(network := summary["network"]),
        f"{format_count(summary['nodes'], 'node')}, {format_count(summary['links'], 'link')} "
        f"(m/n = {summary['links_per_node']:.3g}), {format_count(summary['steps'], 'step')}.",
    ]
    if repeated_count := network["rows"] - sum(network["dropped"].values()) - summary["links"]:
        lines.append(
            f"Merged {format_count(repeated_count, 'row')} of the network that named a link again"
            + ("." if summary["directed"] else ", in either direction.")
        )
    for key, table_name in (("only_in_activity", "node activity"), ("only_in_network", "network")):
        if summary[key]:
            ids = ", ".join(map(repr, summary[f"{key}_ids"][:5])) + ", ..." * (summary[key] > 5)
            lines.append(f"{format_count(summary[key], 'id')} only in the {table_name}: {ids}.")
    if _has_known_totals(summary) and abs(summary["totals"] - summary["events"]) > 1e-6 * summary["events"]:
        lines.append(
            f"The links' totals sum to {summary['totals']:,.6g}, and the activity implies {summary['events']:,.6g}."
        )
    if "observation" in summary:
        lines += _format_observation_lines(summary)
    findings = [format_count(summary["cells"], "cell")]
    if "penalty" in summary:
        findings.append(f"penalty {summary['penalty']:.3g}")
    if "exact_share" in summary:
        findings.append(f"{summary['exact_share']:.1%} of the activity is exact")
    if summary.get("expected_pearson") is not None:
        findings.append(f"expected Pearson r {summary['expected_pearson']:.2f}")
    findings.append(f"{summary['unique_step_share']:.1%} of the steps have a unique solution")
    findings.append(f"{summary['unplaced_share']:.2%} of the activity could not be placed")
    return [*lines, f"{summary['method']}: {'; '.join(findings)}."]


def _format_observation_lines(summary: Summary) -> list[str]:
    reason = summary["inexact_reason"]
    lines = [f"No cell is marked exact: {reason}."] if reason else []
    if summary["observation"] != "exact":
        lines.append(_describe_observation(summary))
    return lines


def _describe_observation(summary: Summary) -> str:
    if summary["observation"] == "binary":
        return "The activity was modeled as on/off, so a weight is the probability that the link was active."
    text = "The activity was modeled as noisy, with unobserved partners for events on unknown links"
    if "relative_noise" in summary:
        text += (
            f"; the noise's estimated standard deviation is {summary['relative_noise']:.0%} of the activity "
            f"and {summary['additive_noise']:.2f} in absolute terms"
        )
    return f"{text}."


def _has_known_totals(summary: Summary) -> bool:
    return summary["totals"] is not None and not RECOVERY_METHODS[summary["method"]].starts_from_weights


def format_skipped_lines(count: int) -> list[str]:
    return [f"Skipped {format_count(count, 'bad row')}."] if count else []


def describe_recovery(summary: Summary) -> str:
    text = [
        f"We recovered the activity of {summary['links']:,} links in {summary['steps']:,} steps from the activity of "
        f"{summary['nodes']:,} nodes and the static network (Bagrow & Lehmann 2021), with tempnet {__version__} "
        f"and its method '{summary['method']}' ({RECOVERY_METHODS[summary['method']].description})."
    ]
    if "penalty" in summary:
        chosen = ", chosen by the Bayesian information criterion" if summary["penalty_choice"] == "bic" else ""
        text.append(f"The penalty was {summary['penalty']:.3g}{chosen}.")
    if summary["directed"]:
        text.append("Each node's outgoing and incoming activity was known, and each direction was recovered.")
    if _has_known_totals(summary):
        text.append("Each link's total over all steps was known.")
    elif summary["totals"] is not None:
        text.append("The network's weights were the start values.")
    if summary.get("observation", "exact") != "exact":
        text.append(_describe_observation(summary))
    exact = (
        f", the data determined {summary['exact_share']:.1%} of the activity exactly"
        if "exact_share" in summary
        else ""
    )
    text.append(
        f"The ratio of links to nodes is {summary['links_per_node']:.3g}{exact}, and {summary['unplaced_share']:.2%} "
        "of the node activity could not be placed on a link."
    )
    return append_references(" ".join(text))
