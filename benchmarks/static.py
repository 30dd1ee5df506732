"""Static filters on a million links, from file to file, against netbone, cppbone and paninipy."""

from benchmarks.inputs import write_weighted_network
from benchmarks.measure import format_ratio, time_interleaved
from benchmarks.paths import SCRATCH, make_peer_command, make_tempnet_command

# Neither peer has the Pólya filter.
PEER_METHODS = {"disparity": "disparity", "mlf": "marginal_likelihood", "lans": "lans", "threshold": "global_threshold"}


def make_row(method, ours, **peers):
    """Each of `peers` is a timing, and the target for its ratio to `ours`."""
    cells = {
        name: f"{timing}: {format_ratio(timing.seconds, ours.seconds)} (target {target}×)"
        for name, (timing, target) in peers.items()
    }
    return {"Method": f"`{method}`", "tempnet": ours, "cppbone": "", "netbone": "", "paninipy": ""} | cells


def generate_rows():
    network = write_weighted_network(1_000_000)
    for method, peer_method in PEER_METHODS.items():
        option, cutoff = ("--threshold", 20) if method == "threshold" else ("--alpha", 0.05)
        arguments = network, SCRATCH / "out.csv", peer_method, cutoff
        ours, cpp, python = time_interleaved(
            make_tempnet_command("backbone", network, "--method", method, option, cutoff, "--correction", "none"),
            make_peer_command("static_cppbone", *arguments, environment="temporal"),
            make_peer_command("static_netbone", *arguments, environment="netbone"),
            repeats=3,
        )
        yield make_row(method, ours, cppbone=(cpp, 2), netbone=(python, 5))
    output = SCRATCH / "out.csv"
    ours, python = time_interleaved(
        make_tempnet_command("backbone", network, "--method", "noise-corrected", "--alpha", 0.05),
        make_peer_command("static_netbone", network, output, "noise_corrected", 0.05, environment="netbone"),
        repeats=3,
    )
    yield make_row("noise-corrected", ours, netbone=(python, 10))
    ours, python = time_interleaved(
        make_tempnet_command("backbone", network, "--method", "mdl"),
        make_peer_command("static_paninipy", network, output, environment="paninipy"),
        repeats=3,
    )
    yield make_row("mdl", ours, paninipy=(python, 10))
