"""The column names that network data sets use, in order of precedence."""

import re
from collections.abc import Sequence

from tempnet_cli.times.units import parse_unit

# The indices of a source and a target column.
Pair = tuple[int, int]

_PAIRS = [
    ("source", "target"), ("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src", "trg"),
    ("source", "destination"), ("source", "dest"), ("sender", "recipient"), ("sender", "receiver"),
    ("caller", "callee"), ("caller", "receiver"), ("from", "to"), ("tail", "head"), ("i", "j"), ("u", "v"),
    ("u", "i"), ("ego", "alter"), ("actor", "recipient"), ("actor", "receiver"), ("origin", "destination"),
    ("a", "b"), ("user", "item"), ("v", "w"),
]  # fmt: skip
# With a suffix, these name the two endpoints of a link: id1 and id2, person_a and person_b.
_NOUNS = "(?:node|vertex|user|id|name|person|individual|ind|animal|actor|author|agent|gene|protein|var|[pvx])+"
_PARTNERS = {"1": "2", "a": "b", "i": "j"}
# As the first or last word of two names that are otherwise equal: from_station and to_station.
_AFFIXES = [pair for pair in _PAIRS if len(pair[1]) > 1 and pair != ("user", "item")] + [
    ("start", "end"),
    ("origin", "dest"),
]
# Kinds of node that are usually linked to another kind.
_OBJECTS = (
    "product item movie film song track artist book page article paper post thread topic tag hashtag repo repository "
    "project course event group team board club venue location place room site store shop business plant"
    " flower drug app"
)
_SUBJECTS = {"user", "customer", "student", "patient", "employee", "reviewer", "visitor"}
# Nodes of the same kind as a subject.
_PEERS = "|".join([*_SUBJECTS, "friend|follow|partner|neighbo|contact|peer|other|alter|target|source|mention|manager"])
_NAMES = {
    "time": "time timestamp t ts contacttime onset timestart starttime start begin datetime unixts unixtime "
    "epoch createdat created sentat startedat eventtime timestep date startdate step",
    # One of these is the time only if no other column is.
    "calendar": "times minute hour day week month year",
    "end": "terminus timestop timeend endtime stoptime end stop endedat enddate",
    "duration": "duration dur length len lifetime elapsed tripduration callduration contactduration",
    "zone": "tz timezone offset utcoffset tzoffset gmtoffset",
    "weight": "weight weights w count counts frequency strength nij activity",
    # Weights in a static network, but not in a table of events.
    "amount": "value n freq",
    "flag": "significant",
    "node": "node nodeid vertex user userid person individual name id",
    "activity": "activity value count weight strength n",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
_UNIT_SUFFIX = re.compile(r"(timestamp|time|duration|dur|ts(?=..)|t(?=ms|sec))(?:in)?(?!stamp)([a-z]+)")
_TIME_WORDS = {"time", "date", "timestamp", "day", "year", "frame", "step"}


def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def find_columns(header: Sequence[str], role: str) -> tuple[int, ...]:
    # A unit may follow the name, as in "time (s)" and time_ms.
    names = [normalize_name(re.sub(r"[(\[].*", "", name)) for name in header]
    matches = [_UNIT_SUFFIX.fullmatch(name) for name in names]
    names = [
        match[1] if match and find_unit(raw) else name for raw, name, match in zip(header, names, matches, strict=True)
    ]
    return tuple(index for known in NAMES[role] for index, name in enumerate(names) if name == known)


def find_unit(name: str) -> str | None:
    """Return the unit of time that a column's name states, as `hour`, `time_ms` and `Duration (min)` do."""
    if match := _UNIT_SUFFIX.fullmatch(normalize_name(name)):
        return parse_unit(match[2]) if name.lower() != "times" else None
    words = _split_words(name)
    return parse_unit(words[0]) if (len(words) == 1 or words[1:3] == ["of", "day"]) and len(words[0]) > 1 else None


def is_time_part(name: str) -> bool:
    """Return whether `name` is that of a unit and nothing else, as for one field of a time."""
    return find_unit(name) is not None and not _UNIT_SUFFIX.fullmatch(normalize_name(name)) and name.lower() != "us"


def find_standard_pairs(header: Sequence[str]) -> list[Pair]:
    """Return the pairs with standard names, such as from and to or id1 and id2. No column is in two of them."""
    pairs: list[Pair] = []
    has_coordinates = {"x1", "y1"} <= set(map(normalize_name, header))
    numbered = _find_numbered_pairs(header, _NOUNS.replace("[pvx]", "[pv]") if has_coordinates else _NOUNS)
    for pair in find_named_pairs(header) + numbered:
        if not any(set(pair) & set(other) for other in pairs):
            pairs.append(pair)
    return pairs


def find_named_pairs(header: Sequence[str]) -> list[Pair]:
    pairs: list[Pair] = []
    for names in (list(map(normalize_name, header)), list(map(strip_id_affixes, header))):
        for first, second in _PAIRS:
            sources, targets = ([index for index, name in enumerate(names) if name == word] for word in (first, second))
            pairs += zip(sources, targets, strict=False)
    return pairs


def find_affix_pairs(header: Sequence[str]) -> list[Pair]:
    """Return the pairs whose names differ only by an affix, such as tag1 and tag2 or from_city and to_city."""
    words = [_split_words(name) for name in header]
    pairs = _find_numbered_pairs(header, ".+")
    for index, name in enumerate(words):
        for first, second in _AFFIXES if len(name) > 1 and not _TIME_WORDS.intersection(name) else ():
            partners = [[second, *name[1:]]] * (name[0] == first) + [[*name[:-1], second]] * (name[-1] == first)
            pairs += [(index, words.index(partner)) for partner in partners if partner in words]
    return list(dict.fromkeys(pairs))


def is_id_name(name: str) -> bool:
    return "id" in _split_words(name)


def has_different_node_types(source: str, target: str) -> bool:
    """Return whether the names suggest two kinds of node, as user_id and product_id do."""
    nouns = {re.sub(r"(id|no|number|code)$", "", normalize_name(name)) for name in (source, target)}
    has_one_subject = len(nouns & _SUBJECTS) == 1 and not re.search(_PEERS, "".join(nouns - _SUBJECTS))
    return len(nouns) == 2 and (has_one_subject or not nouns.isdisjoint(_OBJECTS.split()))


def get_endpoint_role(name: str) -> str | None:
    """Return "source" or "target" if `name` alone identifies an endpoint."""
    for pair in _PAIRS:
        if len(pair[0]) > 1 and strip_id_affixes(name) in pair:
            return ("source", "target")[pair.index(strip_id_affixes(name))]
    return None


def is_bipartite_pair(source: str, target: str) -> bool:
    return (strip_id_affixes(source), strip_id_affixes(target)) == ("user", "item")


def count_known_names(fields: Sequence[str]) -> int:
    """Count the `fields` that are known column names."""
    known = {index for role in NAMES if role != "zone" for index in find_columns(fields, role)}
    # Alone, BRCA1 and BRCA2 are more likely ids than names.
    known.update(
        index for pair in find_standard_pairs(fields) + find_affix_pairs(fields) * bool(known) for index in pair
    )
    known.update(index for index, field in enumerate(fields) if get_endpoint_role(field))
    return len(known)


def is_index(name: str) -> bool:
    """Return whether pandas or R gives this name to a column of row numbers."""
    return re.fullmatch(r"|Unnamed: \d+|\.\.\.\d+|X|index|__index_level_\d+__", name) is not None


def strip_id_affixes(name: str) -> str:
    """Normalize `name` and strip the words that often surround it, as in FromNodeId and source_user."""
    name = re.sub(r"(?<=.)(?:node|vertex|user|id|name)+$", "", normalize_name(name))
    return re.sub(r"^(?:node|vertex|user|id)+(?=.)", "", name)


def _find_numbered_pairs(header: Sequence[str], stem: str) -> list[Pair]:
    names = list(map(normalize_name, header))
    matches = ((index, re.fullmatch(rf"({stem})([1ai])(id|name)?", name)) for index, name in enumerate(names))
    partners = {index: match[1] + _PARTNERS[match[2]] + (match[3] or "") for index, match in matches if match}
    return [(index, names.index(partner)) for index, partner in partners.items() if partner in names]


def _split_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
