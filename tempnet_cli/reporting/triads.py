"""The console summary and the methods text of `tempnet triads`."""

from tempnet_cli.backbone.registry import BACKBONE_METHODS, CORRECTIONS
from tempnet_cli.core.summary import Summary
from tempnet_cli.reporting.backbone import describe_preparation, format_level
from tempnet_cli.reporting.console import format_count, format_network_lines
from tempnet_cli.reporting.methods_text import append_references


def format_triad_lines(summary: Summary) -> list[str]:
    lines = [
        *format_network_lines(summary),
        f"triads: {format_count(summary['intervals'], 'interval')}; {summary['significant']:,} of "
        f"{format_count(summary['trios'], 'observed trio')} significant {format_level(summary)}.",
    ]
    if not summary["trios"]:
        lines.append("No step has a triangle. A longer --resolution counts more contacts as simultaneous.")
    elif not summary["significant"]:
        lines.append(
            f"The smallest p-value is {summary['smallest_p']:.3g}, and the threshold is {summary['p_threshold']:.3g}."
        )
    return lines


def describe_triads(summary: Summary) -> str:
    tests = f" for the {summary['tests']:,} trios that could have met" * (summary["correction"] != "none")
    text = (
        f"In all, {summary['trios']:,} trios had their three links active in one step (Kobayashi et al. 2019). A trio "
        "counted a new encounter only when each of its links had begun one. Each count was tested against "
        f"{BACKBONE_METHODS['calibrated'].description}, with independent links, of which one may be a tie. At a "
        f"significance level of {summary['alpha']:g} with {CORRECTIONS[summary['correction']]}{tests}, "
        f"{summary['significant']:,} trios were significant."
    )
    return append_references(" ".join([*describe_preparation(summary, "searched for significant trios in"), text]))
