"""The script of docs/batch-jobs.md, exactly as it is printed there, under Slurm."""
import re
import textwrap

import pytest

from faults import SEGFAULT, Rig, wait_until
from harness import SOURCE
from nodes import LEISURELY, NODES, RANKS, finished_sends

SCRIPT = textwrap.dedent(re.search(r"^    #!/bin/bash\n(    .*\n)+", (SOURCE / "docs/batch-jobs.md").read_text(), re.M)[0])


def submit(rig, arguments, *options, before=""):
    app = rig.folder / "app"
    app.write_text(f"#!/bin/sh\n{before}\nexec {rig.busy} {arguments}\n")
    app.chmod(0o755)
    rig.latest = rig.scratch / "traces/mpitrace-latest"
    rig.environment["TRACE_DIR"] = str(rig.latest.parent)
    return rig.submit(SCRIPT, *options)


def sends_in(output):
    """By the summary's head: its tables show only the rows that took most time."""
    found = re.search(r"^Calls .*; ([\d,]+) messages paired", output, re.M)
    assert found, output
    return int(found[1].replace(",", ""))


def test_a_job_at_its_time_limit_loses_no_call(rig):
    job = submit(rig, f"until_told={10 * LEISURELY}")
    rig.await_steps(20)
    rig.run(["scontrol", "update", f"JobId={job}", "EndTime=now+1"])
    rig.await_slurm()
    assert "DUE TO TIME LIMIT" in (rig.folder / f"slurm-{job}.out").read_text()
    rig.control("wipe", *NODES)
    rig.tool("recover")
    rig.check_whole()


def test_a_cancelled_job_loses_no_call(rig):
    job = submit(rig, f"until_told={LEISURELY}")
    rig.await_steps(100)
    rig.run(["scancel", job])
    rig.await_slurm()
    rig.control("wipe", *NODES)
    rig.tool("recover")
    assert rig.check_whole()[1]["ending"]["kind"] == "killed"


def test_a_suspended_job_is_not_taken_for_dead(rig):
    job = submit(rig, f"until_told={LEISURELY}")
    rig.await_steps(20)
    rig.run(["scontrol", "suspend", job])
    wait_until(lambda: rig.tool("recover", check=False).stderr.count("is suspended"), seconds=20)
    rig.run(["scontrol", "resume", job])
    rig.stop()
    rig.await_slurm()
    rig.check_whole()


@pytest.mark.parametrize("ending", [0, SEGFAULT])
def test_the_script_prints_a_summary_whether_or_not_the_job_crashes(rig, ending):
    job = submit(rig, f"steps=200 ending={ending}")
    rig.await_slurm()
    output = (rig.folder / f"slurm-{job}.out").read_text()
    assert sends_in(output) == RANKS * 200 and ("complete already" in output) == (not ending)
    rig.check_whole()


def test_each_task_of_an_array_recovers_its_own_run(rig):
    """The tasks crash only once all of them have begun, so for all but one the latest run is another's."""
    tasks = [Rig(rig.folder / str(number), rig.cluster) for number in (1, 2, 3)]
    job = submit(rig, f"until_told={10 * LEISURELY} ending={SEGFAULT}", "--array=1-3",
                 before="mkdir -p $SLURM_ARRAY_TASK_ID && cd $SLURM_ARRAY_TASK_ID")
    wait_until(lambda: all(finished_sends(task)[0] for task in tasks))
    for task in tasks:
        (task.folder / "stop").touch()
    rig.await_slurm()
    outputs = [(rig.folder / f"slurm-{job}_{task.folder.name}.out").read_text() for task in tasks]
    assert [sends_in(output) for output in outputs] == [sum(finished_sends(task)) for task in tasks]
    assert len({re.search(r"mpitrace: wrote (.*);", output)[1] for output in outputs}) == len(tasks)
