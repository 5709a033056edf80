"""What made the others wait, on archives with chosen times and samples."""
import random

import pytest
from archives import Archive, collective, pipeline, recv, send

from wait_reports import analyse, causes, ms

pytestmark = pytest.mark.tools

LINES = {"chemistry": 22, "transport": 21, "output": 30}


def lockstep(ranks, steps, work, period=None, regions=False, seed=0):
    """In each step a rank does work(rank, step), a list of (function, milliseconds) and lines of
    calls that do not wait, and then calls MPI_Allreduce. A rank's samples come one period apart."""
    archive, chance, start = Archive(ranks), random.Random(seed), 0
    archive.sample_period_ms = period
    due = [chance.uniform(0, period or 0) for _ in range(ranks)]
    for step in range(steps):
        ends = []
        for rank in range(ranks):
            now = start
            for item in work(rank, step):
                if isinstance(item, int):
                    archive.call(rank, "Comm_rank", item, now, now)
                    continue
                function, length = item
                if regions:
                    archive.enter(rank, now, function)
                    archive.leave(rank, now + length, function)
                while period and due[rank] < now + length:
                    if due[rank] > now:
                        archive.running(rank, due[rank] - period, due[rank], (function, LINES[function]))
                    due[rank] += period
                now += length
            ends.append(now)
        start = max(ends)
        for rank, end in enumerate(ends):
            archive.call(rank, "Allreduce", 17, end, start, collective("ALLREDUCE"))
    archive.recorded(0, start)
    return archive


def phases(rank, _):
    return [("chemistry", 45 if rank == 1 else 5), ("transport", 45)]


def test_extra_work_is_blamed_and_not_the_balanced_work_after_it(job):
    report = analyse(job, lockstep(2, 20, phases, period=9.7))
    assert causes(report) == {(1, "chemistry"): 800}
    assert report["causes"][0]["site"]["line"] == 22
    assert report["waits"][0]["origin"]["site"]["function"] == "chemistry"
    path = {row["site"]["function"]: ms(row["seconds"]) for row in report["critical_path"]["activities"]}
    assert path == pytest.approx({"chemistry": 900, "transport": 900}, rel=0.1)
    assert job.tool("waits", "run").stdout.splitlines()[2:5] == [
        "What made the others wait",
        "  1. chemistry (app.c:22) on rank 1 cost 800 ms of waiting, 22% of the run",
        "     rank 0 waited in MPI_Allreduce, at app.c:17"]


def test_the_few_slow_ranks_of_many_are_not_buried_among_those_that_were_late_by_chance(job):
    def work(rank, step):
        return [("chemistry", 5 + 40 * (rank == step % 2 + 70 and step < 20) + (rank == step - 20))]
    analyse(job, lockstep(100, 40, work, period=1))
    assert "chemistry (app.c:22) on ranks 70-71 (and a little on 20 more) cost" in job.tool("waits", "run").stdout


def test_without_samples_a_region_is_the_cause(job):
    assert causes(analyse(job, lockstep(2, 20, phases, regions=True))) == {(1, "region chemistry"): 800}


def test_without_regions_the_stretch_is_the_cause(job):
    def work(rank, step):
        first, second = phases(rank, step)
        return [first, 40, second]
    report = analyse(job, lockstep(2, 20, work))
    assert causes(report) == {(1, "code 17-40"): 760, (1, "code None-40"): 40}
    assert "Samples or named regions would tell more, but the archive has no samples" in job.tool("waits", "run").stdout


def test_a_selection_limits_the_waiting_but_not_its_causes(job):
    report = analyse(job, lockstep(3, 20, phases, period=9.7), "--ranks", "2", "--from", "60ms", "--to", "900ms")
    assert causes(report) == {(1, "chemistry"): 30 + 9 * 40}


@pytest.mark.parametrize("seed", range(4))
def test_the_noise_of_samples_is_no_cause(job, seed):
    chance = random.Random(seed)
    archive = lockstep(4, 100, lambda *_: [(name, chance.uniform(2.9, 3.1)) for name in LINES], period=9.7, seed=seed)
    assert {cause["kind"] for cause in analyse(job, archive)["causes"]} == {"code"}


@pytest.mark.parametrize("seed", range(12))
def test_a_delay_in_a_random_function_rank_and_step_is_found(job, seed):
    chance = random.Random(seed)
    planted = chance.choice(list(LINES)), chance.randrange(4), chance.randrange(60)

    def work(rank, step):
        return [(name, chance.uniform(2.9, 3.1) + 150 * ((name, rank, step) == planted)) for name in LINES]
    [(cause, cost), *_] = causes(analyse(job, lockstep(4, 60, work, period=9.7, seed=seed))).items()
    assert (cause, cost) == ((planted[1], planted[0]), pytest.approx(3 * 150, rel=0.02))
    assert "the function is known from only 1" in job.tool("waits", "run").stdout


def test_a_function_that_is_slow_on_half_of_the_ranks_is_one_row(job):
    chance = random.Random(0)

    def work(rank, _):
        return [("chemistry", chance.uniform(29, 31) if rank >= 32 else 5), ("transport", 10)]
    text = job.tool("waits", lockstep(64, 12, work, period=9.7).write(job.folder / "run")).stdout
    assert "  1. chemistry (app.c:22) on ranks 32-63 cost" in text


def test_the_cost_is_passed_on_through_a_chain(job):
    assert causes(analyse(job, pipeline(4))) == pytest.approx(
        {(0, "code None-2"): 3000, (1, "mpi 1"): 0.002, (2, "mpi 1"): 0.001})


def test_a_delay_that_held_up_both_ranks_is_not_why_one_was_later(job):
    archive = Archive(3)
    archive.recorded(0, 110)
    for peer in 0, 1:
        archive.call(2, "Send", 1, 100, 100, send(peer))
        archive.call(peer, "Recv", 2, 0, 100, recv(2))
    archive.call(0, "Recv", 3, 100, 110, recv(1))
    archive.call(1, "Send", 4, 110, 110, send(0))
    assert causes(analyse(job, archive)) == {(2, "code None-1"): 200, (1, "code 2-4"): 10}


def test_equal_work_between_different_calls_is_no_cause(job):
    archive = Archive(2)
    archive.recorded(0, 500)
    archive.running(0, 0, 300, ("transport", 21))
    archive.call(0, "Recv", 1, 300, 500, recv(1))
    archive.running(1, 0, 200, ("chemistry", 22))
    archive.running(1, 200, 500, ("transport", 21))
    archive.call(1, "Send", 2, 500, 500, send(0))
    assert causes(analyse(job, archive)) == {(1, "chemistry"): 200}


def test_sleep_and_preemption_are_causes_of_their_own(job):
    archive = Archive(3)
    archive.recorded(0, 100)
    archive.off_cpu(1, 0, 30, "asleep")
    archive.call(1, "Send", 1, 30, 100, send(2))
    archive.off_cpu(1, 30, 100, "preempted")
    archive.call(1, "Send", 2, 100, 100, send(0))
    archive.call(0, "Recv", 3, 0, 100, recv(1))
    archive.call(2, "Recv", 4, 100, 100, recv(1))
    assert causes(analyse(job, archive)) == {(1, "descheduled"): 70, (1, "asleep None-1"): 30}
    assert "  1. rank 1 was descheduled, which cost 70.0 ms of waiting" in job.tool("waits", "run").stdout


def test_what_was_not_recorded_is_unexplained(job):
    archive = Archive(2)
    archive.recorded(0, 100)
    archive.gap(1, 20, 80)
    archive.call(1, "Send", 1, 100, 100, send(0))
    archive.call(0, "Recv", 2, 0, 100, recv(1))
    report = analyse(job, archive)
    assert (ms(report["unexplained_s"]), sum(causes(report).values())) == (60, 40)
    assert "Unexplained: 60.0 ms of the 100 ms of waiting" in job.tool("waits", "run").stdout


def test_a_long_delay_is_found_behind_many_calls(job):
    archive = Archive(2)
    archive.recorded(0, 600)
    for number in range(1000):
        archive.call(1, "Comm_rank", 1, 500 + number / 10, 500 + number / 10)
    archive.call(1, "Send", 2, 600, 600, send(0))
    archive.call(0, "Recv", 3, 0, 600, recv(1))
    assert causes(analyse(job, archive))[1, "code None-1"] == 500


@pytest.mark.parametrize("options, name", [([], "at"), (["--library", "vector"], "chemistry"),
                                           (["--library", "vector", "--by", "site"], "at")])
def test_an_inlined_function_counts_as_its_caller_in_ones_own_code(job, options, name):
    archive = Archive(2)
    archive.recorded(0, 100)
    archive.running(1, 0, 100, ("main", 3), ("chemistry", 22), ("at", 9, "/usr/include/c++/12/vector"))
    archive.call(1, "Send", 1, 100, 100, send(0))
    archive.call(0, "Recv", 2, 0, 100, recv(1))
    assert causes(analyse(job, archive, *options)) == {(1, name): 100}


def test_packaged_cpp_is_named_briefly(job):
    archive = Archive(2)
    archive.source, archive.function = "/lib/liblammps.so.0+0x2b0cab", "LAMMPS_NS::CommBrick::borders(int)"
    archive.call(0, "Recv", 0, 0, 10, recv(1))
    archive.call(1, "Pack", 0, 0, 0)
    archive.call(1, "Send", 0, 10, 10, send(0))
    assert job.tool("waits", archive.write(job.folder / "run")).stdout.splitlines()[3:6] == [
        "  1. the code between MPI_Pack and MPI_Send in CommBrick::borders",
        "     on rank 1 cost 10.0 ms of waiting, 50% of the run",
        "     rank 0 waited in MPI_Recv, in LAMMPS_NS::CommBrick::borders"]
