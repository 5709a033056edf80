"""The settings in real jobs, mpitrace run, and source lines of programs as they are really run."""
import re

import pytest

from harness import BIN, BUILD, MPIEXEC, SOURCE
from selecting import SCRIPT, arrows, built, profiled, script

RUN = [BIN / "mpitrace", "run"]
NO_MPI = r"mpitrace.*: nothing was recorded on this node.*\n"


def test_rank_0s_values_hold(job):
    program = [built(SCRIPT), "init", "steps=3", "finalize"]
    job.run([MPIEXEC, "-np", 1, "env", "TRACE_STEPS= barrier:2 ", "TRACE_DIR=new/ö ut", *program, ":",
             "-np", 1, "env", "TRACE_ALL_EVENTS=yes", "TRACE_DIR=other", "MAX_TRACE_RANK=1", *program])
    assert job.archive(job.folder / "new/ö ut/mpitrace-latest").pairs == [(0, 1, 2), (1, 0, 2)]
    assert not (job.folder / "other").exists()


def test_the_library_names_bad_and_ignored_settings_once_and_goes_on(job):
    result = script(job, "steps=2", TRACE_ALL_EVENTS="maybe", TRACE_RANKS="3-1", TRACE_STEPS="", SWAP_BYTES="yes", HPM_GROUP=" ")
    for text in 'TRACE_ALL_EVENTS "maybe": use yes or no', 'TRACE_RANKS "3-1"', "SWAP_BYTES":
        assert result.stderr.count(text) == 1
    assert "TRACE_STEPS" not in result.stderr and "HPM_GROUP" not in result.stderr
    assert (arrows(job.archive()), result.stdout) == ([1, 2], "")


@pytest.mark.parametrize("setting", [{"TRACE_BUFFER_SIZE": "1"}, {"MAX_TRACE_EVENTS": "100"}])
def test_a_small_ring_loses_nothing(job, setting):
    script(job, "repeat=steps=10", ranks=1, **setting)
    assert arrows(job.archive()) == list(range(1, 501))


def test_run_traces_an_unmodified_program_with_its_options(job):
    job.mpirun(2, *RUN, "--ranks", 1, "--send-pattern", "--standalone=no", built("selecting/layers.c", link=False),
               "--ranks", TRACE_RANKS=0)
    assert {call[0] for call in job.archive().calls} == {1}
    assert profiled(job)["MPI_Barrier"] == 2 and (job.latest / "send_matrix.csv").exists()


@pytest.mark.tools
def test_run_passes_on_arguments_status_and_other_preloads(job):
    result = job.run([*RUN, "--piggyback", "sh", "-c", 'echo "$TRACE_PIGGYBACK $0 $LD_PRELOAD"; exit 7', "--help"],
                     check=False, env={"LD_PRELOAD": "libm.so.6"})
    assert result.returncode == 7 and re.fullmatch(NO_MPI, result.stderr)
    assert re.fullmatch(r"yes --help /.*/libmpitrace\.so[.\d]+:libm\.so\.6\n", result.stdout)
    assert not list(job.folder.iterdir())


@pytest.mark.tools
@pytest.mark.parametrize("time", ["500us", "7 ns", "2.5", "20MS", "1e-1 h", "2min"])
def test_run_takes_the_times_that_the_other_commands_take(job, time):
    assert re.fullmatch(NO_MPI, job.run([*RUN, "--begin-time", time, "--end-time", "1h", "true"]).stderr)


@pytest.mark.tools
@pytest.mark.parametrize("words, environment, status, message", [
    (["--buffer-size", "lots", "touch", "ran"], {}, 2, 'bad TRACE_BUFFER_SIZE "lots": use a size'),
    (["touch", "ran"], {"TRACE_STEPS": "MPI_Nothing:1-2"}, 2, "MPI_Nothing is no recorded MPI function"),
    (["--begin-time", 5, "--end-time", 4, "touch", "ran"], {}, 2, "later than TRACE_BEGIN_TIME"),
    (["--begin-time", "500us", "--end-time", "0.5 ms", "touch", "ran"], {}, 2, "later than TRACE_BEGIN_TIME"),
    (["--no-such-option", "touch", "ran"], {}, 2, "no-such-option"),
    ([], {}, 2, "--help"), (["./absent"], {}, 127, "./absent"), (["/"], {}, 126, "cannot run /"),
])
def test_run_refuses_before_the_program_starts(job, words, environment, status, message):
    result = job.run([*RUN, *words], check=False, env=environment)
    assert result.returncode == status and message in result.stderr
    assert not list(job.folder.iterdir())


@pytest.mark.tools
def test_the_help_the_manual_and_the_migration_page_know_the_same_settings(job):
    ours = re.findall(r"\b([A-Z_]{8,}): ", job.tool("run", "--help").stdout)
    assert ours == re.findall(r"^\.It Fl .* Ev (\w+)$", (BUILD / "generated/mpitrace-run.1").read_text(), re.MULTILINE)
    page = (SOURCE / "docs/migration.md").read_text()

    def named_under(heading):
        section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
        return set(re.findall(r"`([A-Z_]+)`", "".join(re.findall(r"^\|[^|]*", section, re.MULTILINE))))

    assert set() < named_under("Settings that work") <= set(ours)
    ignored = set(re.findall(r'\{"(\w+)",', (SOURCE / "lib/hpct/ignored_settings.c").read_text()))
    assert named_under("Settings that are ignored") == ignored and not ignored & set(ours)


def test_lines_in_libraries_and_plug_ins_of_a_program_that_moves_and_links_libdw(job):
    (job.folder / "lib").mkdir()
    for name, line, debug in ("libwork", 100, "-g"), ("a", 200, "-gdwarf-4"), ("b", 300, "-g"), ("bare", 400, "-g0"):
        job.compile("selecting/plug_in.c", f"-DLINE={line}", "-shared", "-fPIC", link=False, output=f"lib/{name}.so", debug=debug)
    job.compile("selecting/host.c", "-Llib", "-lwork", "-ldw", link=False)
    result = job.mpirun(2, *RUN, "./host", *(f"lib/{name}.so" for name in ("a", "b", "a", "bare", "bare")), LD_LIBRARY_PATH="lib")
    assert len(set(result.stdout.split())) == 4, "in each rank the plug-ins should take turns at one address"
    found = job.archive()
    for rank in range(2):
        places = [(re.sub("0x.*", "", file), line) for own, _, file, line in found.calls if own == rank]
        assert places[1:-1] == [("plug_in.c", line) for line in (100, 200, 300, 200)] + 2 * [("bare.so+", 0)]
        assert places[0][0] == places[-1][0] == "host.c"
    assert re.findall(r"(\w+\.so) has no debug information; build it with -g", result.stderr) == ["bare.so"]
