"""mpitrace-symbols against llvm-symbolizer, and against the test programs' own text."""
import re
import shutil
from os.path import normpath

import pytest

from harness import BIN, PROGRAMS, line_of

pytestmark = pytest.mark.tools

SYMBOLS = BIN / "mpitrace-symbols"
SOURCES = {"gcc": "calls.c", "clang": "calls.c", "g++": "classes.cpp", "clang++": "classes.cpp",
           "gfortran": "modules.f90"}
# The function that holds each mark(N).
FUNCTIONS = {
    1: "inner", 2: "outer", 3: "in_header", 4: "in_header", 5: "from_main_file", 6: "main",
    7: "from_main_file", 12: "other_unit", 20: "from_main_file", 21: "ns::Grid::Grid", 22: "ns::Grid::exchange",
    23: "ns::reduce<double>", 24: "ns::hidden", 25: "(anonymous namespace)::unnamed",
    31: "halo::exchange", 32: "halo::exchange::pack_edge", 33: "legacy", 34: "ocean", 35: "ocean",
}


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def build(job, compiler="gcc", flags="-g"):
    """Compiles from a folder beside the sources, so that the compiler sees only relative paths."""
    require(compiler)
    shutil.copytree(PROGRAMS / "symbols", job.folder, dirs_exist_ok=True)
    (job.folder / "out").mkdir(exist_ok=True)
    c_compiler = "clang" if "clang" in compiler else "gcc"
    # Without tail calls, every mark has a return address.
    options = f"{flags} -fno-optimize-sibling-calls"
    job.run(["sh", "-ec", f"""cd out; gcc -fPIC -c ../src/mark.c
        {compiler} {options} -c ../src/{SOURCES[compiler]} -o main.o
        {c_compiler} {options} -c ./../src/other.c
        {compiler} {options} main.o other.o mark.o -o program"""])
    return job.folder / "out/program"


def calls(job, program):
    """Every call's return address, with N if it is mark(N) and else None."""
    found, number = {}, None
    for row in job.run(["objdump", "-d", "--insn-width=16", program]).stdout.splitlines():
        if instruction := re.match(r" *(\w+):\t([\w ]+)\t(.*)", row):
            address, code, text = instruction.groups()
            if argument := re.match(r"mov +\$0x(\w+),%edi", text):
                number = int(argument[1], 16)
            if text.startswith("call"):
                found[int(address, 16) + len(code.split())] = number if re.search("<mark[>@]", text) else None
    if not found:
        pytest.skip("reads x86-64 code")
    return found


def places(job, program, addresses, **options):
    """The frames of each address, as (function, place)."""
    found = {address: [] for address in addresses}
    for row in job.run([SYMBOLS, program, *map(hex, addresses)], **options).stdout.splitlines():
        address, function, place = row.split("\t")
        found[int(address, 16)].append((function, place))
    return found


def marks(job, program, addresses=None, **options):
    """The frames of each call of mark, as (N, frames)."""
    addresses = addresses or calls(job, program)
    found = places(job, program, addresses, **options)
    return [(number, found[address]) for address, number in addresses.items() if number]


def place_of(job, text):
    [source] = [path for path in (PROGRAMS / "symbols").glob("*/*") if text in path.read_text()]
    return f"{job.folder / source.relative_to(PROGRAMS / 'symbols')}:{line_of(source, text)}"


def assert_marks_are_right(job, found):
    assert len(found) >= 4
    for number, frames in found:
        function, place = frames[0]
        assert place == place_of(job, f"mark({number})")
        if number in FUNCTIONS:
            assert function == FUNCTIONS[number]
        if number == 1:
            assert frames[1] == ("outer", place_of(job, "inlined into outer")) and len(frames) >= 3
        if number == 26:
            assert re.fullmatch(r"visit::[^:]+::operator\(\)", function)


def assert_no_lines(found):
    assert found and all(re.fullmatch(r"program\+0x\w+", place) for _, [(_, place)] in found)


BUILDS = [(compiler, f"-gdwarf-{version} {level}") for compiler in SOURCES for version in (4, 5)
          for level in ("-O0", "-O2")] + [
    (compiler, f"-g -O2 {flags}") for compiler in ("gcc", "clang") for flags in (
        "-fno-pie -no-pie", "-fPIC -shared", "-gz", "-gdwarf64", "-ffunction-sections", "-gz -ffunction-sections",
        "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4")] + [
    ("gcc", "-g -O2 -gz=zlib-gnu"), ("gcc", "-gdwarf-2 -O2"), ("gcc", "-g -O2 -flto"), ("g++", "-g -O2 -flto"),
    ("g++", "-g -O2 -gsplit-dwarf"), ("clang++", "-g -O2 -gsplit-dwarf"), ("g++", "-g -O2 -fdebug-types-section"),
    ("gfortran", "-g -O2 -flto"), ("gfortran", "-g -fopenmp")]


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_every_call_has_the_lines_that_llvm_gives(job, compiler, flags):
    program = build(job, compiler, flags)
    addresses = calls(job, program)
    assert_marks_are_right(job, marks(job, program, addresses))

    require("llvm-symbolizer")
    text = job.run(["llvm-symbolizer", "--functions=short", "-e", program, *(hex(a - 1) for a in addresses)]).stdout
    ours = places(job, program, addresses)
    for address, block in zip(addresses, text.strip("\n").split("\n\n"), strict=True):
        theirs = [row.rsplit(":", 1)[0] for row in block.split("\n")[1::2]]
        for (_, place), expected in zip(ours[address], theirs, strict=True):
            if expected.endswith(":0"):
                assert re.fullmatch(rf"program\+{address:#x}|/.*:\d+(-\d+)?", place)
            else:
                assert place == normpath(expected), hex(address)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_discarded_code_claims_no_address(job, compiler, version, linker):
    require(f"ld.{linker}")
    program = build(job, compiler, f"-gdwarf-{version} -O2 -ffunction-sections -Wl,--gc-sections -fuse-ld={linker}")
    found = places(job, program, calls(job, program))
    assert_marks_are_right(job, marks(job, program))
    assert not [frames for frames in found.values() if frames[0][0] == "never_called"]
    assert "has no code" in job.run([SYMBOLS, program, place_of(job, "mark(8)")], check=False).stderr


@pytest.mark.parametrize("compiler", ["g++", "gfortran"])
def test_without_debug_information_symbols_are_readable(job, compiler):
    found = marks(job, build(job, compiler, "-O0"))
    assert_no_lines(found)
    functions = {number: frames[0][0] for number, frames in found}
    for number in (21, 22, 23, 24, 25) if compiler == "g++" else (31,):
        assert functions[number] == FUNCTIONS[number]


def test_a_stripped_library_names_only_what_it_exports(job):
    program = build(job, flags="-fPIC -shared")
    job.run(["strip", program])
    functions = {number: frames[0][0] for number, frames in marks(job, program)}
    assert (functions[6], functions[3]) == ("main", "")


def split_off(job, program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    job.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file])
    job.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program])


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", ["out", "out/.debug", "root{job}/out"])
def test_a_linked_debug_file_is_used_unless_it_is_stale(job, folder, build_id):
    flags = f"-g -Wl,--build-id={build_id}"
    program = build(job, flags=flags)
    addresses, root = calls(job, program), {"MPITRACE_DEBUG_ROOT": str(job.folder / "root")}
    debug_file = job.folder / folder.format(job=job.folder) / "program.debug"
    split_off(job, program, debug_file)
    (job.folder / "link").symlink_to(program)
    assert_marks_are_right(job, marks(job, "link", addresses, env=root))

    stripped = program.read_bytes()
    split_off(job, build(job, flags=f"{flags} -O1"), debug_file)
    program.write_bytes(stripped)
    assert_no_lines(marks(job, program, addresses, env=root))


def test_a_debug_file_is_found_by_build_id(job):
    program = build(job, flags="-g -Wl,--build-id=0xabcdef0123456789")
    addresses = calls(job, program)
    split_off(job, program, job.folder / "root/.build-id/ab/cdef0123456789.debug")
    assert_no_lines(marks(job, program, addresses))
    assert_marks_are_right(job, marks(job, program, addresses, env={"MPITRACE_DEBUG_ROOT": "root"}))


def test_names_that_dwz_has_moved_are_found(job):
    require("dwz")
    program = build(job, "g++", "-g -O2")
    shutil.copy(program, job.folder / "out/twin")
    job.run(["dwz", "-m", "out/common.debug", "-M", "common.debug", program, "out/twin"])
    assert_marks_are_right(job, marks(job, program))


def test_a_stale_dwo_file_is_ignored(job):
    flags = "-g -gsplit-dwarf"
    program = build(job, flags=flags)
    first = program.read_bytes()
    build(job, flags=f"{flags} -O1 -Dinner=renamed")
    program.write_bytes(first)
    assert {tuple(frames) for number, frames in marks(job, program) if number == 1} == {
        ((function, place_of(job, "mark(1)")),) for function in ("main", "other_unit")}


def test_the_parent_of_a_linked_folder_is_that_of_its_target(job):
    (job.folder / "elsewhere").mkdir()
    (job.folder / "elsewhere/link").symlink_to(job.folder / "out")
    program = build(job, flags=f"-g -fdebug-prefix-map={job.folder}/out={job.folder}/elsewhere/link")
    assert_marks_are_right(job, marks(job, program))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("text", ["mark(6)", "mark(3)", "inlined into main", "inlined into outer"])
def test_a_lines_code_holds_its_calls_and_no_others(job, compiler, text):
    program, place = build(job, compiler, "-g -O2"), place_of(job, text)
    found = places(job, program, calls(job, program))
    expected = {address for address, frames in found.items() if place in [own for _, own in frames]}
    for typed in (place, place.split("/")[-1], "./" + "/".join(place.split("/")[-2:])):
        rows = [row.split("\t") for row in job.run([SYMBOLS, program, typed]).stdout.splitlines()]
        assert expected and expected == {
            address for address in found for begin, end, _ in rows if int(begin, 16) < address <= int(end, 16)}
    assert job.run([SYMBOLS, program, "c/" + place.split("/")[-1]], check=False).returncode == 1


def test_queries_may_come_from_standard_input(job):
    program = build(job)
    address = next(address for address, number in calls(job, program).items() if number == 6)
    (job.folder / "list").write_text(f" {address:X}\r\n\n")
    with open(job.folder / "list") as queries:
        assert job.run([SYMBOLS, program], stdin=queries).stdout == f"{address:#x}\tmain\t{place_of(job, 'mark(6)')}\n"


def test_bad_input_is_named(job):
    program = build(job)
    (job.folder / "cut").write_bytes(program.read_bytes()[:5000])
    job.run(["objcopy", "--update-section", ".debug_info=src/mark.c", program, "damaged"])
    for arguments, message in [
            (["missing", "1"], "cannot read missing: No such file"), (["cut", "1"], "cut is cut short"),
            (["src/mark.c", "1"], "src/mark.c is not a program"), ([program, "main"], '"main" is neither'),
            (["damaged", "1"], "cannot read the debug information in damaged")]:
        result = job.run([SYMBOLS, *arguments], check=False)
        assert result.returncode == 1 and message in result.stderr
    with open("/dev/full", "w") as full:
        assert "cannot write" in job.run([SYMBOLS, program, "1"], check=False, stdout=full).stderr


@pytest.mark.parametrize("version", [4, 5])
def test_sections_that_are_compressed_with_zstd_give_lines(job, version):
    program = build(job, "gcc", f"-gdwarf-{version} -O2")
    job.run(["objcopy", "--compress-debug-sections=zstd", program])
    assert "ZSTD" in job.run(["readelf", "-t", program]).stdout
    assert_marks_are_right(job, marks(job, program))


@pytest.mark.parametrize("symbol, name", [
    ("_ZN5ocean4halo8exchange17h0123456789abcdefE", "ocean::halo::exchange"),
    ("_ZN4core3ptr30drop_in_place$LT$mpi..Comm$GT$17hfedcba9876543210E", "core::ptr::drop_in_place<mpi::Comm>"),
    ("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"),
    ("_QQmain", "main"), ("_QMhaloPexchange", "halo::exchange"), ("_QMhaloFexchangePpack_2", "halo::exchange::pack_2"),
    ("_QFPinner", "inner"), ("_Quit", "_Quit")])
def test_the_symbols_of_rust_and_flang_are_readable(job, symbol, name):
    (job.folder / "named.c").write_text(f'''void mark(int n) {{}}
        void named(void) __asm__("{symbol}"); void named(void) {{ mark(1); }} int main(void) {{}}''')
    job.run(["gcc", "named.c", "-o", "program"])
    [(_, [(function, _)])] = marks(job, job.folder / "program")
    assert function == name
