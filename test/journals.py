"""Journals from docs/journal-format.md: writes version 1, for jobs too large or too odd to run, and finds the
pieces of version 2."""
import struct
from collections import namedtuple

MASK = 2**64 - 1
ANY, NOBODY = -1, -2
CALL, POLLS, BRACKET, THREAD, FIGURES = 1, 6, 10, 11, 16
SEND, ISEND, RECV, COLLECTIVE, ICOLLECTIVE, IRECV, RECV_DONE = 19, 20, 21, 22, 23, 27, 29
BARRIER, BCAST, ALLREDUCE, REDUCE = 0, 1, 11, 12
TRACED = 3 << 6
ROLES = {"MPI_Send": 2, "MPI_Ssend": 2, "MPI_Recv": 2, "MPI_Isend": 2, "MPI_Irecv": 2, "MPI_Waitall": 2,
         "MPI_Waitany": 3, "MPI_Barrier": 4, "MPI_Bcast": 5, "MPI_Reduce": 6, "MPI_Allreduce": 7, "MPI_Finalize": 1}
SEGMENT_BYTES = 24 * 32
BORN, SECOND = 1000, 10**9


def mix(hashed, value):
    hashed = (hashed * 0xd6e8feb86659fd93 + value + 1) * 0x9e3779b97f4a7c15 & MASK
    hashed = (hashed ^ hashed >> 32) * 0x9e3779b97f4a7c15 & MASK
    return hashed ^ hashed >> 29


def hash_of(data):
    hashed = 0
    for at in range(0, len(data), 8):
        word = data[at:at + 8]
        hashed = mix(hashed + len(word) % 8, int.from_bytes(word, "little"))
    return hashed


def number(value):
    return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])


def record(*fields):
    data = b"".join(number(len(f.encode()) + 1) + f.encode() + b"\0" if isinstance(f, str) else number(f)
                    for f in fields)
    return struct.pack("<3I", len(data), ~len(data) & 2**32 - 1, hash_of(data) & 2**32 - 1) + data


def mark(magic):
    return struct.pack("<12sI", magic, 1)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value & MASK for value in values))


def part(kind, peer, tag=0, post=0):
    """A part or an intent on MPI_COMM_WORLD. Of a collective: the root, the operation and its number."""
    return words(kind | TRACED | post << 24, 1 | peer << 32, tag & 2**32 - 1)


class Rank:
    """A rank of a dead job, whose ticks are nanoseconds. A call's line is its function's index plus 10."""

    def __init__(self, threaded=False):
        self.threaded, self.finalized = threaded, False
        self.slots = [words(THREAD, 0, 0), words(BRACKET | TRACED, 0, BORN)]
        self.ticks, self.current, self.intents = 2 * BORN, None, []

    def event(self, function, duration):
        self.ticks += 10
        index = list(ROLES).index(function)
        return words(CALL | TRACED | index << 8 | (0x3fff << 32 | index) << 18, self.ticks << 8, duration << 8)

    def made(self, function, *parts):
        self.slots += [self.event(function, 5), *parts]
        self.finalized = function == "MPI_Finalize"
        return self

    def inside(self, function, *intents):
        self.current, self.intents = self.event(function, 0), intents
        return self

    def definitions(self, rank, size):
        return mark(b"mpt defs") + b"".join([
            record(1, size, rank, 1, 7, BORN, BORN, 2 * BORN, 2 * BORN, 0, 0, 0, self.threaded, "node", "app", "", ""),
            record(2, len(ROLES), *(field for row in ROLES.items() for field in row)),
            record(7, 2 * BORN, 10**18, 1),
            *(record(6, index, index + 10, 0, "app.c") for index in range(len(ROLES))),
            record(4, 1, 0, 1, 0, 0, 0, 0, size, 0, 0, size - 1, 0, 0, "MPI_COMM_WORLD"),
            record(9, 1) * self.finalized])

    def ring(self, lasted_ns):
        head = 24 * len(self.slots)
        header = (mark(b"mpt ring") + words(SEGMENT_BYTES, head, 0, head if self.current else -1)
                  + (self.current or bytes(24)) + words(len(self.intents), 0, -1, 0, 0, 0, 0, 0)
                  + words(*[self.ticks + lasted_ns] * 2, 0, 0 if self.finalized else 3, BORN, 0, 0, 0, 1)
                  + bytes(16 * 24) + b"".join(self.intents[:144]))
        return header.ljust(4096, b"\0") + b"".join(self.slots).ljust(8 * SEGMENT_BYTES, b"\0")


def write(folder, ranks, lasted_ns=60 * SECOND, size=None):
    """Makes a run folder. A rank that is None has no journal."""
    (folder / "journal").mkdir(parents=True)
    for index, rank in enumerate(ranks):
        if rank:
            for name, contents in [("definitions", rank.definitions(index, size or len(ranks))),
                                   ("spool", mark(b"mpt spool")), ("ring0", rank.ring(lasted_ns))]:
                (folder / "journal" / f"{index}.{name}").write_bytes(contents)
    return folder


DIRECTORY, INDEX, DEFINITIONS, RESIDUE, BACKLOG, HEADER, TORN_HEADER, SLOTS = range(1, 9)
Piece = namedtuple("Piece", "kind ring start end offset size checksum")
ROOT_BYTES, PROCESS_SPACE_AT, HEARTBEAT_AT, WALL_HEARTBEAT_AT = 144, 24, 56, 64
PIECE, DIRECTORY_AT, INDEX_AT, ENTRY_BYTES = struct.Struct("<2I5Q"), 96, 80, 128


def heartbeat_ns(state_path):
    """By the wall clock."""
    with open(state_path, "rb") as state:
        return struct.unpack("<64xQ", state.read(72))[0]


class State:
    """The state of a run folder's only node, once its keeper has ended."""

    def __init__(self, folder):
        self.path, = folder.glob("journal/*.state")
        self.data = self.path.read_bytes()
        self.directory = self.piece_at(DIRECTORY_AT)
        entries = range(self.directory.offset, self.directory.offset + self.directory.size, ENTRY_BYTES)
        self.indexes = {struct.unpack_from("<I", self.data, at)[0]: self.piece_at(at + INDEX_AT) for at in entries}

    def piece_at(self, offset):
        return Piece(*PIECE.unpack_from(self.data, offset))

    def pieces(self, rank, *kinds):
        index = self.indexes[rank]
        found = map(self.piece_at, range(index.offset, index.offset + index.size, PIECE.size))
        return [piece for piece in found if piece.kind in kinds]

    def change_root(self, offset, step):
        data = bytearray(self.data)
        data[offset:offset + 8] = words(struct.unpack_from("<Q", data, offset)[0] + step)
        data[16:24] = words(hash_of(data[24:DIRECTORY_AT + PIECE.size]))
        with open(self.path, "r+b") as state:
            state.write(data[:ROOT_BYTES])
        self.data = bytes(data)

    def move_away(self, silent_ns):
        """Makes it the state of another node, whose heartbeat is that much older."""
        self.change_root(PROCESS_SPACE_AT, 1)
        self.change_root(WALL_HEARTBEAT_AT, -silent_ns)

    def damage(self, piece):
        data = bytearray(self.data)
        data[piece.offset + piece.size // 2] ^= 1
        self.path.write_bytes(data)
