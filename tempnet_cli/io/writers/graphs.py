"""Write a table of links as GraphML or GEXF."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import (
    combine_chunks,
    get_string_bytes,
    match_pattern,
    to_arrow,
    to_numpy,
    to_string_array,
    to_string_scalar,
)
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.writers.atomic import Output
from tempnet_cli.io.writers.tables import format_column, join_strings, rebatch_tables
from tempnet_cli.times.dates import convert_timestamps

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_XML_TYPES = {"int64": "long", "double": "double", "bool": "boolean", "string": "string"}
_BATCH_ROWS = 1 << 16


def write_graph(
    links: pa.Table,
    output: Output,
    extension: str,
    *,
    directed: bool,
    bipartite: bool,
    node_table: pa.Table | None = None,
    windows: pa.Table | None = None,
) -> None:
    """Write `links`. The columns after `source` and `target` become the links' attributes.

    `node_table` has the column `node`, then `side` if `bipartite`, and then the nodes' attributes. `windows` has the
    `window_start` and `window_end` of every window, if `links` ends with those columns. GEXF is then dynamic.
    """
    endpoints = [_escape_xml(combine_chunks(links[role])) for role in ("source", "target")]
    if node_table is None:
        labels = pa.concat_arrays(endpoints)
        sides = to_string_array(["source", "target"]).take(to_arrow(np.arange(2).repeat(len(links))))
    else:
        labels = _escape_xml(combine_chunks(node_table["node"]))
        sides = combine_chunks(node_table["side"]) if bipartite else labels
    ids = labels
    if bipartite and len(pc.unique(labels)) < len(pc.unique(side_ids := join_strings(sides, ":", labels))):
        # One id would stand for two nodes.
        endpoints = [join_strings(f"{role}:", each) for role, each in zip(("source", "target"), endpoints, strict=True)]
        ids = side_ids
    rows = pc.index_in(pc.unique(ids), ids)
    nodes = pa.table({"id": ids.take(rows), "label": labels.take(rows)})
    for name in [] if node_table is None else node_table.column_names[1:]:
        assert node_table is not None
        nodes = nodes.append_column(name, node_table[name])
    links = links.set_column(0, "source", endpoints[0]).set_column(1, "target", endpoints[1])
    edge_type = "directed" if directed else "undirected"
    with output.open() as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        is_graphml = extension == ".graphml"
        for part in (
            _generate_graphml(nodes, links, edge_type)
            if is_graphml
            else _generate_gexf(nodes, links, edge_type, windows)
        ):
            file.write(part.encode() if isinstance(part, str) else get_string_bytes(part).data)


def _generate_graphml(nodes: pa.Table, links: pa.Table, edge_type: str) -> Iterator[str | pa.Array]:
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
    for field in list(links.schema)[2:]:
        name, xml_type = field.name, "string" if pa.types.is_timestamp(field.type) else _XML_TYPES[str(field.type)]
        yield f'<key id="{name}" for="edge" attr.name="{name}" attr.type="{xml_type}"/>\n'
    yield from _declare_node_attributes('<key id="n{0}" for="node" attr.name="{1}" attr.type="{2}"/>\n', nodes)
    yield f'<graph edgedefault="{edge_type}">\n'
    yield from _fill_template(
        '<node id="{id}"><data key="label">{label}</data>{data}</node>\n',
        _join_node_attributes('<data key="n{}">', "</data>", nodes),
    )
    data = "".join(f'<data key="{name}">{{{name}}}</data>' for name in links.column_names[2:])
    yield from _fill_template(f'<edge source="{{source}}" target="{{target}}">{data}</edge>\n', links)
    yield "</graph>\n</graphml>\n"


def _generate_gexf(
    nodes: pa.Table, links: pa.Table, edge_type: str, windows: pa.Table | None
) -> Iterator[str | pa.Array]:
    extras, mode, time_attribute = list(links.schema)[3:], "static", ""
    if windows is not None:
        time_format, spells = _format_spells(windows)
        extras, mode, time_attribute = list(links.schema)[2:-2], "dynamic", f' timeformat="{time_format}"'
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f'<graph defaultedgetype="{edge_type}" mode="{mode}"{time_attribute}>\n'
    yield f'<attributes class="edge" mode="{mode}">\n'
    for field in extras:
        xml_type = "double" if field.name == "weight" else _XML_TYPES[str(field.type)]
        yield f'<attribute id="{field.name}" title="{field.name}" type="{xml_type}"/>\n'
    node = '<node id="{id}" label="{label}"/>\n'
    if nodes.num_columns > 2:
        yield '</attributes>\n<attributes class="node" mode="static">\n'
        yield from _declare_node_attributes('<attribute id="n{0}" title="{1}" type="{2}"/>\n', nodes)
        node = '<node id="{id}" label="{label}"><attvalues>{data}</attvalues></node>\n'
    yield "</attributes>\n<nodes>\n"
    yield from _fill_template(node, _join_node_attributes('<attvalue for="n{}" value="', '"/>', nodes))
    yield "</nodes>\n<edges>\n"
    spell = "" if windows is None else " {spell}"
    values = "".join(f'<attvalue for="{field.name}" value="{{{field.name}}}"{spell}/>' for field in extras)
    if windows is None:
        body = f' weight="{{weight}}"><attvalues>{values}</attvalues>'
    else:
        window_indices = pc.index_in(links["window_start"], combine_chunks(windows["window_start"]))
        links = _merge_spells(links.append_column("spell", spells.take(window_indices)), values, edge_type)
        body = "><attvalues>{values}</attvalues><spells>{spells}</spells>"
    yield from _fill_template(
        '<edge id="{id}" source="{source}" target="{target}"' + body + "</edge>\n",
        links.append_column("id", to_arrow(np.arange(len(links)))),
    )
    yield "</edges>\n</graph>\n</gexf>\n"


def _format_spells(windows: pa.Table) -> tuple[str, pa.Array]:
    """Return the `timeformat`, and each window's `start` and `end` attributes.

    Gephi rejects overlapping spells, so each ends at the next start at the latest. NetworkX cannot read the format
    dateTime, so dates with a time of day become seconds since 1970.
    """
    times = pa.concat_arrays([combine_chunks(column) for column in windows.columns])
    if pa.types.is_string(times.type) and match_pattern(times, r"^\d{4}-\d\d$").all():
        times = join_strings(times, "-01").cast(pa.timestamp("s"))
    text, time_format = format_column(pa.chunked_array([times])), "double"
    if pa.types.is_timestamp(times.type):
        numbers = convert_timestamps(times).to_floats()
        if match_pattern(text, r" 00:00:00($|[Z+-])").all():
            text, time_format = pc.utf8_slice_codeunits(text, 0, 10), "date"
        else:
            text = to_arrow(numbers).cast(pa.string())
    else:
        numbers = to_numpy(text.cast(pa.float64()), np.float64)
    end_rows = np.arange(len(windows), len(times))
    overlapping = np.flatnonzero(numbers[1 : len(windows)] < numbers[end_rows[:-1]])
    end_rows[overlapping] = overlapping + 1
    return time_format, join_strings('start="', text[: len(windows)], '" end="', text.take(to_arrow(end_rows)), '"')


def _merge_spells(links: pa.Table, values_template: str, edge_type: str) -> pa.Table:
    """Return a row per link, with the XML elements of all its rows in the columns `values` and `spells`."""
    endpoints = [combine_chunks(links[role]) for role in ("source", "target")]
    codes = to_numpy(pc.dictionary_encode(pa.concat_arrays(endpoints)).indices, np.int32)
    pairs = encode_pairs(codes[: len(links)], codes[len(links) :], directed=edge_type == "directed")
    order = np.argsort(pairs, kind="stable")
    starts, links = find_run_starts(pairs[order]), links.take(to_arrow(order))
    merged = links.select([0, 1]).take(to_arrow(starts))
    for name, template in (("values", values_template), ("spells", "<spell {spell}/>")):
        elements = pa.chunked_array(list(_fill_template(template, links)), pa.string()).cast(pa.large_string())
        lists = pa.LargeListArray.from_arrays(to_arrow(np.append(starts, len(links))), combine_chunks(elements))
        merged = merged.append_column(name, pc.binary_join(lists, to_string_scalar("").cast(pa.large_string())))
    return merged


def _declare_node_attributes(template: str, nodes: pa.Table) -> Iterator[str]:
    """Yield `template` with the index, the name and the type of each attribute."""
    for index, field in enumerate(list(nodes.schema)[2:]):
        yield template.format(index, _escape_xml(to_string_array([field.name]))[0].as_py(), _XML_TYPES[str(field.type)])


def _join_node_attributes(prefix: str, suffix: str, nodes: pa.Table) -> pa.Table:
    """Replace the attribute columns by one column `data` with their XML elements. Null values have none."""
    empty = to_string_scalar("")
    elements = [pa.repeat(empty, len(nodes))]
    for index, column in enumerate(nodes.columns[2:]):
        element = join_strings(prefix.format(index), _escape_xml(_format_xml_values(column)), suffix)
        elements.append(pc.if_else(combine_chunks(column.is_valid()), element, empty))
    return nodes.select([0, 1]).append_column("data", join_strings(*elements))


def _fill_template(template: str, table: pa.Table) -> Iterator[pa.Array]:
    """Yield `template` once for each row, with each `{column}` replaced by its value."""
    tokens = template.replace("}", "{").split("{")
    for batch in rebatch_tables([table], _BATCH_ROWS):
        yield join_strings(
            *(_format_xml_values(batch[token]) if index % 2 else token for index, token in enumerate(tokens))
        )


def _format_xml_values(column: pa.ChunkedArray) -> pa.Array:
    values = format_column(column)
    return pc.replace_substring(values, "inf", "INF") if pa.types.is_floating(column.type) else values


def _escape_xml(ids: pa.Array) -> pa.Array:
    is_forbidden = match_pattern(ids, r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]")
    if is_forbidden.any():
        raise InputError(
            f"the text {ids[int(is_forbidden.argmax())].as_py()!r} has a character that XML cannot hold. "
            "Write CSV or Parquet instead."
        )
    for character, escape in _ESCAPES.items():
        ids = pc.replace_substring(ids, character, escape)
    return ids
