"""Runs MPI jobs in short turns, so that a host whose speed keeps changing slows them alike.

A job's ranks are stopped outside its turns. So each of two jobs takes twice its usual time."""
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

import jobs

TURN_S = 0.025
# Each rank notes its pid, and waits for its first turn.
STOPPED_AT_FIRST = ["sh", "-c", 'echo $$ >>pids; kill -STOP $$; exec "$@"', "sh"]


class PausingJob:
    def __init__(self, folder: Path, ranks: int, command: Sequence[object]) -> None:
        folder.mkdir()
        pids, self.log = folder / "pids", folder / "log"
        pids.touch()
        self.used_s = 0.0
        with self.log.open("w") as log:
            self.launcher = subprocess.Popen(jobs.with_timeout([jobs.MPIEXEC, "-np", ranks, *STOPPED_AT_FIRST, *command]),
                                             cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while len(pids.read_text().split()) < ranks and not self.has_ended():
            time.sleep(TURN_S)
        self.pidfds = [os.pidfd_open(int(pid)) for pid in pids.read_text().split()]

    def has_ended(self) -> bool:
        if self.launcher.poll():
            raise SystemExit(f"a job exited {self.launcher.returncode}:\n{self.output()[-2000:]}")
        return self.launcher.returncode == 0

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def signal_ranks(self, number: int) -> None:
        for pidfd in self.pidfds:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(pidfd, number)

    def run_until(self, used_s: float) -> None:
        """What a turn lasts too long is taken off the next."""
        if used_s <= self.used_s:
            return
        begin = time.perf_counter()
        self.signal_ranks(signal.SIGCONT)
        time.sleep(used_s - self.used_s)
        self.signal_ranks(signal.SIGSTOP)
        self.used_s += time.perf_counter() - begin

    def close(self) -> None:
        self.signal_ranks(signal.SIGKILL)
        for pidfd in self.pidfds:
            os.close(pidfd)


def run_in_turns(ranks: int, commands: Sequence[Sequence[object]]) -> list[jobs.Result]:
    """A result's output has both streams. Its wall time and keeper's time are of all the jobs."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        started = [cleanup.enter_context(contextlib.closing(PausingJob(Path(folder, str(number)), ranks, command)))
                   for number, command in enumerate(commands)]
        begin, due_s = time.perf_counter(), 0.0
        # A job that has ended keeps its turns, or the others would speed up.
        while not all(job.has_ended() for job in started):
            due_s += TURN_S
            for job in started:
                job.run_until(due_s)
        wall_s, keeper_cpu_s = time.perf_counter() - begin, jobs.orphans_cpu_s()
        return [jobs.Result(job.output(), wall_s, keeper_cpu_s, bytes_written=0) for job in started]
