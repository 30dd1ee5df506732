"""Console summaries of comparisons and audits."""

from tempnet_cli.core.summary import Summary, get_network_kind
from tempnet_cli.reporting.console import format_count, format_input_lines


def format_backbones_lines(summary: Summary) -> list[str]:
    lines = []
    for description in summary["inputs"]:
        lines += format_input_lines(description)
        if non_link_count := description["non_links"]:
            column = description["columns"]["weight"]
            lines.append(f"Not links: {format_count(non_link_count, 'row')} where {column} is not positive.")
        if merged_count := description["merged"]:
            hint = "" if summary["directed"] else " To keep direction, add --directed."
            lines.append(f"Merged {format_count(merged_count, 'row')} that repeated a link.{hint}")
        if description["declared_directed"] and not summary["directed"]:
            lines.append("It declares directed links, and another file does not. To keep direction, add --directed.")
        if description["all_ids_new"]:
            lines.append("None of its ids occurs in the files before it.")
    backbones = format_count(summary["backbones"], f"{'directed ' * summary['directed']}backbone")
    lines.append(f"Compared {backbones}; links: {', '.join(f'{size:,}' for size in summary['sizes'])}.")
    return lines + _format_coverage_lines(summary) if "coverage" in summary else lines


def _format_coverage_lines(summary: Summary) -> list[str]:
    lines = [
        f"The truth covers {row['covered_nodes']:,} of {format_count(row['nodes'], 'node')} of {row['file']}, and both "
        f"nodes of {row['covered_links']:,} of its {format_count(size, 'link')}."
        for row, size in zip(summary["coverage"], summary["sizes"], strict=True)
    ]
    if summary["is_restricted"]:
        lines.append("Only the pairs among covered nodes are scored.")
    elif any(row["covered_nodes"] < row["nodes"] for row in summary["coverage"]):
        lines.append(
            "The other links count as false. If the truth surveyed only its own nodes, add --truth-nodes truth."
        )
    return lines


def format_activities_lines(summary: Summary) -> list[str]:
    extra_count, outside_count = summary["estimate_only_links"], summary["estimate_cells_outside"]
    links = format_count(summary["links"] + extra_count, f"{get_network_kind(summary)} link")
    shape = f"{links} × {format_count(summary['steps'], 'step')} of {summary['resolution']}, from {summary['origin']}"
    lines = [*format_input_lines(summary), *format_input_lines(summary["estimate"]), f"Compared {shape}."]
    if extra_count:
        lines.append(f"The truth lacks {format_count(extra_count, 'link')} of the estimate; their true activity is 0.")
    if outside_count:
        lines.append(f"Excluded {format_count(outside_count, 'cell')} of the estimate outside the truth's time range.")
    return lines


def format_audit_lines(summary: Summary) -> list[str]:
    releases = summary["releases"]
    size = f"{format_count(summary['nodes'], 'node')} and {format_count(summary['links'], 'link')}"
    lines = [*format_input_lines(summary), f"Audited {format_count(len(releases), 'release')} of {size}."]
    ranked = sorted(releases, key=lambda release: -(release["pearson"] or 0))
    extremes = {"Best recovered": ranked[0], "Worst recovered": ranked[-1]} if ranked[1:] else {"Release": ranked[0]}
    for label, release in extremes.items():
        pearson, precision = (
            "undefined" if release[name] is None else f"{release[name]:.2f}" for name in ("pearson", "precision")
        )
        lines.append(
            f"{label}: steps of {release['resolution']} with noise {release['noise']:g} (r = {pearson}). An outsider "
            f"who knows the links finds {release['recall']:.1%} of their active steps, with precision {precision}."
        )
    return lines
