"""The shared figure style, and reproducible saving: equal results give equal bytes."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, BinaryIO

import matplotlib.style
import numpy as np
import pyarrow as pa
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date
from matplotlib.figure import Figure

from tempnet_cli.core.array_types import Ints

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, RED, GREY = COLOURS[0], COLOURS[1], "#A8A8A8"
_RC_PARAMS: dict[str, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "tempnet",
}
_METADATA_WITHOUT_DATE: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}, ".png": {}}


@contextlib.contextmanager
def apply_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def create_figure(panel_count: int, height: float = 3.3) -> tuple[Figure, list[Any]]:
    """Create a figure as wide as a journal page, with up to three panels per row, each `height` inches high."""
    row_count, column_count = -(-panel_count // 3), min(panel_count, 3)
    figure = Figure(figsize=(7.2, height * row_count), layout="constrained")
    return figure, [figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)]


def mark_dates(axes: Any, times: pa.Array, steps: Ints) -> None:
    """Label an axis of steps with dates, by interpolation between the `times` at which these `steps` start."""
    dates = times.to_pylist()
    if len(dates) > 1:
        zone, numbers = dates[0].tzinfo, date2num(dates)
        locator = AutoDateLocator(zone, minticks=3, maxticks=8)
        ticks = [
            tick for tick in locator.tick_values(*num2date(numbers[[0, -1]], zone)) if numbers[0] <= tick <= numbers[-1]
        ]
        formatter = ConciseDateFormatter(locator, zone)
        axes.set_xticks(np.interp(ticks, numbers, steps), formatter.format_ticks(ticks))
        axes.set_xlabel(" ".join(filter(None, [formatter.get_offset() or "Date", zone and f"({zone})"])))


def format_label(name: object, length: int = 40) -> str:
    """Truncate user text to one line. Draw it with `parse_math=False`, or a $ would start a formula."""
    text = "".join(character if character.isprintable() else " " for character in str(name))
    return text if len(text) <= length else f"…{text[1 - length :]}"


def format_labels(names: Sequence[str], length: int) -> list[str]:
    """As `format_label`, but long names first lose their common suffix, such as an e-mail domain."""
    suffix_length = len(
        list(takewhile(lambda letters: len(set(letters)) == 1, zip(*map(reversed, names), strict=False)))
    )
    return [
        format_label(f"{name[:-suffix_length]}…" if len(name) > length and suffix_length > 1 else name, length)
        for name in names
    ]


def save_figure(figure: Figure, file: BinaryIO, extension: str) -> None:
    with apply_style():
        figure.savefig(file, format=extension[1:], metadata=_METADATA_WITHOUT_DATE[extension])
