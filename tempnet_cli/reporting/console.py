"""Format the summary lines that a command prints to standard error."""

import shlex

from tempnet_cli.core.errors import render_for_command_line
from tempnet_cli.core.summary import Summary, get_network_kind
from tempnet_cli.events.options import DROP_REASONS
from tempnet_cli.io.column_names import find_columns

_COUNT_RULES = {
    "steps": "a pair counts once a step",
    "encounters": "a pair counts once a step",
    "events": "every row counts",
    "episodes": "an episode counts once",
}


def format_count(number: float, noun: str) -> str:
    digits = f"{number:,.0f}" if number == int(number) else f"{number:,.6g}"
    return f"{digits} {noun}{'s' * (number != 1)}"


def format_input_lines(summary: Summary) -> list[str]:
    columns = ", ".join(f"{role.replace('_', ' ')} = {name}" for role, name in summary["columns"].items())
    if unused := summary["unused_columns"]:
        columns += f"; not used: {', '.join(unused[:6])}{', ...' * (len(unused) > 6)}"
    row_count = format_count(summary["rows"], "row")
    lines = [f"Read {row_count} from {summary['input']} ({summary['layout']}; columns: {columns})."]
    lines += format_dropped_lines(summary)
    if similar_ids := summary.get("similar_ids"):
        lines.append(
            f"Warning: the ids {' and '.join(map(repr, similar_ids))} are nearly equal, and are separate nodes."
        )
    if summary["unused_end_column"]:
        name = summary["unused_end_column"]
        option = "--duration" if find_columns([name], "duration") else "--end"
        hint = f" To count every step of a row, add {option} {shlex.quote(name)}."
        lines.append(f"Each row counts at its start; the column {name} is not used.{hint}")
    return lines


def format_dropped_lines(summary: Summary) -> list[str]:
    dropped = [
        format_count(number, "row") + DROP_REASONS[reason] for reason, number in summary["dropped"].items() if number
    ]
    return format_skipped_lines(summary) + [render_for_command_line(f"Dropped {', '.join(dropped)}.")] * bool(dropped)


def format_skipped_lines(summary: Summary) -> list[str]:
    skipped_files = summary.get("skipped_files")
    return [f"Skipped as empty or not data: {', '.join(skipped_files)}."] if skipped_files else []


def format_network_lines(summary: Summary) -> list[str]:
    has_weights = "weight" in summary["columns"]
    rule = "weights are summed" if has_weights and summary["count"] == "events" else _COUNT_RULES[summary["count"]]
    if summary.get("gap") and summary["count"] != "encounters":
        rule += f", gap {summary['gap']}"
    size = f"{format_count(summary['nodes'], 'node')}, "
    size += f"{format_count(summary['links'], get_network_kind(summary) + ' link')}, "
    size += f"{format_count(summary['events'], 'event')} ({rule})"
    if "steps" in summary:
        empty = f"without {summary['empty_steps']:,}" if summary["drop_empty_steps"] else f"{summary['empty_steps']:,}"
        size += f" in {format_count(summary['steps'], 'step')} of {summary['resolution']} ({empty} empty)"
    lines = [*format_input_lines(summary), f"{size}."]
    if summary["count"] == "encounters":
        merged = f"Merged bursts: {summary['events']:,} events became {summary['encounters']:,} encounters"
        merged = "No bursts were merged" if summary["encounters"] == summary["events"] else merged
        meaning = " A link's events closer than the gap count once." * (summary["encounters"] < summary["events"])
        lines.append(f"{merged} (gap {summary['gap']}).{meaning}")
    if duplicate_count := summary.get("duplicate_rows"):
        lines.append(f"Duplicates: {format_count(duplicate_count, 'row')} with the link and time of another row.")
    if summary.get("declared_directed") and not summary["directed"]:
        lines.append("The file declares a direction, which is ignored. To keep it, add --directed.")
    if has_weights and summary["count"] != "events":
        lines.append("The weights are not counted. To count them, add --count events.")
    return lines
