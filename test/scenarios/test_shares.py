"""What `waits` counts as the run, as useful and as waiting, on archives with chosen times."""
import _otf2 as otf2
import pytest
from archives import Archive, collective, recv, send
from wait_reports import analyse, column, ms, waits

pytestmark = pytest.mark.tools


def score_p(ranks, **options):
    archive = Archive(ranks, ours=False, **options)
    archive.creator = "Score-P 8.4"
    return archive


def by_call(report):
    return {(wait["kind"], wait["call"]): ms(wait["seconds"]) for wait in report["waits"]}


@pytest.mark.parametrize("make, records, finalize_ends", [
    (Archive, [], [201, 501]), (Archive, [], [501, 501]), (score_p, [collective("CREATE_HANDLE")], [900, 900])])
def test_start_up_is_set_apart_and_idling_at_the_end_is_a_wait(job, make, records, finalize_ends):
    archive = make(2)
    for rank, (begin, started, arrives, finished) in enumerate([(0, 90, 90, 200), (50, 100, 120, 500)]):
        archive.enter(rank, begin, "main")
        archive.call(rank, "Init", 1, begin, started, *records)
        archive.call(rank, "Barrier", 2, arrives, 120, collective("BARRIER"))
        archive.call(rank, "Finalize", 3, finished, finalize_ends[rank], *records)
        archive.leave(rank, finalize_ends[rank], "main")
    report = analyse(job, archive)
    assert by_call(report) == {("finalize", "MPI_Finalize"): 300, ("barrier", "MPI_Barrier"): 20}
    for key, expected in {"startup_s": [100, 50], "elapsed_s": [400, 400], "outside_s": [80, 400]}.items():
        assert column(report["ranks"], key) == expected
    assert report["efficiency"] == pytest.approx({"load_balance": 0.6, "communication": 1, "parallel": 0.6, "threads": 1})
    assert [(rank["rank"], ms(rank["seconds"])) for rank in report["critical_path"]["ranks"]] == [(1, 400)]
    assert [(ms(row["elapsed_s"]), ms(row["mpi_s"])) for row in report["regions"]] == [(800, 320)]


def test_finalize_is_unclassified_if_a_rank_is_not_seen_to_reach_it(job):
    archive = Archive(2)
    archive.call(0, "Finalize", 1, 10, 50)
    archive.call(1, "Comm_rank", 2, 0, 1)
    assert column(analyse(job, archive)["ranks"], "unclassified_s") == [40, 0]


@pytest.mark.parametrize("call, kind", [("Comm_split", "all_to_all"), ("File_write_all", "file"), ("File_sync", "file")])
def test_constructors_and_file_calls_meet_by_their_numbers(job, call, kind):
    archive = Archive(2)
    for rank, number, begin, end in (0, 4, 0, 7), (0, 5, 10, 45), (1, 5, 40, 45), (0, 6, 50, 55), (1, 6, 60, 65):
        archive.call(rank, call, 1 if number < 6 else 3, begin, end, meeting=number, meeting_communicator=0)
    archive.call(1, call, 2, 70, 73)
    report = analyse(job, archive)
    assert waits(report) == {(kind, 1, 1): {0: 30}}
    assert column(report["ranks"], "unclassified_s") == [7, 3]


def test_a_non_blocking_file_call_waits_where_it_is_completed(job):
    archive = Archive(2)
    flags = otf2.IO_OPERATION_FLAG_NON_BLOCKING
    for rank, begin in (0, 0), (1, 40):
        archive.call(rank, "File_iwrite_all", 1, begin, begin + 1, ("IoOperationBegin", 0, otf2.IO_OPERATION_MODE_WRITE, flags, 8, 3),
                     meeting=1, meeting_communicator=0)
        archive.call(rank, "Wait", 2, begin + 1, 50, ("IoOperationComplete", 0, 8, 3))
    assert waits(analyse(job, archive)) == {("file", 2, 1): {0: 39}}


def test_completing_an_unrecorded_request_is_unclassified(job):
    archive = Archive(1)
    archive.call(0, "Comm_idup", 1, 0, 0)
    archive.call(0, "Wait", 2, 0, 30)
    assert column(analyse(job, archive)["ranks"], "unclassified_s") == [30]


def test_a_listener_is_no_problem_and_costs_no_efficiency(job):
    archive = Archive(2)
    archive.recorded(0, 100)
    for rank in range(2):
        archive.call(rank, "Recv", 1, 1, 100, recv(1 - rank), thread=1)
        archive.call(rank, "Barrier", 2, 4 * rank, 4, collective("BARRIER"))
        archive.call(rank, "Send", 3, 100, 100, send(1 - rank))
    report = analyse(job, archive)
    assert waits(report) == {("barrier", 2, 2): {0: 4}}
    assert (column(report["ranks"], "listening_s"), column(report["ranks"], "elapsed_s")) == ([99, 99], [200, 200])
    assert report["efficiency"]["parallel"] == pytest.approx(0.98)
    [note] = report["notes"]
    assert "did nothing but await messages" in note


def test_threads_that_follow_each_other_count_as_one(job):
    archive = Archive(1)
    archive.recorded(0, 100)
    archive.call(0, "Comm_rank", 1, 0, 0)
    for step in range(10):
        archive.call(0, "Pack", 2, 10 * step, 10 * step + 5, thread=step + 1)
    report = analyse(job, archive)
    [rank] = report["ranks"]
    assert report["notes"][0].startswith("ranks on which several threads work and call MPI: 1;")
    assert (rank["threads"], ms(rank["elapsed_s"]), ms(rank["mpi_s"])) == (2, 200, 50)


def test_a_pair_that_one_clock_contradicts_is_dropped(job):
    archive = Archive(2)
    archive.call(0, "Ssend", 1, 300, 301, send(1))
    archive.call(1, "Recv", 2, 0, 1, recv(0))
    archive.call(1, "Recv", 3, 1, 301, recv(0))
    report = analyse(job, archive)
    assert report["clocks"] == {"error_s": 0, "corrected_messages": 0, "largest_shift_s": 0, "largest_reversal_s": 0}
    assert (report["waits"], column(report["ranks"], "unclassified_s")) == ([], [1, 301])
    assert report["missing"]["dropped_pairs"] == 1 and "pairs that were dropped" in report["notes"][-1]
    assert '"ph":"s"' not in job.tool("export", "run").stdout


def test_collectives_that_one_clock_contradicts_are_dropped_from_there_on(job):
    archive = Archive(2)
    for rank, times in enumerate([[(0, 10), (10, 20), (20, 60)], [(5, 10), (30, 35), (50, 60)]]):
        for begin, end in times:
            archive.call(rank, "Barrier", 1, begin, end, collective("BARRIER"))
    report = analyse(job, archive)
    assert (waits(report), column(report["ranks"], "unclassified_s")) == ({("barrier", 1, 1): {0: 5}}, [50, 15])
    assert "out of step" in report["notes"][0]


def test_score_p_has_one_clock_on_one_node(job):
    archive = score_p(2)
    archive.clock_offsets[1] = [(0, 3), (100, 3)]
    archive.call(0, "Recv", 0, 0, 51, recv(1))
    archive.call(1, "Send", 0, 50, 51, send(0))
    report = analyse(job, archive)
    assert (by_call(report), report["clocks"]["error_s"], report["notes"]) == ({("late_sender", "MPI_Recv"): 50}, 0, [])


def test_a_failed_win_test_of_score_p_ends_no_epoch(job):
    archive = score_p(2)
    archive.windows = [0]
    only_0, only_1 = (1 + archive.comm("", [rank]) for rank in range(2))
    none, process = otf2.RMA_SYNC_LEVEL_NONE, otf2.RMA_SYNC_LEVEL_PROCESS
    archive.call(0, "Win_post", 0, 0, 0, ("RmaGroupSync", process, 0, only_1))
    for time in range(41):
        archive.call(0, "Win_test", 0, time, time + 1, ("RmaGroupSync", process if time == 40 else none, 0, only_1))
    archive.call(1, "Win_start", 0, 1, 1, ("RmaGroupSync", process, 0, only_0))
    archive.call(1, "Win_complete", 0, 40, 40, ("RmaGroupSync", process, 0, only_0))
    report = analyse(job, archive)
    assert (by_call(report), report["notes"]) == ({("one_sided", "MPI_Win_test"): 40}, [])


def test_an_openmp_barrier_is_not_useful_but_a_task_in_it_is(job):
    archive = score_p(1)
    archive.roles["!$omp barrier"] = otf2.REGION_ROLE_IMPLICIT_BARRIER, otf2.PARADIGM_OPENMP
    archive.call(0, "Comm_rank", 0, 0, 0)
    archive.enter(0, 50, "!$omp barrier")
    archive.enter(0, 60, "task")
    archive.leave(0, 70, "task")
    archive.leave(0, 100, "!$omp barrier")
    report = analyse(job, archive)
    assert report["efficiency"]["parallel"] == pytest.approx(0.6)
    assert report["notes"][0].startswith("40.0 ms outside MPI went on waiting for other threads")


def test_a_byte_after_the_end_of_a_file_is_no_damage(job):
    archive = score_p(1)
    archive.call(0, "Comm_rank", 0, 0, 5)
    for path in archive.write(job.folder / "run").glob("**/*.[de][ev][ft]"):
        path.write_bytes(path.read_bytes() + b"\0")
    job.run(["otf2-print", "run/traces.otf2"])
    assert column(analyse(job, archive)["ranks"], "mpi_s") == [5]
