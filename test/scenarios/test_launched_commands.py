"""Commands under a launcher, and inside a job that is not theirs."""
import pytest

from archives import pipeline
from harness import BIN

pytestmark = pytest.mark.tools

MPITRACE = BIN / "mpitrace"


@pytest.fixture
def run(job):
    return pipeline(5).write(job.folder / "run")


@pytest.mark.parametrize("wrapper", [[], ["timeout", "100"]])
def test_a_launched_command_prints_once(job, run, wrapper):
    assert job.mpirun(2, *wrapper, MPITRACE, "waits", run).stdout == job.tool("waits", run).stdout


def test_a_wrong_command_line_is_told_once(job):
    done = job.mpirun(2, MPITRACE, "waits", "--topp", check=False)
    assert done.returncode == 2 and done.stderr.count("mpitrace: ") == 1


def test_a_command_that_one_rank_of_a_job_runs_works_alone(job, run):
    script = f'test "${{PMIX_RANK:-$PMI_RANK}}" = 0 || {MPITRACE} waits {run}; true'
    assert job.mpirun(2, "sh", "-c", script).stdout == job.tool("waits", run).stdout


def test_without_a_launcher_no_mpi_is_loaded(job, run):
    inherited = {"PMI_RANK": "1", "PMI_SIZE": "4", "SLURM_PROCID": "1", "SLURM_STEP_ID": "0", "LD_DEBUG": "files"}
    done = job.tool("waits", run, env=inherited)
    assert "waited" in done.stdout and "libc.so" in done.stderr and "libmpi" not in done.stderr
