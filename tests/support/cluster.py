"""A Dask scheduler and its workers, as processes on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Client

from tests.support.live import eventually
from tests.support.postgres import free_port

DASK = Path(sys.executable).with_name("dask")
ON_LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    """Without a nanny, a worker is one process, and stays dead when it is killed."""

    def __init__(self, folder, nanny=False):
        self._folder, self._nanny, self._port, self._started = folder, nanny, free_port(), []
        self.address, self.scheduler, self.workers = f"tcp://127.0.0.1:{self._port}", None, []

    def run(self, arguments, **variables):
        with (self._folder / f"dask-{len(self._started)}.log").open("w") as log:
            process = subprocess.Popen(
                [DASK, *arguments, *ON_LOOPBACK],
                cwd=self._folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)} | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def add_worker(self, threads=1, **variables):
        options = ["--nthreads", str(threads), "--no-dashboard", "--nanny" if self._nanny else "--no-nanny"]
        self.workers.append(self.run(["worker", self.address, *options], **variables))

    def resize(self, count):
        """Starts what is missing, and waits until the scheduler lists exactly so many workers."""
        if not self.scheduler or self.scheduler.poll() is not None:
            self.kill(*self.workers)
            self.scheduler = self.run(["scheduler", "--port", str(self._port), "--no-dashboard"])
        self.kill(*self.workers[count:])
        while len(self.workers) < count:
            self.add_worker()
        with self.client() as client:
            eventually(lambda: len(client.nthreads()) == count)
        return self

    def client(self):
        return Client(self.address, set_as_default=False)

    def kill(self, *processes):
        for process in processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        self.workers = [worker for worker in self.workers if worker not in processes]

    def cpu_seconds(self):
        return [sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in self.workers]

    def close(self):
        self.kill(*self._started)
