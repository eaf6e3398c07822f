"""What surrounds a command: workers, a progress bar, and turning refusals into messages."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from peakmix.display.document import harmless
from peakmix.errors import InputError
from peakmix.limits import MAX_JOBS, check_whole
from peakmix.work import progress

_CONNECT_SECONDS = 4
_QUIET_SECONDS = 0.5  # a run shorter than this shows no bar


@contextmanager
def running(jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    try:
        with ExitStack() as stack:
            check_whole("--jobs", jobs, 1, MAX_JOBS)
            if sys.stderr.isatty():
                stack.enter_context(_progress_bar())
            if scheduler is not None:
                yield stack.enter_context(_cluster(scheduler))
            else:
                yield stack.enter_context(_local_workers(jobs)) if jobs > 1 else None
    except InputError as refusal:
        _stop(f"Error: {refusal}", 2)
    except (BrokenExecutor, MemoryError):
        _stop("Error: the work ran out of memory, or a worker was stopped. Try fewer --jobs.", 1)
    except KeyboardInterrupt:
        _stop("Stopped.", 130)


def _stop(message: str, status: int) -> None:
    print(harmless(message), file=sys.stderr)
    raise typer.Exit(status) from None


@contextmanager
def _local_workers(jobs: int) -> Iterator[Executor]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    os.environ.setdefault("POLARS_MAX_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))
    # Polars may deadlock after a fork. Ctrl-C is for the parent alone, which ends the workers.
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()
        # The pool would wait for ever for the rest of a result that a worker was sending, since
        # it holds the pipe open itself. It has no public way to let go.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install peakmix with its extra "dask".') from None
    connect: Any = Client
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no workers. Start one with `dask worker {address}`."
            ) from None
        yield client.get_executor(pure=False)


@contextmanager
def _progress_bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, began = bar.add_task(""), time.monotonic()

    def show(doing: str, finished: int, total: int) -> None:
        bar.update(task, description=doing, completed=finished, total=total)
        if finished == total:
            bar.stop()
        elif time.monotonic() - began > _QUIET_SECONDS:
            bar.start()

    token = progress.set(show)
    try:
        yield
    finally:
        bar.stop()
        progress.reset(token)
