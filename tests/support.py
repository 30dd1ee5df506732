"""Shared test helpers: command runners and random events."""

import contextlib
import io
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

from benchmarks.paths import DATA
from tempnet_cli.commands.root import tempnet

COMMAND = [sys.executable, "-m", "tempnet_cli"]
# `tmp_path` contains the name of the test case, which an expected phrase could match by accident.
TMP_PATH_PATTERN = re.compile(r"/[^\s'\"]*/test_\w+/")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not at $TEMPNET_DATA")


@dataclass
class CommandResult:
    text: str
    summary: dict
    messages: str

    @property
    def table(self):
        return read_table(io.StringIO(self.text, newline=""))


def read_table(source):
    ids = dict.fromkeys(["source", "target", "node"], str)
    return pd.read_csv(source, dtype=ids, keep_default_na=False, na_values=[""])


def invoke_command(*arguments):
    """Run the command in this process, and return its standard error."""
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        tempnet.main([str(argument) for argument in arguments], "tempnet", standalone_mode=False)
    return messages.getvalue()


def run_command(*arguments):
    with tempfile.TemporaryDirectory() as directory:
        table, summary = Path(directory, "table.csv"), Path(directory, "summary.json")
        messages = invoke_command(*arguments, "-o", table, "--summary", summary)
        return CommandResult(table.read_bytes().decode(), json.loads(summary.read_text()), messages)


def capture_error_message(*arguments, status=2, is_usage_error=False):
    """Return the message of a run that must fail. Pass `is_usage_error` if click itself should reject the arguments."""
    with pytest.raises(click.ClickException) as failure:
        invoke_command(*arguments) if "-o" in arguments else run_command(*arguments)
    message = failure.value.format_message()
    assert isinstance(failure.value, click.UsageError) == is_usage_error, message
    assert failure.value.exit_code == status, message
    return TMP_PATH_PATTERN.sub("", message)


def run_subprocess(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=170, check=False, **options)


def make_random_events(seed, nodes=12, steps=40, rows=400):
    """Generate rows with uneven activity, a strong link, repeats, both directions and some empty steps."""
    generator = np.random.default_rng(seed)
    activity = generator.pareto(2, nodes) + 0.3
    source, target = generator.choice(nodes, (2, rows), p=activity / activity.sum())
    source[: rows // 12], target[: rows // 12] = 1, 2
    rate = np.repeat(generator.choice([0.2, 1, 4], 4), -(-steps // 4))[:steps] * (generator.random(steps) > 0.1)
    time = generator.choice(steps, rows, p=rate / rate.sum())
    events = pd.DataFrame({"source": source, "target": target, "time": time})[source != target]
    return events.assign(time=events.time - events.time.min()).reset_index(drop=True)
