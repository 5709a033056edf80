"""A job of programs/hangs.c, which runs for as long as a `with` block."""
import os
import signal
import time

STALL = "50ms"


class Hang:
    def __init__(self, job, program, case, *words, **settings):
        self.job, self.parent = job, job.folder / f"run-{case}"
        self.process = job.start(job.launcher(3, program, case, *words, TRACE_DIR=self.parent, **settings),
                                 env={"OMPI_MCA_odls_base_sigkill_timeout": "0"})

    def __enter__(self):
        try:
            self.until(lambda: (self.parent / "mpitrace-latest").exists())
            self.folder = (self.parent / "mpitrace-latest").resolve()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
        self.until(lambda: self.status()["job"] != "running")

    def stop(self):
        self.process.terminate()
        self.process.communicate()

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found

    def status(self, *options):
        return self.job.report("status", self.folder, "--stall", STALL, *options)

    def text(self):
        return self.job.tool("status", self.folder, "--stall", STALL).stdout

    def settled(self):
        """The status, once every thread has stayed where it is for well over the stall time."""
        def if_settled():
            status = self.status()
            threads = [thread for rank in status["ranks"] for thread in rank["threads"]]
            return threads and all((thread["seconds"] or 0) > 0.4 for thread in threads) and status
        return self.until(if_settled)

    def kill_ranks(self):
        for rank in self.status()["ranks"]:
            try:
                os.kill(rank["pid"], signal.SIGKILL)
            except ProcessLookupError:
                pass
