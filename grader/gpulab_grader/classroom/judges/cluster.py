"""The same judges, on the workers of a Dask cluster. Jobs carry their exercise, so no disk need be shared.

Whoever can reach a Dask scheduler can run code on its workers, so every connection must show a certificate.
"""

import asyncio
import json
import logging
import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gpulab.model.errors import Unavailable
from gpulab.toolchains import cache
from gpulab_grader.classroom.judges.jobs import Job, Result, ungraded
from gpulab_grader.classroom.judges.local import Judges
from gpulab_grader.exercise.errors import Misuse
from gpulab_grader.exercise.on_disk import write_files

_CONNECT_SECONDS = 15
_WORKER_KEYS = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")
# Dask always serves HTTP, which asks for no certificate. So it has no pages, and is on the loopback address.
_NO_PAGES: dict[str, list[str]] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
_HTTP = "127.0.0.1:0"

Connection = tuple[Any, Callable[[], None]]  # a client, and a function that raises if no worker will ever come


def _dask() -> Any:
    try:
        import cryptography  # noqa: F401 - Dask makes its certificates with it
        import dask.distributed
    except ImportError:
        raise Unavailable('A cluster needs Dask. In gpulab\'s folder, run: pip install ".[dask]"') from None
    return dask


@contextmanager
def launched(launcher: str) -> Iterator[Connection]:
    """A scheduler in this process, with keys made for this run. They reach the workers on their standard input."""
    dask = _dask()
    security = dask.distributed.Security.temporary()
    options = dict(host=socket.gethostname(), protocol="tls://", security=security, silence_logs=logging.CRITICAL)
    http = dict(dashboard_address=None, scheduler_kwargs={"dashboard_address": _HTTP})
    with (
        dask.config.set(_NO_PAGES),
        dask.distributed.LocalCluster(n_workers=0, processes=False, **options, **http) as cluster,
        dask.distributed.Client(cluster, set_as_default=False) as client,
    ):
        try:
            command = [*shlex.split(launcher), sys.executable, "-P", "-m", __name__]
            workers = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        except (OSError, ValueError) as error:
            raise Misuse(f"--launcher {launcher} does not start: {error}.") from None

        def check() -> None:
            if workers.poll() is not None:
                raise Unavailable(
                    f"`{launcher}` ended with status {workers.returncode}. What was graded is kept: run this again."
                )

        assert workers.stdin
        try:
            keys = {name: getattr(security, name) for name in _WORKER_KEYS}
            with suppress(BrokenPipeError):
                workers.stdin.write(json.dumps([cluster.scheduler_address, keys]).encode("ascii") + b"\n")
            yield client, check
        finally:
            workers.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                workers.wait(_CONNECT_SECONDS)
            workers.terminate()


def _work() -> None:
    """Be a worker of `launched`, until the standard input closes."""
    dask, line = _dask(), sys.stdin.readline()
    if not line:
        sys.exit("The launcher must pass its standard input on to each worker.")
    address, keys = json.loads(line)

    async def serve() -> None:
        options = dict(nthreads=1, memory_limit=0, dashboard=False, dashboard_address=_HTTP, silence_logs=logging.ERROR)
        await dask.distributed.Worker(address, security=dask.distributed.Security(True, **keys), **options)
        await asyncio.to_thread(sys.stdin.read)
        os._exit(0)  # and the judges end with it

    with dask.config.set(_NO_PAGES):
        asyncio.run(serve())


@contextmanager
def joined(address: str) -> Iterator[Connection]:
    """The teacher's own cluster, with the certificates of their Dask configuration."""
    place = urlsplit(address if "://" in address else f"tcp://{address}")
    if place.scheme != "tls" and place.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise Misuse(
            f"{address} has no TLS, so anyone who reaches it could read the solutions and forge marks. "
            "Give a tls:// address, or let gpulab start the cluster, as in --launcher srun."
        )
    try:
        client = _dask().distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Unavailable(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client, lambda: None


def _grade(job: Job, files: Mapping[str, bytes]) -> Result:
    """Runs on a worker."""

    def unpack(folder: Path) -> None:
        folder.chmod(0o700)
        write_files(folder / job.exercise.name, files)

    home = cache.cached_folder("exercises", (job.exercise.name, sorted(files.items())), unpack)
    return _judges(_dask().distributed.get_worker()).grade(replace(job, exercise=home / job.exercise.name))


def _judges(dask_worker: Any) -> Judges:
    judges: Judges = dask_worker.extensions.setdefault("gpulab", Judges())
    return judges


def _close_judges(dask_worker: Any) -> None:
    _judges(dask_worker).close()


def grade_all(
    jobs: Iterable[Job],
    connect: Callable[[], AbstractContextManager[Connection]],
    files: Mapping[Path, Mapping[str, bytes]],
) -> Iterator[tuple[str, Result]]:
    """Each job's key and result, as they finish. Dask gives the jobs of a worker that dies to another."""
    waiting, keys = iter(jobs), dict[Any, str]()
    with connect() as (client, check):
        try:
            if not client.nthreads():
                print("Waiting for a worker.", file=sys.stderr, flush=True)
            while True:
                room = 2 * sum(client.nthreads().values()) + 2 - len(keys)
                for job in islice(waiting, max(room, 0)):
                    keys[client.submit(_grade, job, files[job.exercise], pure=False)] = job.key
                if not keys:
                    break
                if not (finished := [future for future in keys if future.done()]):
                    check()
                    time.sleep(0.1)
                for future in finished:
                    yield keys.pop(future), _outcome(future)
        except (OSError, CancelledError, RuntimeError):
            raise Unavailable("The scheduler was lost. What was graded is kept: run the command again.") from None
        with suppress(Exception):  # only tidiness: a judge ends with its worker
            client.run(_close_judges, on_error="ignore")


def _outcome(future: Any) -> Result:
    try:
        result: Result = future.result()
    except CancelledError:
        raise
    except Exception as error:
        return ungraded(f"The cluster could not grade it: {type(error).__name__}: {error}")
    return result


if __name__ == "__main__":
    _work()
