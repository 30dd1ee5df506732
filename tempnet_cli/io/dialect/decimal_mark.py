"""Infer a column's decimal mark. 1,234 is above a thousand in some locales and near one in others."""

import re
from collections.abc import Sequence
from typing import Literal

from tempnet_cli.io.patterns import LEADING_GROUP

DecimalMark = Literal["point", "comma", "assumed point", "assumed comma"]


def infer_decimal_mark(fields: Sequence[str], delimiter: str) -> DecimalMark:
    """Return the mark that the unambiguous `fields` use, or else the one that is usual with `delimiter`."""
    marks = {
        match[1]
        for field in fields
        if not field.isdecimal()
        and (match := re.fullmatch(r"-?[\d.,]*\d([.,])\d+", field))
        and field.count(match[1]) == 1
        and not re.fullmatch(rf"{LEADING_GROUP}[.,]\d{{3}}", field)
    }
    # A mark that occurs twice separates thousands, so the decimal mark is the other one.
    repeated = (re.fullmatch(rf"{LEADING_GROUP}([.,])\d{{3}}(\1\d{{3}})+", field) for field in fields)
    marks = marks or {"." if match[1] == "," else "," for match in repeated if match}
    if len(marks) == 1:
        return "point" if "." in marks else "comma"
    return "assumed comma" if delimiter == ";" else "assumed point"
