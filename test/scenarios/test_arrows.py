"""Hidden, failed and abandoned calls: an arrow is right, or it is missing and the closing lines say why."""
import re
from collections import Counter

import pytest

from harness import Job
from selecting import static_library

DISAGREE, OUTSIDE = "disagree in number, size or order", "outside the trace"


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("arrows"))


@pytest.fixture(scope="module")
def arrows(builder):
    return builder.compile("calls/arrows.c", "-pthread")


@pytest.fixture(scope="module")
def hidden(builder):
    plug_in = builder.compile("calls/hidden.c", "-shared", "-fPIC", link=False, output="plug_in.so")
    tool = builder.compile("calls/wrappers.c", "-shared", "-fPIC", link=False, output="libtool.so")
    flags = {"imported": [], "fixed": ["-no-pie", "-fno-pie"], "looked_up": ["-DLOOKED_UP"],
             "unnoticed": ["-DUNNOTICED"], "with_tool": ["-DUNNOTICED", "-Wl,--no-as-needed", "-lmpitrace", tool],
             "plug_in": [f'-DPLUG_IN="{plug_in}"']}
    return {way: builder.compile("calls/hidden.c", "-D_GNU_SOURCE", *flags[way], "-ldl", output=way) for way in flags}


def sizes(job):
    return sorted(pair[2] for pair in job.archive().pairs)


def collectives(job, rank):
    found = job.archive()
    return [call[1] for call, records in zip(found.calls, found.inside) if call[0] == rank
            and any(kind in ("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_REQUEST") for kind, _ in records)]


CANCEL_OUT = "4s 4 4r".split()


def ordinal_pairs(job):
    """Which of the recorded sends meets which of the recorded receives."""
    found = job.archive()
    sends, receives = ([n for n, call in enumerate(found.calls) if call[1] == name] for name in ("MPI_Send", "MPI_Recv"))
    return sorted((sends.index(send), receives.index(receive)) for send, receive in found.links)


@pytest.mark.parametrize("way", ["imported", "fixed", "looked_up"])
def test_calls_through_pmpi_take_their_places_and_are_not_recorded(job, hidden, way):
    assert "no arrows" not in job.mpirun(2, hidden[way], *CANCEL_OUT).stderr
    assert ordinal_pairs(job) == [(0, 1), (2, 2)]


@pytest.mark.parametrize("flags", [[], ["-D_GNU_SOURCE", "-DLOOKED_UP"]])
def test_they_do_after_a_static_link_too(job, flags):
    job.mpirun(2, job.compile("calls/hidden.c", *flags, *static_library(), link=False), *CANCEL_OUT)
    assert ordinal_pairs(job) == [(0, 1), (2, 2)]


def test_they_do_in_a_job_that_died(job, hidden):
    job.mpirun(2, hidden["looked_up"], "4s", "4", "4rb", "die", check=False)
    assert "never received" not in job.tool("recover").stderr
    assert ordinal_pairs(job) == [(0, 1)]


def test_a_late_plug_in_whose_calls_cannot_be_counted_costs_the_arrows(job, hidden):
    assert "plug_in.so calls PMPI_" in job.mpirun(2, hidden["plug_in"], *CANCEL_OUT).stderr
    assert sizes(job) == [] and job.report("waits")["missing"]["ambiguous"] == 6


@pytest.mark.parametrize("way, messages", [
    ("with_tool", "4 4r 4"),  # only the totals differ
    ("with_tool", "4 4 4s 4r 4 4sb 4r"),  # only one pair's order is impossible
    ("unnoticed", "4 4 4s"),
    ("unnoticed", "1r 2 1 2 1s"),  # only the order of the sizes differs
])
def test_a_hidden_message_costs_its_channel_the_arrows_and_no_other(job, hidden, way, messages):
    said = job.mpirun(2, hidden[way], *messages.split()).stderr
    assert sizes(job) == [50]
    assert DISAGREE in said and OUTSIDE not in said
    assert job.report("waits")["clocks"]["corrected_messages"] == 0


def test_a_message_that_is_hidden_at_both_ends_costs_nothing(job, hidden):
    said = job.mpirun(2, hidden["imported"], "1", "2sr", "3").stderr
    assert sizes(job) == [1, 3, 50]
    assert "no arrows" not in said and "without an arrow" not in said


def test_a_last_message_that_nobody_receives_costs_the_others_nothing(job, arrows):
    said = job.mpirun(2, arrows, "unreceived").stderr
    assert "were never received" in said and DISAGREE not in said and OUTSIDE not in said
    for command in ("waits", "messages"):
        notes = " ".join(job.report(command)["notes"])
        assert "never made or completed, failed or was freed: 1" in notes and "not recorded" not in notes
    assert sizes(job) == [3]


def test_a_receive_left_by_longjmp_outside_the_trace_shifts_no_arrow(job, arrows):
    said = job.mpirun(2, arrows, "abandon").stderr
    assert sizes(job) == [5]
    assert "unknown what an earlier call" in said and OUTSIDE not in said


def test_a_traced_receive_keeps_its_place_before_one_outside_the_trace(job, arrows):
    assert OUTSIDE in job.mpirun(2, arrows, "overtake").stderr
    assert sizes(job) == [2]


@pytest.mark.parametrize("turn, first_pairs", [("alike", [(0, 0), (1, 1)]), ("late", [(1, 0)])])
def test_equal_numbers_of_traced_ends_pair_only_where_the_counts_outside_agree(job, arrows, turn, first_pairs):
    job.mpirun(2, arrows, turn)
    assert ordinal_pairs(job) == first_pairs + [(2, 2), (3, 3), (4, 4)]


@pytest.mark.parametrize("turn, reason", [("truncate", "receives failed"), ("free", "receives were freed")])
def test_a_lost_receive_is_named_as_the_cause(job, arrows, turn, reason):
    said = job.mpirun(2, arrows, turn).stderr
    assert sizes(job) == [3]
    assert reason in said and OUTSIDE not in said
    summary = job.tool("summary").stdout
    assert reason in " ".join(summary.split()) and OUTSIDE not in summary


@pytest.mark.parametrize("turn", ["fail", "refuse"])
def test_collectives_stay_in_step_after_one_that_fails_on_one_member(job, arrows, turn):
    assert "some collectives" not in job.mpirun(2, arrows, turn).stderr
    assert collectives(job, 0) == collectives(job, 1)
    assert collectives(job, 0)[-3:] == ["MPI_Barrier", "MPI_Allreduce", "MPI_Barrier"]


def test_collectives_lose_their_records_once_one_member_is_refused_what_another_completes(job, arrows):
    assert "some collectives have no records" in job.mpirun(2, arrows, "refuse-completed").stderr
    assert collectives(job, 0) == collectives(job, 1) == ["MPI_Barrier"]


@pytest.mark.parametrize("turn", ["bridges-own-tags", "bridges-one-tag"])
def test_threads_that_make_inter_communicators_at_once_keep_their_messages(job, arrows, turn):
    job.mpirun(2, arrows, turn)
    assert sizes(job) == sorted([1, 2, 3, 4] * 5)


def test_inter_communicators_that_cannot_be_told_apart_have_ambiguous_messages(job):
    said = job.mpirun(3, job.compile("calls/bridges.c", "-D_GNU_SOURCE", "-pthread", "-ldl")).stderr
    assert sizes(job) == [3]
    assert "cannot be told apart" in said and OUTSIDE not in said and "never received" not in said
    assert [rank["ambiguous_messages"] for rank in job.report("summary")["ranks"]] == [4, 0, 4]


def test_more_accesses_than_can_be_followed_are_told_of(job):
    (job.folder / "puts.c").write_text("""#include <mpi.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            char *base;
            MPI_Win window;
            MPI_Init(0, 0);
            MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
            MPI_Win_fence(0, window);
            for (int left = atoi(argv[1]); left; left--) MPI_Put("", 1, MPI_CHAR, 0, 0, 1, MPI_CHAR, window);
            MPI_Win_fence(0, window);
            MPI_Win_free(&window);
            return MPI_Finalize(); }""")
    program = job.compile(job.folder / "puts.c")
    assert [job.mpirun(1, program, count).stderr.count("accesses were pending") for count in (65536, 65538)] == [0, 1]


def test_a_copied_request_is_never_shown_completing_in_the_wrong_call(job, arrows):
    said = job.mpirun(2, arrows, "copy").stderr
    found = job.archive()
    assert sizes(job) == [1, *range(1, 9)]
    requests = {re.search(r"Request: \d+", text)[0]: int(re.search(r"Tag: (\d+)", text)[1])
                for records in found.inside for kind, text in records if kind == "MPI_ISEND"}
    odd, even = ({requests[text] for _, text in records} for call, records in zip(found.calls, found.inside)
                 if call[1] == "MPI_Waitall")
    assert odd <= {1, 3, 5, 7} and even <= {0, 2, 4, 6}
    assert ("share a handle and were copied" in said) == (len(odd | even) < 8)


@pytest.mark.parametrize("call", ["MPI_Ssend", "MPI_Reduce"])
def test_another_thread_may_free_the_handles_of_a_blocking_call(job, call):
    job.mpirun(2, job.compile("calls/freed_meanwhile.c", "-pthread"), *["reduce"] * (call == "MPI_Reduce"))
    [row] = [row for row in job.report("summary")["functions"] if row["name"] == call]
    assert row["bytes"] == 400 * row["calls"]
    assert 400 in sizes(job) if call == "MPI_Ssend" else collectives(job, 0) == ["MPI_Reduce"]


def test_an_entry_point_without_a_wrapper_is_named(job):
    (job.folder / "entries.c").write_text("void MPI_Send_FTS(void) {}\nvoid PMPI_Send_FTS(void) {}\nvoid mpi_own(void) {}\n")
    (job.folder / "user.c").write_text("""#include <mpi.h>
        void MPI_Send_FTS(void), mpi_own(void);
        int main(void) { MPI_Init(0, 0); mpi_own(); MPI_Wtime(); MPI_Send_FTS(); return MPI_Finalize(); }""")
    library = job.compile(job.folder / "entries.c", "-shared", "-fPIC", link=False, output="libentries.so")
    said = job.mpirun(2, job.compile(job.folder / "user.c", library)).stderr
    assert said.count("no wrapper for MPI_Send_FTS, which") == 1
    assert "MPI_Send_FTS" in job.tool("summary").stdout


@pytest.mark.parametrize("how", ["Testall", "Testany", "Waitany", "Testsome", "Waitsome"])
def test_each_of_very_many_requests_completes_where_it_did(job, how):
    job.mpirun(2, job.compile("calls/many_requests.c"), how)
    found = job.archive()
    assert sizes(job) == list(range(1000))
    assert Counter((call[1], kind) for call, records in zip(found.calls, found.inside) for kind, _ in records
                   if kind in ("MPI_IRECV", "MPI_ISEND_COMPLETE")) == {
        (f"MPI_{how}", "MPI_IRECV"): 1000, (f"MPI_{how}", "MPI_ISEND_COMPLETE"): 1000}


def test_fortrans_receives_outside_a_bracket_are_counted_without_statuses(job):
    job.mpirun(2, job.compile("calls/late_bracket.f90"))
    assert sizes(job) == [10, 11, 12] and job.report("summary")["outside_messages"] == 9
