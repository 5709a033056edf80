"""Samples and machine figures, from real runs of programs/sampled.c."""
import os
import re
from collections import Counter

import pytest

import archive
from archives import Archive
from faults import PROMPT
from hanging import Hang
from harness import SAMPLING, Job, line_of

sampling = pytest.mark.skipif(not SAMPLING, reason="this kernel refuses perf events")
MS = 10**6


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("sampled")).compile("sampled.c", "-O1", "-pthread", "-ldl")


def running(found, location=0):
    return Counter(sample.function for sample in found.samples if (sample.kind, sample.location) == ("running", location))


def off_cpu_ms(found, kind):
    return sum(sample.duration for sample in found.samples if sample.kind == kind) / MS


def machine(job):
    return job.report("summary", "--table", "machine")


def has_its_samples(job, count, expected):
    """Those that a starved keeper misses must be counted as lost."""
    return count <= 1.3 * expected and count + machine(job)[0]["lost_samples"] >= 0.7 * expected


@sampling
def test_samples_name_the_code_and_the_sleep_of_recorded_time_alone(job, sampled):
    for name, debug in ("first", "-g"), ("second", "-g"), ("third", "-g"), ("fourth", "-g"), ("packaged", "-s"):
        job.compile("sampled.c", "-shared", "-fPIC", f"-DPLUGIN={name}", link=False, output=f"{name}.so", debug=debug)
    job.mpirun(1, sampled, *"off other=50 on call outer=100 first=50 second=50 packaged=50 third=50 +fourth=50".split(),
               *"sleep=300 call off other=50 sleep=100 on call".split(), TRACE_SAMPLE_RATE=500)
    found = job.archive()
    counts = running(found)
    assert "other" not in counts and has_its_samples(job, counts["inner"], 50)
    # The plug-ins take turns at one address. When an unsampled thread loads the last, it is unknown when that was.
    assert all(has_its_samples(job, counts[name], 25) for name in ("first", "second", "packaged")), counts
    assert has_its_samples(job, counts["third"] + counts["fourth"] + counts["(unnamed function)"], 50)
    assert max(counts["third"], counts["fourth"]) <= 1.3 * 25
    places = {(sample.function, sample.file, sample.line) for sample in found.samples}
    assert {("inner", "sampled.c", line_of("sampled.c", "void inner")), ("packaged", "packaged.so", 0),
            ("first", "sampled.c", line_of("sampled.c", "void PLUGIN"))} <= places
    assert re.search(r'"inner@.*INLINED_IN.*"outer@', "\n".join(archive.otf2_print("-G", job.latest / "traces.otf2")))
    assert off_cpu_ms(found, "asleep") >= 290
    assert all(sample.kind == "preempted" for sample in found.samples if sample.inside)


@sampling
def test_the_tracers_own_code_has_one_name(job, sampled):
    job.mpirun(1, sampled, "calls=30", TRACE_SAMPLE_RATE=5000)
    definitions = "\n".join(archive.otf2_print("-G", job.latest / "traces.otf2"))
    assert '"(mpitrace itself)"' in definitions and "libmpitrace" not in definitions


@sampling
def test_samples_in_the_c_library_have_no_lines_even_with_its_debug_file(job, sampled):
    job.mpirun(1, sampled, "call", "copy=100", "call", TRACE_SAMPLE_RATE=500)
    definitions = "\n".join(archive.otf2_print("-G", job.latest / "traces.otf2"))
    assert "libc.so.6" in definitions and not re.search(r'mem\S*\.S"', definitions)


@sampling
def test_waits_names_the_inlined_function_that_made_a_rank_late(job, sampled):
    job.mpirun(2, sampled, "call", "1:outer=200", "call", TRACE_SAMPLE_RATE=500)
    assert f"inner (sampled.c:{line_of('sampled.c', 'void inner')}) on rank 1" in job.tool("waits", "--top", "0").stdout


@sampling
def test_each_thread_that_calls_mpi_has_its_own_samples(job, sampled):
    job.mpirun(1, sampled, "thread=50", "outer=50", TRACE_SAMPLE_RATE=500)
    found = job.archive()
    assert "other" not in running(found) and "inner" not in running(found, 1 << 32)
    assert has_its_samples(job, running(found, 1 << 32)["other"], 25)


@sampling
@pytest.mark.parametrize("end", ["call", "kill"])
def test_samples_come_back_from_the_log_and_outlive_a_crash(job, sampled, end):
    job.run(job.launcher(1, sampled, "outer=500", "sleep=1100", "other=100", end, TRACE_SAMPLE_RATE=5000), check=False, env=PROMPT)
    if end == "kill":
        job.tool("recover")
    counts = running(job.archive())
    assert has_its_samples(job, counts["inner"], 2500) and has_its_samples(job, counts["other"], 500)
    assert counts["inner"] and counts["other"] and machine(job)[0]["cpu_s"] >= 0.4


@sampling
@pytest.mark.parametrize("words, settings", [(["off"], {}), ([], {"TRACE_KEEP_LAST": "yes", "TRACE_MAX_SIZE": "256K"})])
def test_samples_that_are_not_kept_take_no_room(job, sampled, words, settings):
    job.run(job.launcher(1, sampled, *words, "outer=500", "sleep=100", "kill", TRACE_SAMPLE_RATE=10000, **settings), check=False, env=PROMPT)
    job.tool("status")
    assert [path.stat().st_size for path in job.latest.glob("journal/*.log")] == [0]
    job.tool("recover")
    count = running(job.archive())["inner"]
    assert 0 < count < 1000 and machine(job)[0]["lost_samples"] > 3000 if settings else count == 0


@sampling
def test_a_thread_that_switches_all_the_time_is_left_alone_and_that_is_told(job, sampled):
    job.mpirun(1, sampled, "storm=500", "call")
    assert len(job.archive().samples) < 300
    [figures] = machine(job)
    assert figures["lost_samples"] >= 10 or figures["unfollowed_s"] >= 0.1
    assert re.search("samples are missing on rank 0|rank 0 left the CPU too often", str(job.report("summary")["machine_notes"]))


@pytest.mark.parametrize("answer", ["refuse", "kill"])
def test_where_the_kernel_refuses_one_line_says_so_and_all_else_works(job, sampled, answer):
    container = job.compile("no_perf_events.c", link=False)
    done = job.mpirun(2, container, answer, sampled, "other=100", "call", TRACE_SAMPLE_RATE=97)
    reason = "there are no samples, since perf_event_open fails (Operation not permitted); a container's seccomp profile must allow that call"
    assert done.stderr.splitlines()[1:-1] == [f"mpitrace: {reason}"]
    assert job.archive().samples == [] and [rank["cpu_s"] >= 0.08 for rank in machine(job)] == [True, True]


def test_sampling_gives_a_rank_no_descriptor_and_can_be_switched_off(job, sampled):
    runs = [job.mpirun(1, sampled, "other=30", "descriptors", TRACE_SAMPLE_RATE=rate) for rate in (1000, 0)]
    assert runs[0].stdout == runs[1].stdout and "samples" not in runs[1].stderr and job.archive().samples == []


@sampling
def test_status_tells_where_a_rank_spins_and_that_another_sleeps(job, sampled):
    with Hang(job, sampled, "1:outer=60000", "2:sleep=60000", "call") as hang:
        expected = [f"rank 1: running in inner (sampled.c:{line_of('sampled.c', 'void inner')})", "rank 2: asleep"]
        status = hang.until(lambda: (status := hang.status())["outside_mpi"] == expected and status)
        assert [rank["asleep"] for rank in status["ranks"]] == [False, False, True]
        assert status["ranks"][1]["running_at"]["function"] == "inner" and "rank 2: asleep" in hang.text()


def test_ranks_on_one_core_are_told_so(job, sampled):
    core = min(os.sched_getaffinity(0))
    job.mpirun(2, "taskset", "-c", core, sampled, "call", "other=200", "call")
    summary = job.report("summary")
    assert re.match(rf"ranks 0-1 share 1 core \({core}\) of ", summary["machine_notes"][0])
    assert summary["machine_notes"][1].startswith("ranks 0-1 had to wait for a core")
    for rank in summary["machine"]:
        assert rank["cpu_s"] >= 0.15 and rank["preemptions"] > 0 and rank["peak_bytes"] > 2**20
        assert (rank["cores"], rank["threads"]) == (str(core), 1)


def test_idle_threads_are_those_of_the_program_in_recorded_time(job, sampled):
    job.mpirun(1, sampled, *"off other=400 sleep=200 on sleep=200 workers=80 sleep=2500 call".split(), TRACE_SAMPLE_RATE=0)
    summary = job.report("summary")
    [rank] = summary["machine"]
    assert (rank["threads"], rank["workers"]) == (4, 3) and 0.2 < rank["cpu_s"] < 0.4
    assert any(note.startswith("the other threads of rank 0 were mostly idle") for note in summary["machine_notes"])


def test_cores_are_shared_only_by_ranks_that_outnumber_them_on_one_host(job):
    trace = Archive(7, hosts=["a"] * 3 + ["b"] * 2 + ["c"] * 2)
    for rank, cores in enumerate(["0", "0", "0-63", "0-1", "0-1", "0", "0"]):
        trace.call(rank, "Barrier", 1, 0, 1000)
        trace.usage(rank, cores=cores, measured_ns=1000 * MS, mpi_threads=1, mpi_cpu_ns=1000 * MS)
    notes = job.report("waits", trace.write(job.folder / "run") / "traces.otf2")["notes"]
    assert [note for note in notes if "core" in note] == [
        "ranks 0-1 share 1 core (0) of a, and 2 more ranks share others: they take turns, which others see as lateness"]
