"""Behaviour that needs a real process: pipes, signals, exit status, start-up and the kernel cache."""

import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from support import COMMAND, capture_error_message, invoke_command, make_random_events, run_command, run_subprocess

from benchmarks.paths import ROOT
from tempnet_cli import __version__
from tempnet_cli.commands.root import SUBCOMMANDS, tempnet

EVENTS = make_random_events(0)
EADM = ["--method", "eadm-bb"]
HELP_PAGES = [*SUBCOMMANDS, *(f"compare {name}" for name in tempnet.get_command(None, "compare").commands)]


def list_file_names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_standard_input_to_standard_output(write):
    expected = run_command("backbone", write(EVENTS), "--all").text.encode()
    piped = run_subprocess("backbone", "-", "--all", input=EVENTS.to_csv(index=False).encode())
    assert (piped.returncode, piped.stdout) == (0, expected)
    assert b"standard input" in piped.stderr
    quiet = run_subprocess("backbone", "/dev/stdin", "--all", "-q", "-o", "/dev/stdout", input=EVENTS.to_parquet())
    assert (quiet.stdout, quiet.stderr) == (expected, b"")


def test_named_pipes_as_input_and_output(write, tmp_path):
    source, sink = tmp_path / "in", tmp_path / "out"
    os.mkfifo(source)
    os.mkfifo(sink)
    job = subprocess.Popen([*COMMAND, "partition", source, "-o", sink, "-q"])
    source.write_text(EVENTS.to_csv(index=False))
    assert sink.read_text() == run_command("partition", write(EVENTS)).text
    assert job.wait(60) == 0
    assert sink.is_fifo()


def test_closed_pipe_is_silent_and_other_outputs_are_written(tmp_path):
    truth = tmp_path / "truth.csv"
    with subprocess.Popen([*COMMAND, "synth", "--truth", truth], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"source,target,time\n"
        job.stdout.close()
        assert (job.stderr.read(), job.wait(60)) == (b"", 0)
    assert len(truth.read_text().splitlines()) == 51


def test_exit_status_distinguishes_input_errors_from_io_errors(write):
    bad = run_subprocess("backbone", write("i,j,t\n1,2,x\n"))
    assert (bad.returncode, bad.stdout) == (2, b"")
    assert b"Traceback" not in bad.stderr
    assert run_subprocess("backbone", "--no-such-option").returncode == 2
    full = run_subprocess("backbone", write(EVENTS), "-o", "/dev/full")
    assert (full.returncode, b"No space left" in full.stderr) == (1, True)


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def test_full_disk_preserves_the_existing_output(write, tmp_path):
    events, output = write(EVENTS), write("earlier", "out.csv")
    run_command("backbone", events)  # So that only the result is left to write.
    failed = run_subprocess(
        "backbone", events, "--all", "-o", output, "--summary", tmp_path / "s.json", preexec_fn=limit_file_size
    )
    assert (failed.returncode, b"cannot write" in failed.stderr) == (1, True)
    assert output.read_text() == "earlier"
    assert list_file_names(tmp_path) == ["events.csv", "out.csv"]


def test_full_temp_dir_is_reported(write, tmp_path):
    options = ["--memory-limit", "1MB", "--temp-dir", tmp_path]
    failed = run_subprocess("backbone", write(EVENTS), *EADM, *options, preexec_fn=limit_file_size)
    assert (failed.returncode, b"is full (File too large). Set --temp-dir" in failed.stderr) == (1, True)
    assert list_file_names(tmp_path) == ["events.csv"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_preserves_the_existing_output_and_removes_temporary_files(write, tmp_path, signal_number):
    events, output, spill = write(EVENTS, "in/events.csv"), write("earlier", "out/out.csv"), tmp_path / "spill"
    spill.mkdir()
    os.mkfifo(tmp_path / "unread")  # The run blocks here, after it has spilled and written its table.
    options = ["-o", output, "--summary", tmp_path / "unread", "--memory-limit", "1MB", "--temp-dir", spill]
    restore_sigint = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*COMMAND, "backbone", events, *EADM, "-q", *options], stderr=subprocess.PIPE, preexec_fn=restore_sigint
    ) as job:
        while not any(path.stat().st_size for path in output.parent.glob(".*")):
            assert job.poll() is None
            time.sleep(0.02)
        assert any(spill.glob("*/*"))
        for index in range(2000):  # These make the cleanup long enough for further signals to arrive during it.
            (next(spill.iterdir()) / str(index)).touch()
        deadline = time.monotonic() + 30
        while job.poll() is None and time.monotonic() < deadline:
            job.send_signal(signal_number)
            time.sleep(0.001)
        assert (job.wait(30), job.stderr.read()) == (-signal_number, b"")
    assert output.read_text() == "earlier"
    assert [name for name in list_file_names(output.parent) if not name.startswith(".")] == ["out.csv"]
    if signal_number != signal.SIGKILL:
        assert (list_file_names(output.parent), list_file_names(spill)) == (["out.csv"], [])


def test_outputs_are_checked_before_the_input_is_read(write, tmp_path):
    broken = write("not events")
    assert "cannot write" in capture_error_message("backbone", broken, "-o", tmp_path / "absent" / "out.csv")
    assert re.search("a (folder|directory), not a file", capture_error_message("backbone", broken, "-o", tmp_path))
    assert ".parquet" in capture_error_message("backbone", broken, "-o", tmp_path / "out.docx")
    assert ".png" in capture_error_message("backbone", broken, "--plot", tmp_path / "out.bmp")
    assert "two outputs" in capture_error_message(
        "backbone", broken, "-o", tmp_path / "a.csv", "--activities", tmp_path / "a.csv"
    )
    assert "events.csv" in capture_error_message("aggregate", broken, "-o", tmp_path / "new" / "directory")
    assert list_file_names(tmp_path) == ["events.csv"]


def test_no_output_overwrites_an_input(write, tmp_path):
    events, partition = write(EVENTS, "in/edge_activity.csv"), write("start_time\n0\n", "p.csv")
    (tmp_path / "link.csv").symlink_to(events)
    for arguments in (
        ["backbone", events, "-o", tmp_path / "link.csv"],
        ["backbone", events.parent, "-o", events],
        ["backbone", events, "--method", "eadm", "--partition", partition, "-o", partition],
        ["aggregate", events, "-o", events.parent],
        ["recover", events, "--network", partition, "-o", os.devnull, "--diagnostics", partition],
    ):
        assert "is an input" in capture_error_message(*arguments)


def test_replaced_output_keeps_its_symlink_and_permissions(write, tmp_path):
    output, link = write("earlier", "private.csv"), tmp_path / "link.csv"
    output.chmod(0o600)
    link.symlink_to(output)
    assert run_subprocess("partition", write(EVENTS), "-o", link).returncode == 0
    assert (link.is_symlink(), output.stat().st_mode & 0o777, output.read_text()[:5]) == (True, 0o600, "start")


def test_summary_has_the_version_and_the_effective_options(write):
    summary = run_command("backbone", write(EVENTS.assign(time=20 * EVENTS.time)), *EADM).summary
    assert summary["version"] == __version__
    effective = {
        "resolution": "20",
        "count": "steps",
        "correction": "bonferroni",
        "time": "time",
        "alpha": 0.01,
        "seed": 0,
    }
    assert summary["options"].items() >= effective.items()


def test_local_time_zone_is_ignored(write):
    events = write("i,j,t\na,b,2021-03-28 02:30\na,b,2021-03-28 03:30\n")
    result = run_subprocess(
        "partition", events, "--since", "2021-03-28T02:00", env=os.environ | {"TZ": "Europe/Berlin"}
    )
    assert result.stdout.splitlines()[1] == b"0,2,2021-03-28 02:30:00,2021-03-28 04:30:00,2,1"


def list_imported_modules(*arguments):
    process = run_subprocess(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert process.returncode == 0, process.stderr.decode()
    return {line.rpartition("|")[2].strip() for line in process.stderr.decode().splitlines()}


def test_no_help_page_imports_numpy():
    assert list_imported_modules("--help") & {"click", "numpy"} == {"click"}
    script = f"""
import sys
from tempnet_cli.__main__ import tempnet
for command in {HELP_PAGES}:
    assert tempnet.main([*command.split(), "--help"], standalone_mode=False) == 0
    assert "numpy" not in sys.modules, command
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("method", [[], EADM], ids=["default", "eadm-bb"])
def test_backbone_imports_no_slow_library(write, tmp_path, method):
    dated = write("i,j,t\na,b,2021-03-28 02:30\na,c,2021-03-28 03:30\n")
    arguments = ["backbone", dated, *method, "--all", "-o", tmp_path / "out.parquet"]
    invoke_command(*arguments)  # Fills the kernel cache.
    loaded = list_imported_modules(*arguments)
    assert "numba" in loaded
    assert not loaded & {"pandas", "scipy.linalg", "numba.np.linalg", "matplotlib", "astropy", "tqdm"}


@pytest.mark.parametrize("command", HELP_PAGES)
def test_help_page_has_an_example(command, capsys):
    invoke_command(*command.split(), "--help")
    assert f"Example:\n    tempnet {command} " in capsys.readouterr().out


def test_shell_completion():
    variables = {"_TEMPNET_COMPLETE": "bash_complete", "COMP_WORDS": "tempnet backbone --method tfm", "COMP_CWORD": "3"}
    assert run_subprocess(env=os.environ | variables).stdout.split() == [b"plain,tfm", b"plain,tfm-rhythm"]


def test_eight_concurrent_jobs_share_a_cold_cache(write, tmp_path):
    events, environment = write(EVENTS), os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = ["backbone", events, "--method", "threshold", "--all"]  # The method with the fewest kernels.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment}
    jobs = [subprocess.Popen([*COMMAND, *arguments], **pipes) for _ in range(8)]
    results = [job.communicate(timeout=170) for job in jobs]
    warm = run_subprocess(*arguments, env=environment)
    assert {output for output, _ in results} == {warm.stdout} == {run_command(*arguments).text.encode()}
    assert any(b"Compiling" in messages for _, messages in results)
    assert b"Compiling" not in warm.stderr


def test_job_runs_without_a_writable_cache_directory(write, tmp_path):
    package = shutil.copytree(
        ROOT / "tempnet_cli", tmp_path / "tempnet_cli", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):  # Permissions would not stop root.
        (module.parent / "__pycache__").touch()
    environment = {"PATH": os.path.dirname(sys.executable), "HOME": os.devnull}
    arguments = ["backbone", write(EVENTS), "--method", "threshold"]
    result = run_subprocess(*arguments, "-o", os.devnull, "--summary", "-", cwd=tmp_path, env=environment)
    assert json.loads(result.stdout)["links"] == run_command(*arguments).summary["links"]
    assert b"NUMBA_CACHE_DIR" in result.stderr


def test_suggested_command_can_be_pasted(tmp_path):
    path = tmp_path / "two sheets.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as workbook:
        for name in ("first year", "second"):
            EVENTS.to_excel(workbook, sheet_name=name, index=False)
    suggestions = re.findall(r"^  tempnet (.*)", run_subprocess("partition", path).stderr.decode(), re.MULTILINE)
    assert shlex.split(suggestions[0]) == ["partition", str(path), "--sheet", "first year"]
