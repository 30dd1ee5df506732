"""Each method's time as a multiple of that of eadm-bb."""

from benchmarks.measure import format_ratio, time_interleaved, time_process
from benchmarks.paths import SCRATCH, get_data_path, make_tempnet_command
from tempnet_cli.backbone.registry import BACKBONE_METHODS

TARGETS = {"calibrated": "2×", "etfm": "5×", "eadm-nodes": "5×"}


def generate_rows():
    time_process(make_tempnet_command("synth", output="table-1.csv"))
    inputs = {
        "Synthetic": ([SCRATCH / "table-1.csv"], 10),
        "Museum, 60 s": ([get_data_path("museum"), "--resolution", 60], 720),
        "Stack overflow, 15 min": ([get_data_path("sx-mathoverflow.txt.gz"), "--resolution", 900], 1041),
    }
    timings = {}
    for name, (arguments, interval_count) in inputs.items():
        commands = (
            make_tempnet_command(
                "backbone", *arguments, "--method", method, *["--intervals", interval_count] * (method == "eadm-r")
            )
            for method in BACKBONE_METHODS
        )
        timings[name] = time_interleaved(*commands, repeats=3)
    baseline = list(BACKBONE_METHODS).index("eadm-bb")
    for index, method in enumerate(BACKBONE_METHODS):
        ratios = {
            name: f"{column[index].seconds:.2f} s, {format_ratio(column[index].seconds, column[baseline].seconds)}"
            for name, column in timings.items()
        }
        yield {"Method": f"`{method}`", **ratios, "Target": TARGETS.get(method, "3×")}
