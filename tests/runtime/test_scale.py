"""In memory, spilled and on a cluster, the same input gives the same bytes."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, capture_error_message, invoke_command, make_random_events, run_command

from tempnet_cli import TempnetError, Workspace, aggregate_events
from tempnet_cli.runtime import executors, resource_limits
from tempnet_cli.runtime.array_store import ArrayStore

SPILLED = ["--memory-limit", "12MB", "--threads", 3]
JOBS = [
    ["partition"],
    ["backbone", "--all", "--method", "eadm-bb"],
    ["backbone", "--all", "--gap", "3min", "--control", "1"],
    [
        "backbone",
        "--all",
        "--directed",
        "--count",
        "episodes",
        "--drop-empty-steps",
        "--method",
        "eadm-r",
        "--intervals",
        "900",
    ],
    ["backbone", "--all", "--bipartite", "--method", "disparity"],
    ["backbone", "--all", "--end", "end", "--method", "svn"],
]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Unsorted, with long ids, dates, real weights and a hub; large enough for several pieces and shards."""
    frame = make_random_events(0, nodes=300, steps=3000, rows=90_000)
    frame.loc[::9, "source"] = 0
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.time, "min")
    ids = {role: "participant-" + frame[role].astype(str) for role in ("source", "target")}
    weight = np.random.default_rng(0).random(len(frame))
    path = tmp_path_factory.mktemp("scale") / "events.csv"
    frame.assign(**ids, time=start, end=start + pd.Timedelta("3min"), weight=weight).to_csv(path, index=False)
    return path


@contextlib.contextmanager
def start_dask(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "dask", *map(str, arguments)], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed", reason="the extra 'cluster' is not installed")
    directory = tmp_path_factory.mktemp("cluster")
    file = directory / "scheduler.json"
    loopback = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *loopback, "--no-nanny", "--nthreads", 1, "--local-directory", directory]
    with (
        start_dask("scheduler", *loopback, "--port", 0) as scheduler,
        start_dask(*worker) as first,
        start_dask(*worker, "--name", "second") as second,
        distributed.Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=60)
        address = json.loads(file.read_text())["address"]
        yield SimpleNamespace(file=file, address=address, client=client, scheduler=scheduler, workers=[first, second])


def run_aggregate(events, directory, *options):
    invoke_command("aggregate", events, "--resolution", "5h", "-o", directory, *options)
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture(params=["spilled", "cluster"])
def resource_options(request):
    """The cluster is a separate case, so that the other one also runs without Dask."""
    if request.param == "spilled":
        return SPILLED
    return ["--scheduler", request.getfixturevalue("cluster").address, "--memory-limit", "260MB"]


@functools.cache
def write_parquet(*arguments):
    """Return the output of a command, which must leave no temporary file."""
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "out.parquet")
        invoke_command(*arguments, "--temp-dir", directory, "-o", output)
        assert list(output.parent.iterdir()) == [output]
        return output.read_bytes()


@pytest.mark.parametrize("job", JOBS, ids=" ".join)
def test_output_does_not_depend_on_resources(events, resource_options, job):
    assert write_parquet(*job, events, *resource_options) == write_parquet(*job, events)


@pytest.fixture(scope="module")
def expected_aggregate(events, tmp_path_factory):
    return run_aggregate(events, tmp_path_factory.mktemp("aggregate"))


def test_real_weight_sums_do_not_depend_on_row_order(events, expected_aggregate, resource_options, tmp_path, write):
    header, *rows = events.read_text().splitlines(keepends=True)
    reversed_events = write("".join([header, *reversed(rows)]))
    assert run_aggregate(reversed_events, tmp_path / "out", *resource_options) == expected_aggregate


@pytest.fixture(scope="module")
def recovery_input(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recovery")
    make_random_events(1, nodes=30, steps=300, rows=3000).to_csv(directory / "events.csv", index=False)
    invoke_command("aggregate", directory / "events.csv", "-o", directory / "out")
    return directory / "out" / "node_activity.csv", "--network", directory / "out" / "network.csv"


@pytest.mark.parametrize("method", ["least-norm", "lasso", "sparse", "learned"])
def test_recovery_does_not_depend_on_resources(recovery_input, resource_options, method):
    job = ["recover", *recovery_input, "--method", method]
    options = ["--threads", 3] if resource_options is SPILLED else resource_options[:2]
    assert write_parquet(*job, *options) == write_parquet(*job, "--threads", 1)


def test_cluster_result_is_readable_after_its_workspace_closes(cluster, write):
    path = write(make_random_events(0))
    with Workspace(scheduler=cluster.file) as workspace:
        result = aggregate_events(path, workspace=workspace)
    assert not workspace.store.directory.exists()
    assert result.to_arrow("edge_activity") == aggregate_events(path).to_arrow("edge_activity")


def test_scheduler_file_is_awaited_until_it_is_complete(cluster, tmp_path):
    file, content = tmp_path / "scheduler", cluster.file.read_text()
    threading.Timer(0.1, file.write_text, [content[:10]]).start()
    threading.Timer(0.3, file.write_text, [content]).start()
    with Workspace(scheduler=file) as workspace:
        assert list(workspace.map(abs, [-1, -2], "test")) == [1, 2]


def test_task_timeout_error_is_not_mistaken_for_a_slow_task(cluster):
    def raise_timeout(_):
        raise TimeoutError("raised by the task")

    with Workspace(scheduler=cluster.file) as workspace, pytest.raises(TimeoutError, match="raised by the task"):
        list(workspace.map(raise_timeout, [0], "test"))


# The next three tests dismantle the cluster, so they are its last users.
def test_job_survives_a_killed_worker(events, cluster, tmp_path):
    options = ["--scheduler", cluster.address, "--memory-limit", "12MB", "--temp-dir", tmp_path, "-q"]
    arguments = ["backbone", events, "--all", "--method", "eadm-bb"]

    def has_running_tasks(dask_scheduler):
        return any(worker.processing for worker in dask_scheduler.workers.values() if worker.name == "second")

    with subprocess.Popen([*COMMAND, *arguments, *options], stdout=subprocess.PIPE) as job:
        while not (any(tmp_path.glob("*/*")) and cluster.client.run_on_scheduler(has_running_tasks)):
            assert job.poll() is None
            time.sleep(0.002)
        cluster.workers[1].kill()
        assert job.communicate(timeout=120)[0].decode() == run_command(*arguments).text


def test_losing_all_workers_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(executors, "POLL_INTERVAL", 0.1)
    monkeypatch.setattr(executors, "WORKER_REPLACEMENT_TIMEOUT", 0.2)
    with Workspace(scheduler=cluster.file) as workspace:
        results = workspace.map(time.sleep, [0, 60, 60], "test")
        next(results)
        for worker in cluster.workers:
            worker.kill()
        with pytest.raises(TempnetError, match=r"has had no workers for 0\.2 s"):
            next(results)


def test_losing_the_scheduler_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_TIMEOUT", 0.5)
    for worker in cluster.workers:
        worker.kill()
    while cluster.client.nthreads():
        time.sleep(0.01)
    # The notice is printed once the client is connected and waits for a worker.
    monkeypatch.setattr(executors.progress, "print_notice", lambda _: cluster.scheduler.kill())
    with pytest.raises(TempnetError, match=f"lost the connection to the Dask scheduler at {cluster.address}"):
        Workspace(scheduler=cluster.file)


def test_unreachable_scheduler_is_an_error(events, tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="the extra 'cluster' is not installed")
    monkeypatch.setattr(executors, "CONNECT_TIMEOUT", 0.5)
    monkeypatch.setattr(executors, "SCHEDULER_FILE_TIMEOUT", 0.1)
    with socket.socket() as unresponsive_socket:
        unresponsive_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unresponsive_socket.getsockname()[1]}"
        assert f"no Dask scheduler responded at {address}" in capture_error_message(
            "backbone", events, "--scheduler", address, status=1
        )
    assert "not a readable Dask scheduler file" in capture_error_message(
        "backbone", events, "--scheduler", tmp_path / "absent.json"
    )


def test_scheduler_without_dask_names_the_extra(events, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[cluster]" in capture_error_message("backbone", events, "--scheduler", "tcp://127.0.0.1:1")


def test_array_store_spills_to_disk_above_memory_budget(tmp_path):
    store = ArrayStore(tmp_path, 1000)
    stored = [store.put(values=np.arange(100)) for _ in range(2)]
    assert len(list(tmp_path.iterdir())) == 1
    assert [arrays.read("values", slice(7, 9)).tolist() for arrays in stored] == [[7, 8], [7, 8]]


def test_array_store_releases_memory_and_files_on_discard(tmp_path):
    store = ArrayStore(tmp_path, 1000)
    for arrays in [store.put(values=np.arange(100)) for _ in range(2)]:
        arrays.discard()
    store.put(values=np.arange(100))
    assert not list(tmp_path.iterdir())


def test_table_above_the_memory_limit_is_rejected(events, monkeypatch):
    monkeypatch.setattr("tempnet_cli.network.shards.BASELINE_BYTES", 0)
    assert "table of links" in capture_error_message("backbone", events, "--method", "eadm-bb", "--memory-limit", "1MB")
    assert "the memory limit is 5 MB. Raise --memory-limit" in capture_error_message(
        "backbone", events, "--method", "tfm-rhythm", "--memory-limit", "5MB"
    )


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/memory.max": "1000000", "job/step/memory.max": "max", "job/cpu.max": "50000 100000"}),
        ("4:memory:/job\n3:cpu,cpuacct:/job", {"memory/job/memory.limit_in_bytes": "1000000",
         "cpu,cpuacct/job/cpu.cfs_quota_us": "100000", "cpu,cpuacct/job/cpu.cfs_period_us": "100000"}),
    ],
)  # fmt: skip
def test_default_limits_follow_the_control_group(write, tmp_path, monkeypatch, membership, files):
    for name, content in files.items():
        write(content, name)
    monkeypatch.setattr(resource_limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resource_limits, "CGROUP_MEMBERSHIP", write(membership, "membership"))
    assert (Workspace().threads, Workspace().memory_limit) == (1, 1_000_000)


@pytest.mark.parametrize(
    ("environment", "thread_count", "mebibytes"),
    [
        ({"SLURM_CPUS_PER_TASK": "3", "SLURM_CPUS_ON_NODE": "6", "SLURM_MEM_PER_CPU": "10"}, 3, 30),
        ({"SLURM_CPUS_ON_NODE": "8", "SLURM_MEM_PER_CPU": "10"}, 8, 80),
        ({"NCPUS": "2", "SLURM_MEM_PER_CPU": "10"}, 2, 10),
        ({"NSLOTS": "4", "SLURM_MEM_PER_NODE": "50"}, 4, 50),
        ({"LSB_DJOB_NUMPROC": "5", "NCPUS": "", "SLURM_MEM_PER_NODE": "50", "SLURM_MEM_PER_CPU": "0"}, 5, 50),
    ],
)
def test_default_limits_follow_the_batch_system(tmp_path, monkeypatch, environment, thread_count, mebibytes):
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(resource_limits, "CGROUP_MEMBERSHIP", tmp_path / "absent")
    assert (Workspace().threads, Workspace().memory_limit) == (thread_count, mebibytes << 20)
