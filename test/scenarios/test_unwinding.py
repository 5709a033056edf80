"""Every call has its true path, or one that is marked as cut."""
import re
import shutil
from collections import Counter

import pytest

import archive
from faults import PROMPT
from harness import BIN, LIB, MPICC, PROGRAMS, SANITIZERS, SOURCE, line_of
from selecting import built

FOLDER = PROGRAMS / "unwinding"
SITUATIONS, STEPS = "unwinding/situations.c", "unwinding/steps.c"
LINK_SETS = {"plain": ["-O0"], "fast": ["-O2", "-fomit-frame-pointer"], "small": ["-Os", "-fomit-frame-pointer"],
             "framed": ["-O3", "-fno-omit-frame-pointer"]}
no_sanitizers = pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizers add frames and own malloc and the stacks")


def links(job, compiler, *flags):
    for name, options in LINK_SETS.items():
        job.run([compiler, "-g", "-c", *flags, *options, f"-DSET={name}", FOLDER / "links.c", "-o", f"{name}.o"])
    return [f"{name}.o" for name in LINK_SETS]


def rows(job, call):
    return [row for row in job.report("summary")["paths"] if row["call"] == call]


def barriers(job):
    """How often each path of functions led to MPI_Barrier. One that is cut ends in "..."."""
    found = Counter()
    for row in rows(job, "MPI_Barrier"):
        found[" ".join([frame["function"] for frame in row["path"]] + ["..."] * row["path_cut"])] += row["calls"]
    return found


def situations(job, *names, **settings):
    return job.mpirun(1, built(SITUATIONS, "-pthread", "-ldl"), *names, **settings)


@pytest.mark.tools
@pytest.mark.parametrize("compiler, flags, emulator", [
    pytest.param("gcc", [], [], id="native"),
    pytest.param("aarch64-linux-gnu-gcc", ["-mbranch-protection=standard"],
                 ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", "/usr/aarch64-linux-gnu"], id="aarch64")])
def test_walking_and_recognising_agree_with_two_other_witnesses(job, compiler, flags, emulator):
    if not all(map(shutil.which, [compiler, *emulator[:1]])):
        pytest.skip("needs gcc-aarch64-linux-gnu and qemu-user")
    count = 5000
    sources = [FOLDER / "without_mpi.c", *(SOURCE / "lib/unwind").glob("*.c"), SOURCE / "lib/base/buffer.c"]
    job.run([compiler, "-O2", "-D_GNU_SOURCE", f"-I{SOURCE}/lib", "-pthread", "-ffunction-sections", "-Wl,--gc-sections",
             *flags, *sources, *links(job, compiler, *flags)])
    lines = [line.split() for line in job.run([*emulator, "./a.out", 1, count]).stdout.splitlines()]
    assert {name: (int(wrong), int(cut)) for name, wrong, cut, _ in lines} == {
        **dict.fromkeys(["main", "thread", "handler", "fibre"], (0, 0)),
        **dict.fromkeys(["no_table", "junk_above_stack", "nothing_above_stack"], (0, count))}
    assert all(int(walks) < 0.7 * count for *_, walks in lines)


def test_random_chains_have_the_paths_that_they_kept_themselves(job):
    printed = job.mpirun(1, job.compile("unwinding/chains.c", *links(job, MPICC)), 2, 4000).stdout
    expected = {}
    for size, *path in map(str.split, printed.splitlines()):
        calls, size_so_far = expected.get(tuple(path), (0, 0))
        expected[tuple(path)] = calls + 1, size_so_far + int(size)
    found = rows(job, "MPI_Bcast")
    assert {(row["path"][0]["function"], row["path"][-1]["function"], row["path_cut"]) for row in found} == {
        ("chain_ends", "main", False)}
    assert {tuple(f"{frame['function']}:{frame['line']}" for frame in row["path"][1:-1]): (row["calls"], row["bytes"])
            for row in found} == expected


@no_sanitizers
def test_threads_fibres_and_callbacks_have_only_the_programs_frames(job):
    situations(job, "threads", "fibres", "called_back")
    assert barriers(job) == {f"meet twice {rest}": 2 for rest in [
        "thread_a", "thread_b", "fibre_a", "fibre_b", "on_delete called_back main"]}


@no_sanitizers
def test_a_handlers_path_goes_on_where_the_signal_came(job):
    situations(job, "signalled")
    [(path, calls)] = barriers(job).items()
    assert re.fullmatch(r"meet twice handler (\S* )*\w*(raise|gsignal) signalled main", path) and calls == 2


@no_sanitizers
def test_a_handler_may_interrupt_malloc(job):
    situations(job, "interrupted_malloc", timeout=60)
    # Not every linker gives the PLT an unwind table.
    assert sum(calls for path, calls in barriers(job).items()
               if re.fullmatch(r"meet on_tick .*(interrupted_malloc main|\.\.\.)", path)) == 300


@no_sanitizers
def test_paths_outlive_a_crash_and_name_the_faulting_line(job):
    assert situations(job, "crash", check=False, **PROMPT).returncode
    job.tool("recover")
    assert barriers(job) == {"meet twice on_crash crash main": 2}
    assert rows(job, "MPI_Barrier")[0]["path"][3]["line"] == line_of(SITUATIONS, "/* fault */")


def test_exceptions_pass_as_they_do_untraced(job):
    job.mpirun(1, job.compile("unwinding/exceptions.cpp", "-lstdc++"))
    assert barriers(job) == {"meet guard::~guard fails recovers main": 2, "meet recovers main": 2}


@no_sanitizers
@pytest.mark.parametrize("flags, env", [([], {}), (["-Wl,--no-as-needed", "-lc"], {"DEEP_BIND": "yes"}), (["-nostartfiles"], {})],
                         ids=["usual", "deep_bind", "no_start_files"])
def test_a_plugin_is_not_taken_for_the_one_that_had_its_addresses(job, flags, env):
    for name in "one", "two":
        job.compile("unwinding/plugin.c", "-shared", "-fPIC", *flags, f"-DNAME=plugin_{name}", link=False, output=f"{name}.so")
    places = situations(job, "plugins", **env).stdout.splitlines()
    assert len(set(places)) < len(places)
    assert barriers(job) == {"meet twice plugin_one plugins main": 4, "meet twice plugin_two plugins main": 2}


@no_sanitizers
def test_a_constructors_path_goes_on_through_the_loader(job):
    for name in "one", "two":
        job.compile("unwinding/plugin.c", "-shared", "-fPIC", f"-DNAME=plugin_{name}", "-DEARLY", link=False, output=f"{name}.so")
    situations(job, "plugins")
    assert [calls for path, calls in barriers(job).items() if re.fullmatch("under_loaders_lock .*dlopen.* plugins main", path)] == [3]


@no_sanitizers
def test_a_thread_without_memory_for_paths_records_its_sites(job):
    assert situations(job, "starved").stderr.count("no memory for call paths") == 1
    assert {"meet ...": 2, "meet starved_thread": 1}.items() <= barriers(job).items()


@no_sanitizers
def test_code_that_cannot_be_unwound_cuts_the_path(job):
    situations(job, "untabled", "generated", "foreign_stack")
    assert barriers(job) == {"meet twice call_untabled ...": 2, "meet twice ...": 2, "meet twice call_on_stack ...": 4}


@no_sanitizers
def test_a_deep_path_keeps_its_innermost_frames(job):
    assert situations(job, "deep").stderr.count("call paths of over 256 frames are cut") == 1
    assert barriers(job) == {f"meet {253 * 'descend '}deep main": 1, f"meet {254 * 'descend '}deep ...": 1,
                             f"meet {255 * 'descend '}...": 1}


@pytest.mark.tools
@no_sanitizers
def test_past_the_limit_of_paths_calls_keep_the_sites_that_were_asked_for(job):
    assert situations(job, "varied", TRACEBACK_LEVEL=1).stderr.count("later paths are cut") == 1
    found = barriers(job)
    assert set(found) == {f"{201 * 'descend '}{10 * 'branch '}varied main", "descend ..."}
    assert sum(found.values()) == 2**9


def test_without_paths_a_call_has_its_site(job):
    situations(job, "threads", TRACE_CALL_PATHS="no")
    assert job.archive().calls.count([0, "MPI_Barrier", "situations.c", line_of(SITUATIONS, "MPI_Barrier(")]) == 4
    assert all(len(row["path"]) == 1 for row in job.report("summary").get("paths", []))


def test_regions_and_markers_have_paths(job):
    situations(job, "annotated")
    contexts = archive.otf2_print("-G", job.latest / "traces.otf2")
    assert sum(bool(re.match(r'CALLING_CONTEXT .*Region: "annotate".*Parent: "annotated@', line)) for line in contexts) == 2


def test_the_library_neither_brings_nor_needs_an_unwinder(job):
    assert "_Unwind" not in job.run(["nm", "-D", LIB / "libmpitrace.so"]).stdout
    assert "backtrace" not in job.run(["nm", "-D", "--defined-only", LIB / "libmpitrace.so"]).stdout


def broadcasts(job, level, place):
    """Their number and bytes in steps 4 to 6, and what the tracer said."""
    done = job.mpirun(1, BIN / "mpitrace", "run", "--steps", f"{place}:4-6", built(STEPS, level, link=False))
    [row] = [row for row in job.report("summary")["functions"] if row["name"] == "MPI_Bcast"]
    return row["calls"], row["bytes"], "counted anew" in done.stderr


@pytest.mark.parametrize("level, place, calls", [
    ("-O0", "solve", 6), ("-O3", "solve", 6), ("-O3", f"steps.c:{line_of(STEPS, 'the first loop')}", 6),
    ("-O3", "jump", 3), ("-O0", "set_up_once", 6), ("-O0", "mixed", 12)])
def test_steps_take_a_place_further_out_on_the_path(job, level, place, calls):
    assert broadcasts(job, level, place) == (calls, 4 + 5 + 6, False)


def test_a_function_that_is_late_to_call_mpi_itself_still_has_those_steps_traced(job):
    done = job.mpirun(1, built(STEPS, "-O0"), TRACE_STEPS="mixed:2-2")
    assert done.stderr.count("counted anew") == 1
    assert [row["bytes"] for row in rows(job, "MPI_Bcast") if row["path"][0]["function"] == "mixed"] == [2]
