"""Time in MPI that looks like waiting and is not, or the reverse; and the machine's part in it."""
import _otf2 as otf2
import pytest
from archives import Archive, collective, recv, send

from wait_reports import analyse, causes, column, ms, waits

pytestmark = pytest.mark.tools

SECOND = 10**9


def split(report, rank):
    return tuple(ms(report["ranks"][rank][key]) for key in ("wait_s", "unclassified_s", "rest_s"))


@pytest.mark.parametrize("back, end, expected", [(100, 101, (100, 0, 1)), (100, 150, (10, 140, 0)), (200, 150, (10, 0, 140))])
def test_a_receive_waits_for_a_sender_that_is_descheduled_in_its_call(job, back, end, expected):
    archive = Archive(2)
    archive.recorded(0, 200)
    archive.call(0, "Recv", 1, 0, end, recv(1))
    archive.call(1, "Send", 2, 10, back, send(0))
    archive.off_cpu(1, 10, back, "preempted")
    assert split(analyse(job, archive), 0) == expected


def test_a_member_that_is_descheduled_in_a_collective_is_the_cause(job):
    archive = Archive(3)
    archive.recorded(0, 101)
    for rank, begin in enumerate([0, 5, 10]):
        archive.call(rank, "Barrier", 1, begin, 101, collective("BARRIER"))
    archive.off_cpu(1, 10, 100, "preempted")
    report = analyse(job, archive)
    assert waits(report) == {("barrier", 1, 1): {0: 100, 1: 5, 2: 90}}
    assert next(iter(causes(report).items())) == ((1, "descheduled"), 180)
    path = report["critical_path"]
    assert (ms(path["seconds"]), path["activities"][0]["kind"]) == (101, "descheduled")


def test_without_samples_mpi_is_not_blamed_on_a_rank_that_lacked_a_core(job):
    archive = Archive(2)
    archive.recorded(0, 1000)
    archive.usage(0, measured_ns=SECOND, mpi_threads=1, mpi_cpu_ns=SECOND, cores="0")
    archive.usage(1, measured_ns=SECOND, mpi_threads=1, mpi_cpu_ns=SECOND // 25, descheduled_ns=SECOND * 24 // 25, cores="0")
    archive.call(1, "Pack", 1, 0, 500)
    archive.call(1, "Send", 2, 500, 1000, send(0))
    archive.call(0, "Recv", 3, 0, 1000, recv(1))
    report = analyse(job, archive)
    assert (report["causes"], ms(report["unexplained_s"]), split(report, 0)) == ([], 500, (500, 500, 0))
    shared, descheduled = report["notes"]
    assert "share 1 core" in shared and "96.0%" in descheduled


def test_a_collective_waits_for_a_member_that_posted_it_and_makes_no_progress(job):
    archive = Archive(2)
    for rank, begin in enumerate([1, 100]):
        archive.call(rank, "Iallreduce", 1, 0, 1, ("NonBlockingCollectiveRequest", 1))
        archive.call(rank, "Wait", 2, begin, 101, collective("ALLREDUCE", request=1))
    assert waits(analyse(job, archive)) == {("all_to_all", 2, 2): {0: 99}}


def test_a_member_that_may_have_relayed_a_broadcast_makes_the_time_unclassified(job):
    archive = Archive(3)
    for rank, times in enumerate([(10, 11), (0, 101), (100, 101)]):
        archive.call(rank, "Bcast", 1, *times, collective("BCAST", 0))
    assert split(analyse(job, archive), 1) == (10, 91, 0)


@pytest.mark.parametrize("target_returns, expected", [(100, (0, 100, 1)), (200, (0, 0, 101))])
def test_a_lock_that_ends_when_its_target_returns_to_mpi_is_unclassified(job, target_returns, expected):
    archive = Archive(2)
    archive.windows = [0]
    archive.call(0, "Win_lock", 1, 0, 1, ("RmaRequestLock", 0, 1, 0, otf2.LOCK_SHARED))
    archive.call(0, "Win_unlock", 2, 1, 101, ("RmaReleaseLock", 0, 1, 0))
    for time in 0, target_returns:
        archive.call(1, "Pack", 3, time, time)
    assert split(analyse(job, archive), 0) == expected


@pytest.mark.parametrize("size, late, preempted, expected", [
    (4000, 0.01, False, (0, 0)),    # it was being copied
    (4001, 0.01, False, (0.01, 0)),  # no send this large was seen to be eager
    (4000, 50, False, (50, 0)),     # MPI's buffers were full
    (4000, 50, True, (0, 50.001)),
])
def test_a_send_of_a_size_that_was_seen_to_be_eager_waits_only_for_room(job, size, late, preempted, expected):
    archive = Archive(2)
    archive.call(0, "Send", 1, 0, 0.01, send(1, size=4000))
    archive.call(1, "Recv", 2, 1, 1, recv(0, size=4000))
    archive.call(0, "Send", 3, 10, 10.001 + late, send(1, size=size))
    archive.call(1, "Recv", 4, 10 + late, 10.001 + late, recv(0, size=size))
    if preempted:
        archive.off_cpu(0, 10, 10.001 + late, "preempted")
    assert split(analyse(job, archive), 0)[:2] == expected


@pytest.mark.parametrize("calls, expected", [
    ([[(0, 150), (50, 150)]], (50, 0, 100)),
    ([[(0, 100), (50, 150)]], (0, 100, 0)),                             # each takes as long
    ([[(0, 100), (50, 60)], [(200, 210), (250, 260)]], (0, 100, 10)),   # the second shows that they do not meet
])
def test_a_file_call_that_mpi_does_not_synchronise_is_no_wait(job, calls, expected):
    archive = Archive(2)
    for number, members in enumerate(calls):
        for rank, times in enumerate(members):
            archive.call(rank, "File_write_all", 1, *times, meeting=number, meeting_communicator=0)
    assert split(analyse(job, archive), 0) == expected


def test_a_thread_that_sleeps_while_another_works_is_not_useful(job):
    archive = Archive(1)
    archive.recorded(0, 100)
    for thread in 0, 1:
        for time in 0, 100:
            archive.call(0, "Pack", 1, time, time, thread=thread)
    archive.off_cpu(0, 10, 90, "asleep", thread=1)
    report = analyse(job, archive)
    assert (column(report["ranks"], "awaits_threads_s"), report["efficiency"]["parallel"]) == ([80], pytest.approx(0.6))
    [note] = report["notes"]
    assert "waiting for other threads" in note


def test_idle_workers_lower_the_efficiency(job):
    archive = Archive(1)
    archive.recorded(0, 1000)
    archive.call(0, "Pack", 1, 0, 0)
    archive.usage(0, measured_ns=SECOND, mpi_threads=1, mpi_cpu_ns=SECOND, workers=3, worker_cpu_ns=SECOND * 16 // 100, cores="0-3")
    assert analyse(job, archive)["efficiency"] == pytest.approx({"load_balance": 1, "communication": 1, "threads": 0.29, "parallel": 0.29})
    assert "Parallel efficiency 29.0%" in job.tool("waits", "run").stdout
