"""Match the links of different networks by their node ids."""

from collections.abc import Sequence

from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.network.network import Network


def require_same_node_sets(inputs: Sequence[EventSet]) -> None:
    """Raise `InputError` if some of `inputs` are bipartite and others are not."""
    if len({events.bipartite for events in inputs}) > 1:
        name = next(events.description["input"] for events in inputs if events.bipartite)
        raise InputError(
            f"{name} has separate sets of ids for sources and targets. To read all files as bipartite, add "
            f"{format_option('bipartite', True)}."
        )


def encode_links(network: Network, encoder: IdEncoder) -> Ints:
    """Return a key per link. Equal links of any networks that share `encoder` have equal keys."""
    codes = encoder.encode(network.events.ids)
    return encode_pairs(codes[network.source], codes[network.target], directed=network.directed)
