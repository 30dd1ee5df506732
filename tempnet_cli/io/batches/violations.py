"""What a column parser reports about the values that it could not parse."""

from dataclasses import dataclass

from tempnet_cli.core.array_types import Bools


@dataclass(frozen=True)
class Violation:
    invalid_mask: Bools
    # With `{}` where the value belongs.
    cause: str
    hint: str = ""
    # False for an ambiguous value: skipping its row would discard valid data.
    is_skippable: bool = True
