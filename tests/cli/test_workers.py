"""Work spread over processes, and over a real Dask cluster on loopback."""

import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client

import peakmix as pm
from tests.tables import DEATHS

PEAKMIX = [sys.executable, "-m", "peakmix"]
STUDY = [
    *PEAKMIX,
    "study",
    "vonmises(3, 5, weight=0.6) + uniform",
    "--n",
    "1000",
    "--intervals",
    "none",
    "--json",
]


def everything(executor):
    for index in range(3):
        Path(f"{index}.csv").write_text("x\n" + "\n".join(map(str, range(index, 40))))
    fit = pm.fit(DEATHS, "2*poisson")
    groups = {n: pm.counts(pm.simulate("poisson(300)", n, seed=n)) for n in (5, 6, 3000)}
    return [
        pm.read("?.csv", counts=True, executor=executor).cells.weights.tolist(),
        fit.estimates("bootstrap", replicates=2500, executor=executor).rows(),
        fit.test_against("poisson", replicates=300, executor=executor),
        pm.fit_each(groups, "poisson", executor=executor).to_list(executor=executor),
        pm.study("poisson(4)", 50, replicates=1100, executor=executor).rows(),
    ]


def test_results_are_identical_for_any_executor():
    alone = everything(None)
    with (
        ThreadPoolExecutor(3) as threads,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes,
    ):
        assert everything(threads) == alone == everything(processes)


@contextmanager
def started(*command, **options):
    with subprocess.Popen(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL} | options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_cluster_loses_nothing_when_a_worker_is_killed():
    dask, study = [sys.executable, "-m", "dask"], [*STUDY, "--replicates", "1500"]
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "cluster.json",
    ]
    with ExitStack() as stack:
        stack.enter_context(started(*dask, "scheduler", "--port", "0", *local))
        workers = [
            stack.enter_context(
                started(*dask, "worker", "--no-nanny", "--nthreads", "1", "--name", name, *local)
            )
            for name in "ab"
        ]
        client = stack.enter_context(
            Client(scheduler_file="cluster.json", timeout=90, set_as_default=False)
        )
        client.wait_for_workers(2, timeout=90)
        run = stack.enter_context(started(*study, "--scheduler", client.scheduler.address))
        wait_for(lambda: all(client.processing().values()))
        workers[0].kill()
        assert run.poll() is None
        on_cluster = run.communicate(timeout=200)[0]
    assert json.loads(on_cluster) == json.loads(subprocess.check_output([*study, "--jobs", "2"]))


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = subprocess.run(
            [*STUDY, "--scheduler", address], capture_output=True, text=True, timeout=60
        )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert address in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_long_run_shows_progress_and_stops_on_ctrl_c(jobs):
    ours, theirs = os.openpty()
    command = [*STUDY, "--replicates", "100000", "--jobs", jobs]
    options = {
        "stderr": theirs,
        "start_new_session": True,
        "env": os.environ | {"TERM": "xterm"},
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with started(*command, **options) as run, open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
        os.close(theirs)
        shown = b""
        while b"Simulating" not in shown:
            shown += terminal.read(4096)
        os.killpg(run.pid, signal.SIGINT)
        while b"Stopped." not in shown:
            shown += terminal.read(4096)
        assert (run.wait(60), run.stdout.read()) == (130, b"")
    assert b"Traceback" not in shown


def test_workers_stopped_while_sending_results_do_not_hang():
    script = """
import time
from peakmix.cli.running import running
for _ in range(3):
    with running(2, None) as pool:
        sending = [pool.submit(bytes, 30_000_000) for _ in range(20)]
        sending[1].result()
        time.sleep(0.02)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
