"""The run folder, and the links beside it."""
import json
import os

import pytest

from faults import EXIT, told
from harness import BIN

pytestmark = pytest.mark.tools


def test_only_the_tracers_own_links_are_replaced(rig):
    rig.work(OUTPUT_ALL_RANKS="yes")
    first = rig.latest.resolve()
    assert (rig.folder / "mpi_profile.1").resolve() == first / "mpi_profile.1"
    (rig.folder / "mpi_profile.0").unlink()
    (rig.folder / "mpi_profile.0").write_text("mine")
    assert "mpi_profile.0 is not a link of mpitrace's" in rig.work(1).stderr
    assert (rig.folder / "mpi_profile.0").read_text() == "mine"
    assert not (rig.folder / "mpi_profile.1").is_symlink()
    assert rig.latest.resolve() != first and len(rig.archive(first).pairs) == 200


def test_a_folder_named_like_the_link_is_left_alone(rig):
    rig.latest.mkdir()
    assert "mpitrace-latest is not a link of mpitrace's" in rig.work(1).stderr
    [folder] = rig.folder.glob("mpitrace-busy-*")
    rig.check_sends(1, folder)
    assert not list(rig.latest.iterdir())


def test_the_advice_can_be_pasted_whatever_the_folders_name(rig):
    result = rig.work(1, ending=EXIT, change_folder=1, TRACE_DIR=" new/it's 100% mine ")
    command = told(result)[0].split(": mpitrace ")[1]
    command = told(rig.run(["sh", "-c", f"{BIN}/mpitrace {command}"]))[-1].split("next: mpitrace ")[1]
    assert "MPI_Send" in rig.run(["sh", "-c", f"{BIN}/mpitrace {command}"]).stdout
    rig.check_sends(1, rig.folder / "new/it's 100% mine/mpitrace-latest")


def test_a_program_may_change_its_folder(rig):
    assert rig.work(change_folder=1, threads=2).returncode == 0
    rig.check_sends()
    assert (rig.folder / "mpi_profile.0").exists()


def test_the_library_and_the_tools_both_find_a_folder_under_the_home(rig):
    settings = {"HOME": str(rig.folder / "home"), "TRACE_DIR": " ~/x "}
    assert rig.work(1, **settings).returncode == 0
    rig.check_sends(1, rig.folder / "home/x/mpitrace-latest")
    exports = " ".join(f"{name}='{value}'" for name, value in settings.items())
    for command in ("summary", "waits", "messages", "status"):
        assert f"{rig.folder}/home/x/mpitrace-" in rig.run(["sh", "-c", f"{exports} {BIN}/mpitrace {command}"]).stdout


def sends_shown(rig, *operands, **options):
    return {row["name"]: row["calls"] for row in json.loads(
        rig.run([BIN / "mpitrace", "summary", "--json", *operands], **options).stdout
    )["functions"]}["MPI_Send"]


@pytest.mark.parametrize("variables", [{"SLURM_JOB_ID": "7{}"}, {"PBS_JOBID": "7[{}].server"},
                                       {"LSB_JOBID": "7", "LSB_JOBINDEX": "{}"}, {"JOB_ID": "7", "SGE_TASK_ID": "{}"}])
def test_each_task_of_an_array_finds_its_own_run(rig, variables):
    first, second, third = ({name: value.format(task) for name, value in variables.items()} for task in (1, 2, 3))
    rig.work(1, steps=11, ending=EXIT, **first)
    rig.work(1, steps=22, **second)
    rig.tool("recover", env=first)
    assert sends_shown(rig, env=first) == sends_shown(rig, ".", env=first) == 11
    assert sends_shown(rig, env=second) == sends_shown(rig) == sends_shown(rig, "mpitrace-latest", env=first) == 22
    for command in ("summary", "recover", "status", "waits"):
        refusal = rig.tool(command, env=third, check=False)
        assert refusal.returncode == 1 and "has made no run" in refusal.stderr and not refusal.stdout
    assert rig.tool("summary", ".", env=third).stderr.count("so this is another job's") == 1


def test_the_link_of_a_batch_job_goes_after_its_run(rig):
    rig.work(1, steps=11, SLURM_JOB_ID="1")
    (rig.folder / f".mpitrace-latest-{os.geteuid()}-2").symlink_to("mpitrace-deleted-20260101-120000")
    rig.work(1, steps=33, SLURM_JOB_ID="3")
    assert sorted(link.name[-1] for link in rig.folder.glob(".mpitrace-latest-*")) == ["1", "3"]
    assert sends_shown(rig, env={"SLURM_JOB_ID": "1"}) == 11


@pytest.mark.parametrize("mode", [0o1777, 0o777])
def test_no_user_silently_gets_anothers_run(rig, mode):
    # Without these capabilities even root must respect the sticky bit.
    as_plain_user = ["setpriv", "--bounding-set=-fowner", "--inh-caps=-fowner"]
    if os.geteuid() != 0 or rig.run([*as_plain_user, "true"], check=False).returncode:
        pytest.skip("needs root, to give files to another user")
    rig.work(1, steps=11)
    for path in (rig.folder, rig.latest, rig.folder / "mpi_profile.0"):
        os.lchown(path, 12345, 12345)
    rig.folder.chmod(mode)
    assert rig.tool("summary").stderr.count("is a run of user 12345") == 1
    rig.prefix = as_plain_user
    for steps in (22, 33):
        assert ("cannot be replaced by this user" in rig.work(1, steps=steps).stderr) == (mode == 0o1777)
        assert sends_shown(rig) == steps and not rig.tool("summary").stderr
    os.lchown(rig.latest, 12345, 12345)
    assert sends_shown(rig) == 33 and not rig.tool("summary").stderr
