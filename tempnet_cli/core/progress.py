"""Progress bars and notices. The library is silent until a command enables them."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

_is_enabled = False
_printed_notices: set[str] = set()


def set_enabled(is_enabled: bool) -> None:
    global _is_enabled
    _is_enabled = is_enabled


def print_notice(message: str) -> None:
    """Print `message` on standard error, unless it was printed before."""
    if _is_enabled and message not in _printed_notices:
        _printed_notices.add(message)
        print(message, file=sys.stderr)


def track_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Iterate over `items`, with a progress bar after one second if standard error is a terminal."""
    if not (_is_enabled and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=1, leave=False, unit="part")
