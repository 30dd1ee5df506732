"""The manual's commands run, and its options and links exist."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import invoke_command

from benchmarks.paths import ROOT
from tempnet_cli.commands.root import SUBCOMMANDS, tempnet

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for directory in ("sample_data", "examples"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    return tmp_path


def read_code_blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_documented_commands_run(checkout, page):
    lines = [shlex.split(line, comments=True) for line in read_code_blocks(page, "sh").replace("\\\n", "").splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["tempnet"]]
    assert commands
    for arguments in commands:
        invoke_command(*arguments)
        assert "-o" not in arguments or (checkout / arguments[arguments.index("-o") + 1]).exists()


def test_python_example_runs(checkout):
    exec(read_code_blocks("docs/api.md", "python"), names := {})
    assert len(names["links"]) == names["result"].summary["significant"] > 0


def test_example_scripts_run(checkout):
    settings = ["EVENTS=sample_data/contacts.csv", "RESOLUTION=1", "METHODS=eadm-bb svn"]
    subprocess.run(["make", "-j2", "-f", "examples/study.mk", *settings], check=True)
    assert len((checkout / "results/study/agreement.csv").read_text().splitlines()) == 2
    script = ["bash", "examples/slurm_array.sh", "sample_data/contacts.csv", "results"]
    subprocess.run(script, check=True, env=os.environ | {"SLURM_ARRAY_TASK_ID": "1"})
    assert (checkout / "results/1min.parquet").exists()


def test_documented_options_equal_existing_options():
    commands = [tempnet, *(tempnet.get_command(None, name) for name in SUBCOMMANDS)]
    commands += tempnet.get_command(None, "compare").commands.values()
    existing = {
        name
        for command in commands
        for param in command.params
        for name in param.opts + param.secondary_opts
        if name[:2] == "--"
    }
    documented = {name for page in PAGES for name in re.findall(r"--[a-z][a-z0-9-]*", page.read_text())}
    assert documented - {"--help"} == existing


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_school_study_finds_the_planted_tie_beyond_the_classes(checkout):
    generator = np.random.default_rng(0)
    source, offset = generator.integers([16, 7], size=(3000, 2)).T
    target = source // 8 * 8 + (source + 1 + offset) % 8
    source[:150], target[:150] = 0, 1
    rows = zip(20 * generator.integers(20_000, size=3000), source, target, strict=True)
    (checkout / "school.tsv").write_text("".join(f"{t}\t{i}\t{j}\tC{i // 8}\tC{j // 8}\n" for t, i, j in sorted(rows)))
    subprocess.run(["make", "-f", "examples/school_study.mk", "EVENTS=school.tsv", "CONTROL=1"], check=True)
    sizes = pd.read_csv(checkout / "results/school/overlap.csv")
    assert sizes.size_a.item() > 20 > sizes.size_b.item() == 1
    assert set(pd.read_csv(checkout / "results/school/contacts.csv").source) == {0, 1}
