"""mpitrace steps, on archives with chosen times and on real runs."""
import csv
import io
import random

import pytest

from archives import Archive, collective, recv, send
from harness import SAMPLING

written = pytest.mark.tools


class Program:
    """Ranks that compute, and meet in calls. Times are in milliseconds."""

    def __init__(self, ranks=2, **options):
        self.archive, self.ranks, self.now = Archive(ranks, **options), range(ranks), [0] * ranks
        self.call("Init", 1)

    def compute(self, ms, ranks=None, function=None):
        for rank in self.ranks if ranks is None else ranks:
            if function:
                self.archive.running(rank, self.now[rank], self.now[rank] + ms, ("main", 2), (function, 90))
            self.now[rank] += ms

    def call(self, name, line, ends=None, records=lambda rank: ()):
        for rank, end in enumerate(ends or self.now):
            self.archive.call(rank, name, line, self.now[rank], end + 0.001, *records(rank))
            self.now[rank] = end + 0.002

    def allreduce(self, line):
        self.call("Allreduce", line, [max(self.now)] * len(self.now), lambda rank: [collective("ALLREDUCE")])

    def exchange(self, line):
        count = len(self.now)
        self.call("Sendrecv", line, [max(self.now[rank], self.now[rank - 1]) for rank in self.ranks],
                  lambda rank: [send((rank + 1) % count), recv((rank - 1) % count)])

    def mark(self, event, name):
        for rank in self.ranks:
            getattr(self.archive, event)(rank, self.now[rank], name)
        self.compute(0.001)

    def write(self, job, finalize=True):
        if finalize:
            self.call("Finalize", 99)
        return self.archive.write(job.folder / "run")


def looping(job, body, steps=60, **options):
    program = Program(**options)
    program.compute(50)
    program.allreduce(3)
    for step in range(1, steps + 1):
        body(program, step)
    program.compute(30)
    program.allreduce(98)
    return program.write(job)


def plain(program, step):
    program.exchange(10)
    program.compute(4)
    program.allreduce(11)


def solver(program, step):
    program.allreduce(10)
    program.compute(2)
    for _ in range(random.Random(step).randint(3, 25)):
        program.exchange(11)
        program.compute(1)
        program.allreduce(12)


def six_exchanges(program, step):
    for _ in range(6):
        program.exchange(10)
        program.exchange(11)
    program.compute(4)
    program.allreduce(12)


def rebuilds_at_varying_distances(program, step):
    program.allreduce(10)
    rebuilds = step in (5, 11, 16, 24, 30, 35, 42, 51, 60)
    program.exchange(11 + rebuilds)
    program.compute(4 + 3 * rebuilds)
    program.exchange(13)


def output_every_tenth(program, step):
    plain(program, step)
    if step % 10 == 0:
        program.allreduce(12)


def region_around_fixed_iterations(program, step):
    program.mark("enter", "time step")
    for _ in range(12):
        plain(program, step)
    program.mark("leave", "time step")


def kernels(program, step):
    program.exchange(10)
    for _ in range(12):
        program.mark("enter", "kernel")
        program.compute(1)
        program.mark("leave", "kernel")


@written
@pytest.mark.parametrize("body, where", [
    (plain, "MPI_Sendrecv"), (solver, "app.c:10"), (six_exchanges, "enter=MPI_Sendrecv"), (output_every_tenth, "MPI_Sendrecv"),
    (rebuilds_at_varying_distances, "app.c:10"), (region_around_fixed_iterations, "region=time step"),
    (kernels, "MPI_Sendrecv")])
def test_the_step_is_found_among_inner_loops_and_rarer_calls(job, body, where):
    found = job.report("steps", looping(job, body))
    assert (found["where"], [step["number"] for step in found["steps"]]) == (where, list(range(1, 61)))
    assert 0.05 < found["setup_s"] < 0.055 and 0.03 <= found["tail_s"] < 0.045


@written
def test_another_tracers_archive_has_steps_without_call_sites(job):
    program = Program(ours=False)
    for step in range(60):
        six_exchanges(program, step)
    found = job.report("steps", program.write(job))
    assert (found["where"], len(found["steps"]), found["settings"]["TRACE_STEPS"]) == ("enter=MPI_Sendrecv", 60, None)


@written
@pytest.mark.parametrize("seed", range(8))
def test_a_planted_delay_is_found_with_its_rank_and_function(job, seed):
    """The ring passes the delay on over several steps, and it shows only in its own."""
    rng = random.Random(seed)
    ranks, functions = rng.randint(2, 6), ["advect", "react", "diffuse"]
    late_rank, late_step, late_function = rng.randrange(ranks), rng.randint(1, 39), rng.choice(functions)

    def body(program, step):
        for line, function in enumerate(functions, 10):
            program.exchange(line)
            for rank in range(ranks):
                is_late = (rank, step, function) == (late_rank, late_step, late_function)
                program.compute(rng.randint(2, 3) + 60 * is_late, [rank], function)

    [slow] = job.report("steps", looping(job, body, 40, ranks=ranks))["slow"]
    assert (slow["number"], slow["rank"], slow["site"]["function"]) == (late_step, late_rank, late_function)
    assert slow["late_ranks"] == 1 and slow["cause_s"] == pytest.approx(0.06, abs=0.005)


@written
def test_drift_periods_and_outliers_are_told_apart(job):
    def body(program, step):
        program.exchange(10)
        program.compute(4)
        program.compute(max(0, step - 300) / 50, [0])
        program.compute(40 * (step % 20 == 7) + 500 * (step == 47), [1])
        program.allreduce(11)

    run = looping(job, body, 400)
    found = job.report("steps", run)
    [period], drift = found["periods"], found["drift"]
    assert (period["first"], period["every"], period["count"], period["rank"]) == (7, 20, 20, 1)
    assert 280 < drift["from"] < 330 and drift["rank"] == 0 and drift["late_s"] > 1.4 * drift["early_s"]
    assert [slow["number"] for slow in found["slow"] if not slow["period"]] == [47] and len(found["slow"]) == 20
    assert found["settings"] == {"TRACE_STEPS": "MPI_Sendrecv:46-48", "TRACE_SLOW_STEPS": "MPI_Sendrecv:3x"}
    times = sorted(step["seconds"] for step in found["steps"] if not step["bound"])
    assert [found["distribution"][key] for key in ("min_s", "median_s", "max_s")] == [times[0], times[199], times[-1]]
    text = job.tool("steps", run).stdout
    assert "Every 20th step is longer" in text and "1 other slow step\n" in text and "grow slower" in text
    assert [slow["number"] for slow in job.report("steps", run, "--limit", "100ms")["slow"]] == [47]


@written
def test_a_period_shows_through_a_few_steps_that_break_it(job):
    def body(program, step):
        plain(program, step)
        program.compute(12 * (step % 20 == 19 and step not in (39, 79, 199)))

    assert [(period["first"], period["every"]) for period in job.report("steps", looping(job, body, 290))["periods"]] == [
        (19, 20)]


@written
def test_noise_is_no_drift_and_no_period(job):
    rng = random.Random(1)
    found = job.report("steps", looping(job, lambda p, step: (plain(p, step), p.compute(rng.expovariate(1))), 500))
    assert (found["drift"], found["periods"], found["slow"]) == (None, [], [])


@written
def test_a_task_farm_has_no_steps(job):
    archive, now = Archive(4), 0
    for worker in [1, 2, 1, 3, 1, 2] * 20:
        now += 1
        archive.call(worker, "Send", 20, now, now + 0.1, send(0))
        archive.call(0, "Recv", 10, now, now + 0.2, recv(worker))
    run = archive.write(job.folder / "run")
    assert (job.report("steps", run)["where"], job.report("steps", run)["steps"]) == (None, [])
    assert "no steps were found" in job.tool("steps", run).stdout
    assert "no steps were found" in job.tool("waits", run, "--from", "step:2", check=False).stderr


@written
def test_a_crashed_run_ends_in_its_last_step(job):
    program = Program(RECOVERED="true")
    for step in range(20):
        solver(program, step)
    program.archive.call(0, "Allreduce", 10, program.now[0], 60000, unfinished=1)
    program.archive.off_cpu(0, 1000, 50000, "preempted")
    found = job.report("steps", program.write(job, finalize=False))
    assert [found["slow"][0][key] for key in ("number", "bound", "rank")] == [21, "or more", None]


@written
def test_threads_that_exchange_side_by_side_are_not_the_step(job):
    program = Program(1)
    for step in range(30):
        for thread in 1, 2:
            for ms in 1, 2:
                program.archive.call(0, "Barrier", 20, program.now[0] + ms, program.now[0] + ms + 0.1, thread=thread)
        program.compute(4)
        program.allreduce(10)
    run = program.write(job)
    assert len(job.report("steps", run)["steps"]) == 30
    assert len(job.report("steps", run, "--step", "barrier")["steps"]) == 120


@written
def test_steps_select_a_part_for_the_other_commands(job):
    run = looping(job, lambda p, step: (p.exchange(10), p.compute(4), p.compute(step, [1]), p.allreduce(11)))
    part = "--from", "step:10", "--to", "step:12"
    assert [row["number"] for row in csv.DictReader(io.StringIO(job.tool("steps", run, "--csv", *part).stdout))] == [
        "10", "11", "12"]
    assert sum(wait["seconds"] for wait in job.report("waits", run, *part)["waits"]) == pytest.approx(0.033)
    assert job.report("messages", run, *part)["messages"] == 6
    assert job.tool("export", run, "--csv", *part).stdout.count("MPI_Allreduce") == 6
    assert "steps 10 to 12 of MPI_Sendrecv" in job.tool("view", run, *part).stderr


@written
@pytest.mark.parametrize("options, status, reason", [
    (["--from", "step:61"], 1, "has no step 61"), (["--from", "step:9", "--to", "step:8"], 1, "comes after"),
    (["--to", "step:0"], 2, "from 1 up"), (["--to", "step:2", "--step", "app.c:7"], 1, "no visit to app.c:7"),
    (["--to", "step:2", "--step", "MPI_Nothing"], 1, "no recorded MPI function")])
def test_a_wrong_step_is_refused(job, options, status, reason):
    result = job.tool("waits", looping(job, plain), *options, check=False)
    assert result.returncode == status and reason in result.stderr


def test_three_hiccups_in_a_real_run(job):
    """A loaded machine adds slow steps of its own, and may hide the drift."""
    job.mpirun(2, job.compile("hiccups.c", "-O1", link=False), preload=True)
    found = job.report("steps", "--limit", "150ms")
    assert (found["where"], len(found["steps"])) == ("MPI_Sendrecv", 1500) and found["setup_s"] > 0.5
    causes = {slow["number"]: slow for slow in found["slow"]}
    for number in 437, 937, 1437:
        assert causes[number]["rank"] == 1
        assert not SAMPLING or causes[number]["site"]["function"] == "remesh"


def counts(summary):
    """All of a summary that does not depend on time."""
    keys = {"functions": ("name", "calls", "bytes"), "sizes": ("name", "from_bytes", "calls"),
            "region_functions": ("region", "name", "calls"), "peers": ("to", "messages", "bytes"),
            "files": ("read_bytes", "written_bytes")}
    return {table: {tuple(row[key] for key in keys[table]) for row in summary[table]} for table in keys}


def test_the_numbers_are_those_of_trace_steps(job):
    program = job.compile("stepping.c", "-O2")
    job.mpirun(2, program)
    whole = job.latest.resolve()
    found = job.report("steps")
    assert len(found["steps"]) == 30
    assert counts(job.report("summary", "--from", "0")) == counts(job.report("summary"))
    for where in found["where"], "enter=exchange", "enter=MPI_Allreduce", "solve", "solver":
        job.mpirun(2, program, TRACE_STEPS=f"{where}:9-12")
        part = job.report("summary", whole, "--step", where, "--from", "step:9", "--to", "step:12")
        assert counts(part) == counts(job.report("summary")), where
        assert f"only steps 9 to 12 of {where}. It comes from the trace" in " ".join(part["notes"])
        assert [(step["number"], step["bound"]) for step in job.report("steps")["steps"]] == [
            (number, "") for number in range(9, 13)]
