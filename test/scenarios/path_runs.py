"""Archives and profiles with planted call paths. A path is a tuple of frames, innermost first."""
from collections import namedtuple

import _otf2 as otf2

from archives import AT_ENTRY, NONE, Archive, collective, number_in, recv, send
from profile_files import part

Frame = namedtuple("Frame", "file function line")
CUT = Frame("", "", 0)
LIBRARY = "/usr/lib/libvec.so.3.1"


def own(function, line, file="/src/app.c"):
    return Frame(file, function, line)


def in_library(function, offset):
    return Frame(f"libvec.so.3.1+{offset:#x}", function, 0)


def tree_of(paths):
    """Numbers each path and all its outer parts, the outermost first."""
    tree = {}
    for path in paths:
        for start in reversed(range(len(path) - (path[-1] == CUT))):
            number_in(tree, path[start:])
    return tree


class PathArchive(Archive):
    """A call has a path in place of its line."""

    def __init__(self, ranks, paths):
        super().__init__(ranks, FORMAT_VERSION=2)
        self.tree = tree_of(paths)
        for path in self.tree:
            number_in(self.regions, path[0].function)

    def call(self, rank, name, path, begin, end, *records):
        self.event(rank, begin, "Enter", number_in(self.regions, f"MPI_{name}"), SOURCE_CODE_LOCATION=self.tree[path])
        for record in records:
            self.event(rank, begin if record[0] in AT_ENTRY else end, *record)
        self.leave(rank, end, f"MPI_{name}")

    def write_definitions(self, writer):
        super().write_definitions(writer)

        def text(string):
            if string not in self.strings:
                otf2.GlobalDefWriter_WriteString(writer, number_in(self.strings, string), string)
            return self.strings[string]

        for path, number in self.tree.items():
            frame = path[0]
            otf2.GlobalDefWriter_WriteSourceCodeLocation(writer, number, text(frame.file), frame.line)
            otf2.GlobalDefWriter_WriteCallingContext(writer, number, self.regions[frame.function], number,
                                                     self.tree.get(path[1:], NONE))
            for name, holds in ("LIBRARY", not frame.line), ("CUT", path[1:] == (CUT,)):
                otf2.GlobalDefWriter_WriteCallingContextProperty(writer, number, text(f"MPITRACE::{name}"), otf2.TYPE_UINT32,
                                                                 otf2.AttributeValue(uint32=int(holds)))


def write_path_profile(folder, rows):
    """One rank, whose rows are (MPI function, path, calls, seconds). Frames without a line are LIBRARY's."""
    tree, functions = tree_of(path for _, path, _, _ in rows), {}
    numbers = [(0, number_in(functions, name), tree[path], 0, 4, 0, calls, 8 * calls, round(seconds * 1e9))
               for name, path, calls, seconds in rows]
    links = [(tree.get(path[1:], -1) + 1, int(not path[0].line), int(not path[0].line) + 2 * (path[1:] == (CUT,)))
             for path in tree]
    rank = part(0, 0, 1, 0, "node", 100 * 10**9, sum(row[-1] for row in numbers), *[0] * 6, numbers, [], 1)
    job = part(0xFFFFFFFF, "app", 1, 0, 0, list(functions), [""], [path[0] for path in tree], [], *[0] * len(tree),
               ["/src/app", LIBRARY], *links)
    folder.mkdir()
    (folder / "profile.mpt").write_bytes(b"\x89MPTPROF\r\n\x1a\n\x02\0\0\0" + rank + job)
    return folder


NORM = (own("norm", 17, "/src/layer.c"),)
ADVECT = (*NORM, own("advect", 26), own("main", 41))
REACT = (*NORM, own("react", 33), own("main", 42))
VEC_NORM = (in_library("reduce", 0x80), in_library("VecNorm", 0x10))
CHEMISTRY = (*VEC_NORM, own("chemistry", 9), own("main", 43))
PRESSURE = (*VEC_NORM, own("pressure", 12), own("main", 44))
HALO = (in_library("", 0x200), in_library("VecScatter", 0x100))
SEND_A, SEND_B = ((*HALO, own("halo", 50), own("main", line)) for line in (45, 46))
RECEIVE = (own("listen", 60), CUT)


def layers(folder):
    """Rank 0 waits 10 ms in advect, 90 in react, 200 in chemistry and 50 in pressure. Rank 1 then waits 30 ms in all."""
    archive = PathArchive(2, [ADVECT, REACT, CHEMISTRY, PRESSURE, SEND_A, SEND_B, RECEIVE])
    archive.recorded(0, 400)
    now = 0
    for path, late in (ADVECT, 10), (REACT, 90), (CHEMISTRY, 200), (PRESSURE, 50):
        for rank in 0, 1:
            archive.call(rank, "Allreduce", path, now + rank * late, now + late + 1, collective("ALLREDUCE"))
        now += late + 1
    for path in SEND_A, SEND_B, SEND_B:
        archive.call(0, "Send", path, now + 10, now + 11, send(1))
        archive.call(1, "Recv", RECEIVE, now, now + 11, recv(0))
        now += 11
    return archive.write(folder / "run")
