"""Commands under a launcher, and inside a job that is not theirs."""
import json
import re

import pytest

from archives import pipeline
from harness import BIN
from random_archives import random_archive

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


@pytest.mark.parametrize("processes, seed", [(2, 0), (3, 1), (7, 5)])
def test_any_number_of_launched_processes_gives_the_same_json(job, processes, seed):
    run = random_archive(seed).write(job.folder / "run")
    alone = job.tool("waits", run, "--json").stdout
    assert len({wait["kind"] for wait in json.loads(alone)["waits"]}) > 5
    assert job.mpirun(processes, MPITRACE, "waits", run, "--json").stdout == alone


def test_a_launched_view_writes_one_page(job):
    run = random_archive(2).write(job.folder / "run")
    done = job.mpirun(3, MPITRACE, "view", run, "-o", "page.html")
    assert done.stderr.count("wrote page.html") == 1
    assert (job.folder / "page.html").read_text() == job.tool("view", run, "-o", "-").stdout


def test_damaged_files_end_all_processes_with_one_message(job, run):
    for rank in 2, 4:
        (run / f"traces/{rank}.evt").write_bytes(b"")
    done = job.mpirun(3, MPITRACE, "waits", run, check=False)
    assert done.returncode == 1 and not done.stdout
    assert re.findall("mpitrace: .*\n", done.stderr) == [job.tool("waits", run, check=False).stderr]
