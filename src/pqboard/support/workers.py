"""Spreading tasks over local processes or a Dask cluster, with results in task order."""

import collections
import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self, TypeVar

from pqboard.support.errors import InputError, ToolError
from pqboard.support.host import usable_cores

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_PARENT_POLL_SECONDS = 0.2
_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60
_QUEUED_PER_WORKER = 3


def _end_with(parent: int) -> None:
    """An orphan gets another parent, on every system and however the first one died."""
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)


def _start_worker(parent: int) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


class Workers:
    """Runs module-level functions on picklable tasks. Processes start on first need.

    A result must depend on its task alone: any worker may run it, and a cluster may run it twice.
    Cluster workers may be threads, so keep per-worker state in a `threading.local`.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, but is {jobs}")
        self.jobs = jobs or usable_cores()
        self._scheduler = scheduler
        self._pool: ProcessPoolExecutor | None = None
        self._client: Any = None

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._client = _connect(self._scheduler)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._client is not None:
            self._client.close()
        if self._pool is not None:
            if exception[0] is not None:  # running tasks are of no use now
                for process in list(self._pool._processes.values()):
                    process.kill()
                if sys.version_info < (3, 11, 5):  # these wait for ever to send a task that nobody will read
                    self._pool._call_queue._reader.close()  # type: ignore[attr-defined]
            with contextlib.suppress(RuntimeError):  # a signal came before the pool's thread had started
                self._pool.shutdown(cancel_futures=True)
        self._client = self._pool = None

    def map(self, work: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """`work(task)` for each task, in order. Only a few run ahead, so memory stays bounded."""
        tasks = list(tasks)
        if self._client is not None:
            yield from self._on_cluster(work, tasks)
        elif self.jobs == 1 or len(tasks) <= 1:
            yield from map(work, tasks)
        else:
            yield from self._on_processes(work, tasks)

    def _on_processes(self, work: Callable[[Task], Answer], tasks: list[Task]) -> Iterator[Answer]:
        # Fork, so that a user's script needs no __main__ guard and workers start warm.
        pool = self._pool = self._pool or ProcessPoolExecutor(
            self.jobs, multiprocessing.get_context("fork"), _start_worker, (os.getpid(),)
        )
        try:
            yield from _in_order(lambda task: pool.submit(work, task), tasks, self.jobs)
        except BrokenProcessPool as error:
            raise ToolError("a worker process died; it may have run out of memory") from error

    def _on_cluster(self, work: Callable[[Task], Answer], tasks: list[Task]) -> Iterator[Answer]:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        client = self._client
        width = max(1, sum(client.nthreads().values()))
        try:
            yield from _in_order(lambda task: client.submit(_Opaque(work, task), pure=False), tasks, width)
        except (KilledWorker, FutureCancelledError, OSError, ImportError) as error:
            raise ToolError(f"the cluster at {self._scheduler} failed: {error}") from error


class _Opaque:
    """Hides a task from Dask, which would take its dataclasses and tuples apart as a graph."""

    def __init__(self, work: Callable[[Any], Any], task: object) -> None:
        self._work, self._task = work, task

    def __call__(self) -> Any:
        return self._work(self._task)


def _in_order(submit: Callable[[Task], Any], tasks: list[Task], width: int) -> Iterator[Any]:
    pending: collections.deque[Any] = collections.deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            if len(pending) >= _QUEUED_PER_WORKER * width:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise ToolError("--scheduler needs Dask: install pqboard with its `cluster` extra") from error
    try:
        get_address_host_port(scheduler)  # a half-made Client hangs, then prints a traceback, at exit
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"'{scheduler}' is not a scheduler address: {error}") from error
    except OSError as error:
        raise ToolError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise ToolError(f"the Dask scheduler at {scheduler} has no workers") from error
    return client
