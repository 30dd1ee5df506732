"""The `tempnet` group. A subcommand's module loads only when that subcommand is invoked."""

from pkgutil import resolve_name

import click

from tempnet_cli import __version__

SUBCOMMANDS = {
    "backbone": "Find the links that node activity alone cannot explain.",
    "triads": "Find the trios that meet together more often than expected.",
    "partition": "Cut time into intervals of steady activity.",
    "resolution": "Scan the lengths of a step, and recommend one.",
    "aggregate": "Make a network, node activity and edge activity from events.",
    "recover": "Estimate edge activity from node activity and the network.",
    "audit": "Measure what a release of node activity would disclose.",
    "compare": "Compare backbones, methods or activities.",
    "synth": "Generate a temporal network with a planted backbone.",
    "surrogate": "Randomize a temporal network, as a control for any analysis.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = resolve_name(f"{__package__}.{cmd_name}:{cmd_name}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUBCOMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="tempnet %(version)s")
def tempnet() -> None:
    """Backbones of temporal networks, and edge activity recovered from node activity.

    \b
    Example:
      tempnet backbone --method eadm-bb contacts.csv -o backbone.csv
    """
