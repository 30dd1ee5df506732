"""Parse what the first lines of a KONECT or Matrix Market file declare."""

import re

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.tables.base import Declarations

_KONECT_RATINGS = ("weighted", "multiweighted", "signed", "multisigned")


def parse_declarations(preamble: str, name: str, has_quoted_text: bool) -> Declarations:
    if konect := re.match(r"%+ *(sym|asym|bip)\b[ \t]*(\w*)", preamble):
        return Declarations(
            has_standard_columns=True,
            is_bipartite=konect[1] == "bip",
            is_directed=konect[1] != "sym",
            weight_type="ratings"
            if konect[2] in _KONECT_RATINGS
            else "changes"
            if konect[2] == "dynamic"
            else "weights",
        )
    if banner := re.match(r"(?i)%+ ?MatrixMarket(.*)", preamble):
        size = re.search(r"(?m)^[ \t]*(\d+)[ \t]+(\d+)[ \t]+(\d+)\s*$", preamble)
        if not size:
            raise InputError(
                f"{name}: only the coordinate format of Matrix Market is supported, in which a line with the row, "
                "column and entry counts precedes the entries."
            )
        return Declarations(
            has_standard_columns=True,
            is_bipartite=size[1] != size[2],
            is_directed="general" in banner[1].lower(),
            row_count=int(size[3]),
        )
    return Declarations(has_quoted_text=has_quoted_text)
