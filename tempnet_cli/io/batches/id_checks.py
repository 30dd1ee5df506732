"""Find the ids that are not what they seem: placeholders, lists, and numbers that a program has reformatted."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import get_string_bytes, match_pattern, to_arrow, to_numpy, to_string_array
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.batches.ids import REFORMATTED_INTEGER, parse_reformatted_integer, split_id_lists

_INTEGER = r"\A(0|[1-9]\d*)\z"
# The first group are never names. The second group are placeholders only among numbers, or in one column only.
_MISSING = r"\A(NA|N/A|n/a|NaN|nan|NAN|NULL|null|Null|None|NaT|\\N|#N/A|#REF!|#VALUE!|undefined|\(null\))\z"
_UNKNOWN = r"(?i)\A(-+|\?+|\.|none|unknown|unk|missing|nobody|na|nil)\z"
_MAX_PLACEHOLDERS = 5
_MAX_EXAMINED_LISTS = 1000
# More ids than this are machine-made, and may differ in case by design.
_MAX_COMPARED_IDS = 100_000


def has_reformatted_integers(ids: pa.Array, name: str) -> bool:
    """Return whether the ids are integers, some spelled as 12.0 or 1e+05. Raise if that has rounded one."""
    if _has_only_digits(ids) or not (is_reformatted := match_pattern(ids, REFORMATTED_INTEGER)).any():
        return False
    for text in ids.filter(to_arrow(match_pattern(ids, r"\+|\d{16}") & is_reformatted)).to_pylist():
        if parse_reformatted_integer(text) is None:
            raise InputError(
                f"{name}: the id {text} is damaged: it was rounded as a floating-point number, so different nodes may "
                "have merged. Export the data again with the id columns as text."
            )
    return bool((is_reformatted | match_pattern(ids, rf"\A-?\d+\z|{_MISSING}")).all())


def reject_placeholders(ids: pa.Array, count_rows: Callable[[Ints], Ints], name: str, *, trusts_na: bool) -> None:
    """Reject ids such as NA or -1 that stand for no node. `count_rows` counts events as source and as target."""
    if _has_only_digits(ids):
        return
    suspects = np.flatnonzero(match_pattern(ids, rf"{_MISSING}|(?:{_UNKNOWN})|\A-\d+\z"))
    if not 0 < len(suspects) <= _MAX_PLACEHOLDERS + 5:
        return
    texts, other_count = ids.take(to_arrow(suspects)), len(ids) - len(suspects)
    is_negative, is_missing = match_pattern(texts, r"\A-\d"), match_pattern(texts, _MISSING)
    is_placeholder = np.ones(len(suspects), np.bool_)
    if np.count_nonzero(match_pattern(ids, _INTEGER)) == other_count > 0:
        is_placeholder = ~is_negative | (is_negative.sum() <= min(_MAX_PLACEHOLDERS, other_count))
    else:
        row_counts = count_rows(suspects)
        is_one_sided = row_counts.min(axis=0) == 0
        is_placeholder = (row_counts.sum(axis=0) > 1) & (is_missing | is_one_sided)
        is_placeholder &= ~is_negative | (is_negative.sum() <= 2)
        # NA is Namibia or North America among other two-letter codes.
        if trusts_na or 2 * np.count_nonzero(match_pattern(ids, r"\A[A-Z]{2}\z")) > len(ids):
            is_placeholder &= ~match_pattern(texts, r"\ANA\z")
    if placeholders := texts.filter(to_arrow(is_placeholder)).to_pylist():
        raise InputError(
            f"{name}: the id {', '.join(map(repr, placeholders))} may stand for a missing value, and would become a "
            "node. Drop the rows that have it, or declare that no id is missing:"
            f"\n  ... {format_option('missing_ids', ','.join(placeholders))}\n  ... {format_option('missing_ids', '')}"
        )


def reject_id_lists(ids: pa.Array, count_rows: Callable[[Ints], Ints], name: str) -> None:
    """Reject an id that is a list of other ids or of e-mail addresses, and occurs in one column only."""
    data = b"" if _has_only_digits(ids) else get_string_bytes(ids).tobytes()
    for separator in (";", "|", ",", " "):
        if separator.encode() not in data:
            continue
        indices = np.flatnonzero(match_pattern(ids, re.escape(separator)))[:_MAX_EXAMINED_LISTS]
        lists = split_id_lists(ids.take(to_arrow(indices)).cast(pa.string()), separator).to_pylist()
        lists = [[part for part in parts if part] for parts in lists]
        elements = to_string_array([part for parts in lists for part in parts]).cast(ids.type)
        known = set(ids.filter(pc.is_in(ids, elements)).to_pylist())
        is_list = np.array([_is_id_list(parts, known, separator) for parts in lists], np.bool_)
        if is_list.any() and (is_one_sided := count_rows(indices[is_list]).min(axis=0) == 0).any():
            example = ids[int(indices[is_list][is_one_sided][0])].as_py()
            raise InputError(
                f"{name}: the id {example[:80]!r} may be a list of ids. "
                "Read one event for each element, or keep it as one id:"
                f"\n  ... {format_option('list_separator', separator)}\n  ... {format_option('list_separator', '')}"
            )


def find_similar_ids(ids: pa.Array) -> list[str]:
    """Return the first group of ids that differ only in case, in character width or by a final period, or []."""
    if len(ids) > _MAX_COMPARED_IDS or _has_only_digits(ids):
        return []
    keys = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(ids, "NFKC")), ".")
    codes = to_numpy(pc.dictionary_encode(keys).indices, np.int32)
    repeated = np.flatnonzero(np.bincount(codes) > 1)
    return list(ids.filter(to_arrow(codes == repeated[0])).to_pylist()) if len(repeated) else []


def _is_id_list(parts: list[str], known: set[str], separator: str) -> bool:
    if len(parts) < 2:
        return False
    # A name may contain another id beside a comma or a space, as "Paris, TX" and "Mary Ann" do.
    has_ids = separator != " " and (all if separator == "," else any)(part in known for part in parts)
    return has_ids or all(re.fullmatch(r"[^@\s]+@[^@\s]+", part) for part in parts)


def _has_only_digits(ids: pa.Array) -> bool:
    data = get_string_bytes(ids)
    return bool(data.min(initial=ord("0")) >= ord("0") and data.max(initial=0) <= ord("9"))
