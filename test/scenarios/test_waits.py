"""mpitrace waits on archives with chosen times, so that every answer is exact."""
import csv
import io

import _otf2 as otf2
import pytest
from archives import ROOT_SELF, ROOT_THIS_GROUP, Archive, collective, pipeline, posted, recv, send, sent

import harness
from wait_reports import analyse, column, ms, waits

pytestmark = pytest.mark.tools

LARGE = 1 << 20


def late():
    """A late sender, a late receiver and a barrier, with a millisecond for each transfer."""
    archive = Archive(2)
    archive.recorded(0, 903)
    archive.call(0, "Send", 21, 300, 301, send(1))
    archive.call(0, "Ssend", 22, 301, 502, send(1, tag=1))
    archive.call(0, "Barrier", 29, 502, 903, collective("BARRIER"))
    archive.call(1, "Recv", 24, 0, 301, recv(0))
    archive.call(1, "Recv", 26, 501, 502, recv(0, tag=1))
    archive.call(1, "Barrier", 29, 902, 903, collective("BARRIER"))
    return archive


def test_time_is_split_and_the_waits_are_ranked(job):
    report = analyse(job, late())
    assert list(waits(report).items()) == [(("barrier", 29, 29), {0: 400}), (("late_sender", 24, 21), {1: 300}),
                                           (("late_receiver", 22, 26), {0: 200})]
    for key, expected in {"elapsed_s": [903, 903], "mpi_s": [603, 303], "wait_s": [600, 300],
                          "outside_s": [300, 600], "rest_s": [3, 3], "unclassified_s": [0, 0]}.items():
        assert column(report["ranks"], key) == expected
    assert report["efficiency"] == pytest.approx({"load_balance": 450 / 600, "communication": 600 / 903,
                                                  "parallel": 450 / 903, "threads": 1})
    assert report["notes"] == []


def test_the_critical_path_changes_rank_at_each_wait(job):
    path = analyse(job, late())["critical_path"]
    assert ms(path["seconds"]) == 903
    code = [(piece["rank"], piece["from"] and piece["from"]["line"], piece["to"]["line"], ms(piece["seconds"]))
            for piece in path["stretches"] if piece["in"] == "code"]
    assert code == [(1, 26, 29, 400), (0, None, 21, 300), (1, 24, 26, 200)]


def test_the_text_says_who_waited_for_whom(job):
    text = job.tool("waits", late().write(job.folder / "run")).stdout
    assert "rank 1 waited 300 ms at app.c:24 for rank 0 at app.c:21" in text
    assert "started on rank 1 by the code between app.c:26 and app.c:29" in text


def test_a_selection_cuts_the_waits_at_its_edges(job):
    report = analyse(job, late(), "--ranks", "0", "--from", "400ms", "--to", "0.6")
    assert waits(report) == {("late_receiver", 22, 26): {0: 101}, ("barrier", 29, 29): {0: 98}}
    assert column(report["ranks"], "elapsed_s") == [200]
    assert ms(report["critical_path"]["seconds"]) == 200


@pytest.mark.parametrize("options, message", [(["--ranks", "2"], "no rank 2"), (["--from", "5"], "nothing was recorded"),
                                              (["--from", "0.2", "--to", "0.1"], "ends before it begins")])
def test_a_selection_outside_the_trace_is_refused(job, options, message):
    result = job.tool("waits", late().write(job.folder / "run"), *options, check=False)
    assert (result.returncode, result.stdout) == (1, "") and message in result.stderr


def test_overlapping_waits_count_once_and_small_sends_never_wait(job):
    archive = Archive(4)
    archive.call(0, "Irecv", 1, 0, 0, posted(1))
    archive.call(0, "Irecv", 1, 0, 0, posted(2))
    archive.call(0, "Isend", 2, 0, 0, send(3, request=3))
    archive.call(0, "Waitall", 3, 10, 210, recv(2, request=2), recv(1, request=1), sent(3))
    archive.call(1, "Send", 4, 100, 101, send(0))
    archive.call(2, "Send", 5, 200, 201, send(0))
    archive.call(3, "Recv", 6, 205, 206, recv(0))
    assert waits(analyse(job, archive)) == {("late_sender", 3, 5): {0: 190}}


def test_a_large_send_waits_only_if_it_lasted_until_its_receive(job):
    archive = Archive(2)
    archive.call(0, "Send", 1, 0, 5, send(1, size=LARGE))
    archive.call(0, "Send", 2, 10, 120, send(1, size=LARGE))
    archive.call(0, "Bsend", 3, 120, 140, send(1, size=LARGE))
    for begin in 50, 100, 130:
        archive.call(1, "Recv", 4, begin, begin + 20, recv(0, size=LARGE))
    assert waits(analyse(job, archive)) == {("late_receiver", 2, 4): {0: 90}}


@pytest.mark.parametrize("end, expected", [(105, {("late_receiver", 1, 3): {0: 90}}), (150, {}), (95, {})])
def test_a_send_stalls_if_it_ends_soon_after_its_receiver_returns_to_mpi(job, end, expected):
    archive = Archive(2)
    archive.call(0, "Send", 1, 10, end, send(1, size=LARGE))
    archive.call(1, "Irecv", 2, 0, 1, posted(1))
    archive.call(1, "Wait", 3, 100, 150, recv(0, size=LARGE, request=1))
    assert waits(analyse(job, archive)) == expected


def test_a_receive_stalls_until_its_sender_returns_to_mpi(job):
    archive = Archive(2)
    archive.call(0, "Isend", 1, 0, 1, send(1, size=LARGE, request=1))
    archive.call(0, "Wait", 2, 100, 105, sent(1))
    archive.call(1, "Recv", 3, 10, 105, recv(0, size=LARGE))
    assert waits(analyse(job, archive)) == {("late_sender", 3, 2): {1: 90}}


def test_sendrecv_waits_for_a_late_sender(job):
    archive = Archive(2)
    for rank, begin in (0, 0), (1, 70):
        archive.call(rank, "Sendrecv", 1, begin, 80, send(1 - rank, size=LARGE), recv(1 - rank, size=LARGE))
    assert waits(analyse(job, archive)) == {("late_sender", 1, 1): {0: 70}}


@pytest.mark.parametrize("polls, inside, idle, work, last_call, options, expected", [
    (10**5, 90, 0, 0, "Test", [], (100, 0, 101)),                   # spins
    (10**6, 10, 0, 0, "Test", [], (100, 0, 101)),                   # spins on a poll that is quicker than the loop
    (10**5, 50, 0, 45, "Test", [], (55, 0, 56)),                    # works, then spins
    (10**5, 20, 70, 0, "Test", [], (100, 0, 101)),                  # spins, and is descheduled
    (10**5, 20, 0, 0, "Test", [], (0, 20, 21)),                     # works briefly, or spins in a slow language
    (10**4, 1, 70, 0, "Test", [], (0, 0, 2)),                       # works briefly, and is descheduled
    (10, 1, 99, 0, "Test", [], (100, 0, 101)),                      # sleeps
    (100, 1, 0, 99, "Test", [], (0, 0, 2)),                         # works
    (20, 80, 0, 20, "Test", [], (0, 0, 81)),                        # works, and its polls yield the core
    (100, 1, 0, 0, "Test", [], (0, 0, 2)),                          # no CPU times
    (100, 1, 0, 0, "Test", ["--poll-gap", "2ms"], (100, 0, 101)),
    (10, 1, 0, 0, "Test", ["--poll-gap", "2ms"], (0, 0, 2)),
    (100, 1, 99, 0, "Wait", [], (0, 0, 2)),                         # ends by itself
])
def test_a_polling_loop_waits_unless_it_computes(job, polls, inside, idle, work, last_call, options, expected):
    archive = Archive(2)
    archive.call(0, "Irecv", 1, 0, 0, posted(1))
    archive.call(0, "Test", 2, work, 100, calls=polls, time_in_calls=inside * 10**6,
                 idle_between_calls=idle * 10**6, work_between_calls=work * 10**6)
    archive.call(0, last_call, 2, 100, 101, recv(1, request=1))
    archive.call(1, "Send", 3, 100, 101, send(0))
    rank = analyse(job, archive, *options)["ranks"][0]
    assert (ms(rank["wait_s"]), ms(rank["unclassified_s"]), ms(rank["mpi_s"])) == expected


@pytest.mark.parametrize("next_call, expected", [("Isend", (0, 9)), ("Testany", (9, 0))])
def test_a_loop_that_is_given_up_at_other_times_was_not_waiting(job, next_call, expected):
    """As in HPC Challenge's RandomAccess, which polls after each update of its table."""
    archive = Archive(2)
    archive.call(0, "Irecv", 1, 0, 0, posted(1))
    archive.call(0, "Isend", 5, 0, 0, send(1, request=2))
    archive.call(0, "Testany", 2, 0, 10, calls=1000, time_in_calls=8 * 10**6)
    archive.call(0, "Testany", 2, 10, 11, recv(1, request=1))
    archive.call(0, "Testany", 2, 11, 20, calls=1000, time_in_calls=0)
    archive.call(0, "Test", 4, 20, 20, sent(2))
    archive.call(0, next_call, 2, 20, 20)
    archive.call(1, "Send", 3, 9, 10, send(0))
    archive.call(1, "Recv", 6, 10, 10, recv(0))
    rank = analyse(job, archive)["ranks"][0]
    assert (ms(rank["wait_s"]), ms(rank["unclassified_s"])) == expected


def test_a_probe_waits_for_the_message_that_it_found(job):
    archive = Archive(3)
    archive.call(0, "Probe", 1, 0, 101, peer=2, tag=5, communicator=0)
    archive.call(0, "Recv", 2, 101, 102, recv(1))
    archive.call(0, "Recv", 3, 102, 103, recv(2, tag=5))
    archive.call(1, "Send", 4, 50, 51, send(0))
    archive.call(2, "Send", 5, 100, 101, send(0, tag=5))
    assert waits(analyse(job, archive)) == {("late_sender", 1, 5): {0: 100}}


def test_another_tracers_single_polls_make_a_loop(job):
    archive = Archive(2, ours=False, ticks_per_ms=2400)
    archive.enter(0, 0, "solve")
    for time in range(50):
        archive.enter(0, time, "is_there_mail")
        archive.call(0, "Iprobe", 0, time, time + 0.1)
        archive.leave(0, time + 0.1, "is_there_mail")
    archive.call(0, "Recv", 0, 50, 51, recv(1))
    archive.leave(0, 51, "solve")
    archive.call(1, "Send", 0, 49, 50, send(0))
    report = analyse(job, archive)
    assert report["waits"] == [] and "does not tell work from sleep" in report["notes"][-1]
    [wait] = analyse(job, archive, "--poll-gap", "2ms")["waits"]
    assert (wait["call"], wait["cause_call"], ms(wait["seconds"])) == ("MPI_Iprobe", "MPI_Send", 49)
    assert wait["site"] == {"file": "", "line": 0, "function": "is_there_mail"}


@pytest.mark.parametrize("operation, root, kind, expected", [
    ("BARRIER", 2**32 - 1, "barrier", {3: 40, 1: 20, 0: 30}), ("ALLREDUCE", 2**32 - 1, "all_to_all", {3: 40, 1: 20, 0: 30}),
    ("BCAST", 1, "late_root", {3: 20, 0: 10}), ("REDUCE", 1, "early_root", {1: 20}), ("SCAN", 2**32 - 1, "scan", {0: 30})])
def test_collectives_wait_by_their_shape(job, operation, root, kind, expected):
    archive = Archive(4)
    order = [3, 1, 2, 0]
    comm = archive.comm("shuffled", order)
    for rank, begin in zip(order, [0, 20, 40, 10]):
        archive.call(rank, operation.capitalize(), 1, begin, 50, collective(operation, root, comm))
    assert waits(analyse(job, archive)) == {(kind, 1, 1): expected}


def test_an_inter_communicator_waits_for_the_other_group(job):
    archive = Archive(4)
    comm = archive.comm("bridge", [0, 1], [2, 3])
    for rank, begin, root in zip(range(4), [0, 30, 10, 20], [ROOT_THIS_GROUP, ROOT_SELF, 1, 1]):
        archive.call(rank, "Barrier", 1, begin, 40, collective("BARRIER", comm=comm))
        archive.call(rank, "Bcast", 2, 100 + begin, 140, collective("BCAST", root, comm))
    archive.call(0, "Recv", 3, 200, 260, recv(1, comm=comm))
    archive.call(3, "Send", 4, 250, 260, send(0, comm=comm))
    assert waits(analyse(job, archive)) == {("barrier", 1, 1): {0: 20, 2: 20, 3: 10}, ("late_root", 2, 2): {2: 20, 3: 10},
                                            ("late_sender", 3, 4): {0: 50}}


def test_non_blocking_collectives_meet_in_the_order_posted(job):
    archive = Archive(2)
    for rank, times in enumerate([(0, 1, 2, 101), (50, 100, 101, 102)]):
        archive.call(rank, "Ibarrier", 1, times[0], times[0], ("NonBlockingCollectiveRequest", 1))
        archive.call(rank, "Iallreduce", 2, times[1], times[1], ("NonBlockingCollectiveRequest", 2))
        done = [collective("BARRIER", request=1), collective("ALLREDUCE", request=2)]
        archive.call(rank, "Waitall", 3, *times[2:], *(done if rank else reversed(done)))
    assert waits(analyse(job, archive)) == {("all_to_all", 3, 2): {0: 98}}


@pytest.mark.parametrize("second_lock, expected", [(otf2.LOCK_EXCLUSIVE, {("one_sided", 2, 2): {1: 80}}),
                                                   (otf2.LOCK_SHARED, {})])
def test_a_lock_waits_only_for_one_that_conflicts(job, second_lock, expected):
    archive = Archive(3)
    archive.windows = [0]
    for rank, kind, times in (0, otf2.LOCK_SHARED, (0, 1, 100, 101)), (1, second_lock, (10, 11, 20, 102)):
        archive.call(rank, "Win_lock", 1, *times[:2], ("RmaRequestLock", 0, 2, 0, kind))
        archive.call(rank, "Win_unlock", 2, *times[2:], ("RmaReleaseLock", 0, 2, 0))
    assert waits(analyse(job, archive)) == expected


def test_time_without_a_known_partner_is_unclassified(job):
    archive = Archive(3)
    archive.call(0, "Recv", 1, 0, 100, unpaired=1, peer=2, tag=0, communicator=0)
    archive.call(0, "Irecv", 2, 100, 100, posted(1))
    archive.call(0, "Waitall", 3, 100, 150, recv(1, request=1), unpaired=1)
    archive.call(0, "Neighbor_alltoall", 4, 150, 170, collective("ALLTOALL", comm=archive.comm("pair", [0, 1])))
    archive.call(0, "Recv", 5, 170, 180, unfinished=1)
    archive.call(1, "Send", 6, 120, 121, send(0))
    archive.call(1, "Neighbor_alltoall", 4, 165, 170, collective("ALLTOALL", comm=1))
    report = analyse(job, archive)
    assert waits(report) == {("late_sender", 3, 6): {0: 20}}
    assert {row["site"]["line"]: ms(row["seconds"]) for row in report["unclassified"]} == {1: 100, 3: 30, 4: 25, 5: 10}
    assert report["missing"] == {"untraced_ranks": 1, "dropped_calls": 0, "unfinished_calls": 1, "unpaired": 2,
                                 "unmatched": 0, "ambiguous": 0, "dropped_pairs": 0}


def test_gaps_and_dropped_calls_are_not_recorded_time(job):
    archive = Archive(2)
    archive.recorded(0, 1000)
    archive.location_properties += [(1, "dropped_calls", 7), (1, "dropped_until", archive.ticks(890))]
    archive.gap(0, 100, 800)
    archive.call(0, "Recv", 1, 850, 910, recv(1))
    archive.call(1, "Send", 2, 900, 910, send(0))
    report = analyse(job, archive)
    assert column(report["ranks"], "elapsed_s") == [300, 110]
    assert ms(report["critical_path"]["seconds"]) == 110
    assert report["missing"]["dropped_calls"] == 7


def test_regions_include_those_inside_them_and_recursion_counts_once(job):
    archive = Archive(2)
    for time, name in (0, "step"), (10, "halo"), (10, "step"):
        archive.enter(0, time, name)
    archive.call(0, "Recv", 1, 10, 45, recv(1))
    archive.leave(0, 50, "step")
    archive.leave(0, 50, "halo")
    archive.call(0, "Recv", 1, 60, 90, recv(1))
    archive.leave(0, 100, "step")
    for time in 40, 80:
        archive.call(1, "Send", 2, time, time, send(0))
    regions = analyse(job, archive)["regions"]
    assert [(row["region"], *(ms(row[key]) for key in ("elapsed_s", "mpi_s", "wait_s"))) for row in regions] == [
        ("step", 100, 65, 50), ("halo", 40, 35, 30)]


def test_a_callbacks_calls_count_once(job):
    archive = Archive(2)
    archive.enter(0, 0, "MPI_Comm_free")
    archive.call(0, "Recv", 1, 10, 60, recv(1))
    archive.leave(0, 70, "MPI_Comm_free")
    archive.call(1, "Send", 2, 50, 51, send(0))
    rank = analyse(job, archive)["ranks"][0]
    assert (ms(rank["mpi_s"]), ms(rank["wait_s"])) == (70, 40)


def test_a_thread_may_complete_what_another_posted(job):
    archive = Archive(2)
    archive.call(0, "Irecv", 1, 0, 1, posted(1), thread=1)
    archive.call(0, "Recv", 2, 2, 31, recv(1))
    archive.call(0, "Wait", 3, 31, 32, recv(1, request=1))
    archive.call(1, "Send", 4, 10, 11, send(0))
    archive.call(1, "Send", 5, 30, 31, send(0))
    report = analyse(job, archive)
    assert waits(report) == {("late_sender", 2, 5): {0: 28}}
    [note] = report["notes"]
    assert report["ranks"][0]["threads"] == 2 and note.startswith("ranks on which several threads work")


def test_a_chain_is_followed_to_its_start_with_few_descriptors(job):
    folder = pipeline(300).write(job.folder / "run")
    limited = ["sh", "-c", 'ulimit -n 32 && exec "$@"', "sh", harness.BIN / "mpitrace", "waits", folder]
    text = job.run([*limited, "--rank", "299"]).stdout
    assert "rank 298 was itself waiting at app.c:1 for rank 297" in text
    assert "and so on through 292 more ranks" in text
    assert "started on rank 0 by the code between the start of the recording and app.c:2" in text


def ping_pong(skew, **options):
    """Rank 1 answers after 10 ms, and a message takes 0.1 ms. `skew` turns the time into rank 1's."""
    archive = Archive(2, hosts=["a", "b"], **options)
    for start in range(5000, 5200, 20):
        archive.call(0, "Send", 1, start, start, send(1))
        archive.call(0, "Recv", 2, start, start + 10.2, recv(1))
        archive.call(1, "Recv", 3, skew(start), skew(start + 0.1), recv(0))
        archive.call(1, "Send", 4, skew(start + 10.1), skew(start + 10.1), send(0))
    return archive


@pytest.mark.parametrize("offset", [-3000, 3000])
def test_clocks_that_are_seconds_apart_are_moved(job, offset):
    report = analyse(job, ping_pong(lambda time: time + offset))
    clocks = report["clocks"]
    assert (clocks["corrected_messages"], ms(clocks["largest_shift_s"]), ms(clocks["error_s"])) == (10, 2999.9, 0.2)
    assert waits(report)["late_sender", 2, 4][0] == pytest.approx(101, abs=10 * 0.2)


def test_no_message_arrives_before_it_left_when_clocks_drift(job):
    report = analyse(job, ping_pong(lambda time: time - (time - 5000) / 100))
    messages = job.report("messages", "run", "--list")
    assert min(message["latency_s"] for message in messages) == 0
    assert report["clocks"]["corrected_messages"] >= 9
    assert 0 < report["clocks"]["largest_reversal_s"] <= report["clocks"]["error_s"] < 0.01
    assert all(rank["wait_s"] <= rank["mpi_s"] <= rank["elapsed_s"] for rank in report["ranks"])


def test_the_tracers_bound_on_the_clocks_is_reported(job):
    report = analyse(job, ping_pong(lambda time: time, CLOCK_ERROR_NS=4000))
    assert report["clocks"] == {"error_s": 4e-6, "corrected_messages": 0, "largest_shift_s": 0, "largest_reversal_s": 0}
    assert "agree to within 4.00 us; 0 of 20 messages" in job.tool("waits", "run").stdout


def test_another_tracers_clock_offsets_are_applied(job):
    archive = ping_pong(lambda time: time + 3000, ours=False, ticks_per_ms=2400)
    archive.clock_offsets[1] = [(0, -3000), (9000, -3000)]
    report = analyse(job, archive)
    assert report["clocks"]["corrected_messages"] == 0
    assert column(report["ranks"], "wait_s") == pytest.approx([101, 0], abs=1e-3)


def test_a_site_without_a_line_is_named_by_its_function(job):
    archive = Archive(2)
    archive.source, archive.function = "/lib/liblammps.so.0+0x2b0cab", "CommBrick::reverse_comm"
    archive.call(0, "Recv", 0, 0, 11, recv(1))
    archive.call(1, "Send", 0, 10, 11, send(0))
    folder, label = archive.write(job.folder / "run"), "CommBrick::reverse_comm (liblammps.so.0+0x2b0cab)"
    assert f"waited 10.0 ms at {label} for rank 1 at {label}" in job.tool("waits", folder).stdout
    assert f"{label} MPI_Send" in job.tool("messages", folder).stdout


def test_names_stay_text(job):
    archive = late()
    archive.source = "=cmd\x1b[31m.c"
    folder = archive.write(job.folder / "run")
    for tool in "waits", "messages":
        text = job.tool(tool, folder).stdout
        assert "cmd" in text and "\x1b" not in text
    rows = list(csv.DictReader(io.StringIO(job.tool("waits", folder, "--csv").stdout)))
    assert [row["site_line"] for row in rows] == ["29", "24", "22"]
    assert not rows[0]["site_file"].startswith("=")
