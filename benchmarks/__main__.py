"""Run suites, print their tables, and save them under results/benchmarks."""

import sys
from importlib import import_module

from benchmarks.paths import RESULTS, MissingDataError

SUITES = ("start_up", "backbone", "methods", "static", "recovery", "scale", "everything")


def main(names: list[str]) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    for name in names or SUITES:
        if name not in SUITES:
            sys.exit(f"There is no suite {name}. Choose from {', '.join(SUITES)}.")
        lines = []
        print(f"\n## {name}\n")
        try:
            for row in import_module(f"benchmarks.{name}").generate_rows():
                new_lines = [] if lines else [" | ".join(row), " | ".join(["---"] * len(row))]
                new_lines = [f"| {line} |" for line in (*new_lines, " | ".join(map(str, row.values())))]
                print(*new_lines, sep="\n", flush=True)
                lines += new_lines
        except MissingDataError as error:
            print(f"Skipped the remaining rows: {error}")
        (RESULTS / f"{name}.md").write_text("\n".join(lines) + "\n")


main(sys.argv[1:])
