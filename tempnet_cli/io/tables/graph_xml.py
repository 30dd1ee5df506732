"""Read a GraphML or GEXF file as a table with a row per edge, or per spell of an edge."""

import contextlib
import re
from dataclasses import replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pyarrow as pa

from tempnet_cli.arrays.arrow import to_string_array
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.sources.files import ByteSource
from tempnet_cli.io.tables.base import Declarations
from tempnet_cli.io.tables.columnar import ColumnarTable, open_in_memory_table

_Row = dict[str, str]
_ENDPOINTS = ("source", "target")
_TIME_ATTRIBUTES = {"start": "start", "startopen": "start", "timestamp": "start", "end": "end", "endopen": "end"}


def open_graph_xml(source: ByteSource) -> ColumnarTable:
    parser = _GraphParser()
    try:
        with source.open() as stream:
            for _, element in ElementTree.iterparse(stream):
                parser.add_element(element)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{source.name}: the XML is truncated or damaged: {error}.") from None
    table = open_in_memory_table(parser.build_table())
    declarations = Declarations(is_bipartite=parser.is_bipartite(), is_directed=parser.is_directed())
    return replace(table, info=replace(table.info, name=source.name, layout="XML", declarations=declarations))


class _GraphParser:
    """Collects elements as they close: children before their parent, and attribute declarations before their use."""

    def __init__(self) -> None:
        # By element type, then by key id.
        self._titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._edge_defaults: _Row = {}
        self._node_names: dict[str, str] = {}
        self._rows: list[_Row] = []
        # The direction that each edge declares, or None, and the graph's default.
        self._edge_directions: set[str | None] = set()
        self._default_direction: str | None = None

    def add_element(self, element: Element) -> None:
        tag = _get_tag(element)
        if tag == "key":
            self._declare_attribute(element, element.get("for", "all"))
        elif tag == "attributes":
            for attribute in element:
                self._declare_attribute(attribute, element.get("class", "all"))
        elif tag == "graph":
            self._default_direction = element.get("edgedefault") or element.get("defaultedgetype")
        elif tag == "node":
            values = {title.lower(): value for title, value in self._read_values(element, "node").items()}
            drawn_label = element.findtext(".//{*}NodeLabel", "").strip()  # yEd
            name = values.get("name") or element.get("label") or values.get("label") or drawn_label
            self._node_names[element.get("id", "")] = name or element.get("id", "")
            element.clear()
        elif tag == "edge":
            self._edge_directions.add(element.get("directed") or element.get("type"))
            self._add_edge(element)
            element.clear()

    def is_directed(self) -> bool | None:
        directions = {direction or self._default_direction for direction in self._edge_directions or {None}}
        return None if directions == {None} else bool(directions & {"directed", "true"})

    def is_bipartite(self) -> bool:
        """Recognize the prefixes by which `write_graph` separates two sets of ids."""
        return bool(self._rows) and all(row[role].startswith(f"{role}:") for row in self._rows for role in _ENDPOINTS)

    def build_table(self) -> pa.Table:
        titles = dict.fromkeys([*_ENDPOINTS, *(title for row in self._rows for title in row)])
        defaults = {title: "1" for title in titles if title.lower() == "weight"} | self._edge_defaults
        columns = {
            title: [row.get(title, defaults.get(title, "")) for row in self._rows] for title in titles | defaults
        }
        ids = {node for role in _ENDPOINTS for node in columns[role]}
        names = {node: self._node_names.get(node, node) for node in ids}
        # Names replace ids unless that would merge nodes. The ids remain as further columns.
        if self.is_bipartite() or (len(set(names.values())) == len(ids) and any(names[node] != node for node in ids)):
            for role in _ENDPOINTS:
                columns[f"{role}_id"], columns[role] = columns[role], [names[node] for node in columns[role]]
        return pa.table({title: to_string_array(values) for title, values in columns.items()})

    def _declare_attribute(self, element: Element, domain: str) -> None:
        key = element.get("id", "")
        title = element.get("attr.name") or element.get("title") or key
        for element_type in self._titles.keys() & ({domain} if domain != "all" else self._titles):
            self._titles[element_type][key] = title
            if element_type == "edge" and (default := element.findtext("{*}default")) is not None:
                self._edge_defaults[title] = default

    def _read_values(self, element: Element, element_type: str) -> _Row:
        items = [*element.iterfind("{*}data"), *element.iterfind("{*}attvalues/{*}attvalue")]
        return {
            self._get_title(item, element_type): item.get("value") or item.text or "" for item in items if not len(item)
        }

    def _get_title(self, item: Element, element_type: str) -> str:
        key = item.get("key") or item.get("for") or item.get("id", "")
        return self._titles[element_type].get(key, key)

    def _add_edge(self, edge: Element) -> None:
        row = {"weight": edge.attrib["weight"]} if "weight" in edge.attrib else {}
        row |= self._read_values(edge, "edge") | {role: edge.get(role, "") for role in _ENDPOINTS}
        # A weight that changes over time has an attvalue for each period.
        periods = [
            _read_spell(item) | {self._get_title(item, "edge"): item.get("value", "")}
            for item in edge.iterfind("{*}attvalues/{*}attvalue")
            if _read_spell(item) and self._get_title(item, "edge").lower() == "weight"
        ]
        spells = periods or _read_spells(edge)
        if len(spells) > 1 and not periods:  # The rows of an edge add up to its weight.
            for title, value in (self._edge_defaults | row).items():
                with contextlib.suppress(ValueError):  # The weight's parser reports an invalid number, with its row.
                    row |= {title: repr(float(value) / len(spells))} if title.lower() == "weight" else {}
        self._rows += [row | spell for spell in spells]


def _read_spells(edge: Element) -> list[_Row]:
    spells = [_read_spell(item) for item in edge.iter() if _get_tag(item) in ("spell", "slice")]
    # GEXF 1.3 also has `timestamps="<[1, 2]>"` and `intervals="<[1, 2]; [4, 5]>"`.
    timestamps = re.findall(r"[^<>\[\],; ]+", edge.get("timestamps", ""))
    timestamps += [item.get("value", "") for item in edge.iterfind(".//{*}timestamp")]
    intervals = re.findall(r"\[ *([^,\]]+), *([^,\]]+)\]", edge.get("intervals", ""))
    spells += [{"start": time} for time in timestamps] + [{"start": start, "end": end} for start, end in intervals]
    return spells or [_read_spell(edge)]


def _read_spell(element: Element) -> _Row:
    return {_TIME_ATTRIBUTES[name]: value for name, value in element.attrib.items() if name in _TIME_ATTRIBUTES}


def _get_tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
