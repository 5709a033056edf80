"""Jobs of programs/busy.c on the emulated cluster of cluster.sh."""
import os
import subprocess
import time
from pathlib import Path

import journals
from faults import Rig, wait_until
from harness import BIN, MPIEXEC, OPEN_MPI, PROGRAMS

SCRIPT = Path(__file__).with_name("cluster.sh")
NODE_OF_RANK = ["n1", "n1", "n2", "n3"]
RANKS = len(NODE_OF_RANK)
NODES = sorted(set(NODE_OF_RANK))
LAUNCHERS = ["mpirun", "srun"]
# The pace, in microseconds a step, of a job that runs until it is told to stop.
LEISURELY = 5000


def build_programs(job):
    job.compile("busy.c", PROGRAMS / "tame_ucx.c", "-pthread", link=False)
    job.compile("tripwire.c", "-shared", "-fPIC", "-fno-sanitize=all", link=False, output="tripwire.so")


def finished_sends(rig):
    """For each rank, by the program's own count."""
    files = [rig.folder / f"sends.{rank}" for rank in range(RANKS)]
    return [rig.sends(rank).finished if file.exists() and file.stat().st_size else 0 for rank, file in enumerate(files)]


class ClusterRig(Rig):
    """Commands run on the login node. The run folder is on the shared file system, and the program counts its calls
    in the test's own folder, which no fault of the cluster touches."""

    def __init__(self, folder, cluster):
        super().__init__(folder, cluster)
        self.cluster, self.scratch = cluster, cluster / "scratch" / folder.name
        self.scratch.mkdir()
        self.latest = self.scratch / "mpitrace-latest"
        self.started, self.harmed_mounts, self.has_used_slurm = [], set(), False
        self.environment = {
            "CLUSTER": str(cluster), "SCRATCH": str(self.scratch), "TRACE_DIR": str(self.scratch),
            "PATH": f"{BIN}:{os.environ['PATH']}", "TMPDIR": "/tmp",
            "SLURM_MPI_TYPE": "pmix" if OPEN_MPI else "pmi2",
            "OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": "eth0",
            "OMPI_MCA_oob_tcp_if_include": "10.77.0.0/24", "OMPI_MCA_orte_tmpdir_base": "/tmp",
            "OMPI_MCA_plm": "rsh", "OMPI_MCA_plm_rsh_agent": f"{cluster}/rsh", "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
            "UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "eth0",
            # A handler that prints a backtrace may deadlock when its signal comes at a random moment.
            "OMPI_MCA_opal_signal": "", "UCX_ERROR_SIGNALS": ""}

    def start(self, command, node="login", env=None, **options):
        process = super().start([SCRIPT, "on", node, *command], env=self.environment | (env or {}), **options)
        self.started.append(process)
        return process

    def control(self, action, *nodes):
        """Runs a command of cluster.sh, such as wipe."""
        if action in ("stall", "cut"):
            self.harmed_mounts.update(nodes)
        for node in nodes:
            subprocess.run([SCRIPT, action, node], env=os.environ | self.environment, cwd="/", check=True, timeout=90)

    def launch(self, launcher="mpirun", **words):
        """Starts a job. Upper-case keywords are environment variables, and the others are options of busy.c."""
        traced = ["env", *(f"{k}={v}" for k, v in words.items() if k.isupper()), "mpitrace", "run", self.busy,
                  *(f"{k}={v}" for k, v in words.items() if k.islower())]
        return self.start_on_nodes(launcher, traced)

    def start_on_nodes(self, launcher, command):
        if launcher == "srun":
            self.has_used_slurm = True
            return self.start(["srun", "--kill-on-bad-exit", f"--nodes={len(NODES)}", f"--ntasks={RANKS}", *command],
                              timeout=120)
        hosts = ",".join(f"{node}:{NODE_OF_RANK.count(node)}" for node in NODES)
        options = ["-x", "PATH", "-x", "TRACE_DIR", "-H", hosts] if OPEN_MPI else [
            "-launcher", "ssh", "-launcher-exec", self.cluster / "rsh", "-hosts", hosts]
        return self.start([MPIEXEC, *options, "-np", RANKS, *command], node="head", timeout=120)

    def submit(self, script, *options):
        """Returns the id of the batch job. Its output goes to slurm-*.out in the test's folder."""
        self.has_used_slurm = True
        (self.folder / "job.sh").write_text(script)
        return self.run(["sbatch", "--parsable", *options, "job.sh"]).stdout.strip()

    def await_slurm(self):
        wait_until(lambda: not self.run(["squeue", "--noheader"]).stdout, seconds=180, pause=0.25)

    def await_death(self, process):
        """Waits for the launcher of a job that fails, wipes the nodes, and returns what the job said."""
        said = process.communicate()[1]
        assert process.returncode not in (0, 124), said
        self.control("wipe", *NODES)
        return said

    def stop(self):
        (self.folder / "stop").touch()

    def await_success(self, process):
        """Tells the job to stop, waits for its end, and returns what it said."""
        self.stop()
        said = process.communicate()[1]
        assert process.returncode == 0, said
        return said

    def await_steps(self, count):
        """Waits until every rank has made that many more steps."""
        goal = max(finished_sends(self)) + count
        wait_until(lambda: min(finished_sends(self)) >= goal)

    def let_run(self, seconds):
        time.sleep(seconds)
        self.await_steps(10)

    def saved_at(self, node):
        """The wall time at which the node's newest save began."""
        [state] = self.latest.glob(f"journal/{node}-*.state")
        return journals.heartbeat_ns(state) / 1e9

    def await_saved_steps(self, node):
        """Returns counts of finished sends that the node has saved since."""
        self.await_steps(20)
        counts, now = finished_sends(self), time.time()
        wait_until(lambda: self.saved_at(node) > now)
        return counts

    def await_next_save(self, node):
        """Returns how old the newest save had become when the next one took its place."""
        before = self.saved_at(node)
        wait_until(lambda: self.saved_at(node) != before)
        return time.time() - before

    def keeper_on(self, node):
        """The id of the one process that is no rank and has this job's journal open."""
        ranks = {str(self.sends(rank).pid) for rank in range(RANKS) if NODE_OF_RANK[rank] == node}
        search = f"find /proc/[0-9]*/fd -lname '{self.latest.resolve()}/journal/*' | cut -d/ -f3"
        found = set()
        wait_until(lambda: found.update(set(self.run(["sh", "-c", search], node=node).stdout.split()) - ranks) or found)
        [keeper] = found
        return keeper

    def kill_on(self, node, *pids):
        self.run(["bash", "-c", 'kill -KILL "$@"', "kill", *pids], node=node)

    def check_whole(self, folder=None, ranks=RANKS):
        """The results have every call that the program has finished, and the journal is gone."""
        found, summary = self.check_sends(ranks, folder)
        assert not summary["dropped"] and not ((folder or self.latest) / "journal").exists()
        return found, summary

    def clean_up(self):
        self.control("mend", *self.harmed_mounts)
        for process in self.started:
            if process.poll() is None:
                process.terminate()
                process.communicate()
        if self.has_used_slurm:
            self.run(["scancel", "--partition=all"])
            self.await_slurm()
