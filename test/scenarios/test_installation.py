"""What `make install` gives a user: pkg-config, both libraries, completion, manual pages."""
import platform
import re
import shutil

import pytest

from harness import BIN, BUILD, INCLUDE, LIB, MPICC, MPI_NAME, PROGRAMS, SANITIZERS, SOURCE, line_of

pytestmark = pytest.mark.tools

SHARE = BIN.parent / "share"


def flags(job, *options):
    staged = {"PKG_CONFIG_PATH": str(LIB / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(BUILD / "stage"),
              "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1", "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1"}
    return job.run(["pkg-config", *options, "mpitrace"], env=staged).stdout.split()


def commands(job):
    return re.findall(r"^  ([a-z]+)  ", job.tool("--help").stdout, re.M)


def check_own_names(job, program, **settings):
    assert job.mpirun(2, program, **settings).stdout.split() == ["66", "66"]
    line = line_of("own_names.c", "the traced one")
    assert sorted(job.archive().calls) == [[rank, "MPI_Barrier", "own_names.c", line] for rank in (0, 1)]


def test_pkg_config_gives_the_flags_for_the_shared_library(job):
    job.run([MPICC, "-g", *SANITIZERS, PROGRAMS / "own_names.c", "-o", "shared", *flags(job, "--cflags", "--libs")])
    assert re.search(r"NEEDED.*libmpitrace\.so\.\d", job.run(["readelf", "-d", "shared"]).stdout)
    check_own_names(job, "./shared", LD_LIBRARY_PATH=LIB)


def test_a_static_link_leaves_the_program_its_own_names(job):
    libraries = [LIB / "libmpitrace.a" if flag == "-lmpitrace" else flag for flag in flags(job, "--static", "--libs")]
    # A static program finds its helpers where they were to be installed, or else beside itself.
    for helper in "mpitrace-symbols", "mpitrace-keeper":
        shutil.copy(BIN / helper, job.folder)
    job.run([MPICC, "-g", *SANITIZERS, f"-I{INCLUDE}", PROGRAMS / "own_names.c", "-o", "static", *libraries])
    assert "libmpitrace" not in job.run(["readelf", "-d", "static"]).stdout
    check_own_names(job, "./static")


def test_an_installation_works_after_a_move_to_a_folder_with_a_blank(job):
    moved = shutil.copytree(BIN.parent, job.folder / "my tools", symlinks=True)
    job.mpirun(2, moved / "bin/mpitrace", "run", job.compile(SOURCE / "bench/percall.c", link=False), "pingpong", 4)
    assert [call[2] for call in job.archive().calls if call[1] == "MPI_Send"] == ["percall.c"] * 4


def test_the_preloaded_library_needs_only_libc_mpi_and_otf2(job):
    needed = re.findall(r"NEEDED.*\[(?:lib)?(.+?)\.so", job.run(["readelf", "-d", LIB / "libmpitrace.so"]).stdout)
    usual = r"c|dl|pthread|ld-linux.*|mpi|mpich|otf2|open-trace-format2" + "|asan|ubsan" * bool(SANITIZERS)
    assert "c" in needed and [name for name in needed if not re.fullmatch(usual, name)] == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has that unit")
def test_the_preloaded_library_leaves_the_x87_unit_alone(job):
    """One such instruction slows a thread's vector code for good: GROMACS by 2% on an AMD EPYC."""
    code = job.run(["objdump", "-d", "--no-show-raw-insn", LIB / "libmpitrace.so"]).stdout
    mnemonics = set(re.findall(r"^ +[0-9a-f]+:\t(\w+)", code, re.M))
    assert "rdtsc" in mnemonics and [name for name in mnemonics if name.startswith("f")] == []


def test_every_command_has_help_a_version_and_a_manual_page(job):
    assert MPI_NAME in job.tool("--version").stdout
    assert {f"mpitrace-{command}" for command in [*commands(job), "keeper", "summary-part"]} == \
        {path.name for path in BIN.glob("mpitrace-*")}
    for command in commands(job):
        assert "usage" in job.tool(command, "--help").stdout.lower()
        assert (SHARE / f"man/man1/mpitrace-{command}.1").exists()


def test_an_unknown_command_is_named(job):
    done = job.tool("sumary", check=False)
    assert done.returncode == 2 and '"sumary"' in done.stderr


@pytest.mark.parametrize("words, expected", [("su", "summary"), ("summary --js", "--json"), ("run --keep", "--keep-last"),
                                             ("waits --lib", "--library"), ("waits --by c", "caller")])
def test_bash_completes_commands_and_options(job, words, expected):
    script = f'. "$0"; COMP_WORDS=(mpitrace {words}); COMP_CWORD={len(words.split())}; _mpitrace "$1"; echo "${{COMPREPLY[@]}}"'
    done = job.run(["bash", "-c", script, SHARE / "bash-completion/completions/mpitrace", BIN / "mpitrace"])
    assert done.stdout.split() == [expected]
