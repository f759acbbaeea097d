"""Starting a local Dask cluster, or joining one. This is all that imports Dask."""

import asyncio
import logging
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dask
from distributed import Client, LocalCluster, Security

from zero.errors import UsageError, ZeroError
from zero.runtime.worker import end_process_group
from zero.version import VERSION

_LOOPBACK, _ANY_PORT = "127.0.0.1", "127.0.0.1:0"
_CONNECT_SECONDS, _START_SECONDS = 10, 120
_WORKER_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "DASK_LOGGING__DISTRIBUTED": "critical",
    "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}


class Cluster:
    def __init__(self, client: Client, process: subprocess.Popen | None = None) -> None:
        """`process` runs the workers of a local one."""
        self._client, self._process, self.is_local = client, process, process is not None
        self.address: str = client.scheduler.address

    def workers(self) -> dict[str, str]:
        """Their names, by their addresses."""
        if self._process and (status := self._process.poll()) is not None:
            raise ZeroError(f"The process that runs the workers has ended, with status {status}.")
        if self._client.status == "closed":
            raise ZeroError(f"The scheduler at {self.address} has gone. Start it, and run the command again.")
        if self._client.status != "running":  # it is trying to connect again
            return {}
        try:  # not `scheduler_info`, which before Dask 2026.11 can give a cached answer that lists only five
            found = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        except OSError:
            return {}
        return {address: str(each["name"]) for address, each in found.items()}

    def submit(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Future:
        """If that worker has gone, it never ends."""
        task = self._client.submit(function, *arguments, workers=[worker], pure=False)
        return asyncio.run_coroutine_threadsafe(_fetched(task), self._client.loop.asyncio_loop)


async def _fetched(task: Any) -> Any:
    """On Dask's own thread, so that a slow or dead worker never holds up the learner."""
    return await task


@contextmanager
def joined(address: str) -> Iterator[Cluster]:
    with _connected(address) as client:
        try:  # it unpickles each task, which imports zero
            version = client.run_on_scheduler(pkgutil.resolve_name, "zero:__version__")
        except ImportError:
            version = "none"
        if version != VERSION:
            raise ZeroError(f"The scheduler at {address} needs zero {VERSION}, and has {version}.")
        yield Cluster(client)


@contextmanager
def _connected(address: str, security: Security | None = None) -> Iterator[Client]:
    # Weights travel inside tasks, since each set of them is used once.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}), _quiet():
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, security=security)
        except (ValueError, TypeError, KeyError) as error:
            raise UsageError(f"--cluster cannot be {address!r}: {error}. Give one as in tcp://HOST:8786.") from None
        except (OSError, RuntimeError) as error:
            raise ZeroError(f"No Dask scheduler answers at {address}: {error.__cause__ or error}.") from None
        try:
            yield client
        finally:
            client.close()


@contextmanager
def local(workers: int) -> Iterator[Cluster]:
    """On loopback. Workers are started as commands, since `multiprocessing` would run a user's script again.

    Dask runs whatever it is sent, and other users of this machine can reach loopback too. So each end of a connection
    must show a certificate that is made for this cluster alone. Dask's HTTP pages ask for none, so they are off.
    """
    options, security = {"dashboard": False, "dashboard_address": _ANY_PORT}, Security.temporary()
    with ExitStack() as started:
        started.enter_context(_quiet())
        with dask.config.set({"distributed.scheduler.http.routes": []}):
            scheduler = LocalCluster(
                n_workers=0, host=_LOOPBACK, scheduler_kwargs=options, silence_logs=False, security=security
            )
        address = started.enter_context(scheduler).scheduler_address
        private = started.enter_context(tempfile.TemporaryDirectory(prefix="zero-"))  # only this user can open it
        (keys := Path(private, "cluster.pem")).write_text(security.tls_worker_cert + security.tls_worker_key)
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address, "--nworkers", str(workers)]
        command += ["--tls-ca-file", str(keys), "--tls-cert", str(keys)]
        command += ["--nthreads", "1", "--host", _LOOPBACK, "--no-dashboard", "--dashboard-address", _ANY_PORT]
        command += ["--memory-limit", "0"]  # with a limit, it would pickle results to the disk
        command += ["--death-timeout", str(_START_SECONDS)]
        # In a process group of its own, so that Ctrl-C reaches only the learner.
        environment = os.environ | _WORKER_ENVIRONMENT
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True, env=environment)
        started.callback(end_process_group, process)
        cluster = Cluster(started.enter_context(_connected(address, security)), process)
        deadline = time.monotonic() + _CONNECT_SECONDS
        while len(cluster.workers()) < workers and time.monotonic() < deadline:
            time.sleep(0.1)  # so that they compile while the learner does
        yield cluster


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs each worker that comes or goes at length."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
