"""The run folder, and the links beside it."""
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
    assert rig.work(change_folder=1, TRACE_RING_DIR="rings", threads=2).returncode == 0
    rig.check_sends()
    assert (rig.folder / "mpi_profile.0").exists() and not list((rig.folder / "rings").iterdir())


def test_the_library_and_the_tools_both_find_a_folder_under_the_home(rig):
    settings = {"HOME": str(rig.folder / "home"), "TRACE_DIR": " ~/x "}
    assert rig.work(1, **settings).returncode == 0
    rig.check_sends(1, rig.folder / "home/x/mpitrace-latest")
    exports = " ".join(f"{name}='{value}'" for name, value in settings.items())
    for command in ("summary", "waits", "messages", "status"):
        assert f"{rig.folder}/home/x/mpitrace-" in rig.run(["sh", "-c", f"{exports} {BIN}/mpitrace {command}"]).stdout
