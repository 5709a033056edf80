"""Writes OTF2 archives with chosen times, through OTF2's own writer. Times are in milliseconds."""
import _otf2 as otf2

NONE = 2**32 - 1
ROOT_SELF, ROOT_THIS_GROUP = NONE - 1, NONE - 2
SOURCE = "/src/app.c"
ATTRIBUTES = {"SOURCE_CODE_LOCATION": "SourceCodeLocationRef", "calls": "Uint64", "time_in_calls": "Uint64",
              "unfinished": "Uint8", "peer": "Int64", "tag": "Int64", "bytes": "Uint64",
              "communicator": "CommRef", "unpaired": "Uint64", "ambiguous": "Uint64", "meeting": "Uint64",
              "meeting_communicator": "CommRef", "idle_between_calls": "Uint64", "work_between_calls": "Uint64",
              "duration": "Uint64", "lost": "Uint64"}
GENERATORS = ("running", "asleep", "preempted")
ON_ENTER = ("SOURCE_CODE_LOCATION", "calls", "time_in_calls", "unfinished", "idle_between_calls", "work_between_calls")
AT_ENTRY = ("MpiSend", "MpiIsend", "NonBlockingCollectiveRequest", "RmaRequestLock", "IoOperationBegin")


def send(peer, tag=0, size=8, comm=0, request=None):
    return ("MpiSend", peer, comm, tag, size) if request is None else ("MpiIsend", peer, comm, tag, size, request)


def recv(peer, tag=0, size=8, comm=0, request=None):
    return ("MpiRecv", peer, comm, tag, size) if request is None else ("MpiIrecv", peer, comm, tag, size, request)


def posted(request):
    return ("MpiIrecvRequest", request)


def sent(request):
    return ("MpiIsendComplete", request)


def collective(operation, root=NONE, comm=0, size=8, request=None):
    fields = (getattr(otf2, f"COLLECTIVE_OP_{operation}"), comm, root, size, size)
    return ("MpiCollectiveEnd", *fields) if request is None else ("NonBlockingCollectiveComplete", *fields, request)


def number_in(table, key):
    return table.setdefault(key, len(table))


class Archive:
    """In mpitrace's conventions, or with ours=False as a tracer without call sites would write it."""

    def __init__(self, ranks, ours=True, hosts=None, ticks_per_ms=10**6, **properties):
        self.ranks, self.ours, self.ticks_per_ms = ranks, ours, ticks_per_ms
        self.hosts = hosts or ["node"] * ranks
        self.properties = ({"FORMAT_VERSION": 1} if ours else {}) | properties
        self.events = {rank: [] for rank in range(ranks)}
        self.regions, self.sites, self.strings = {}, {}, {}
        self.comms = [("MPI_COMM_WORLD", [list(range(ranks))])]
        self.location_properties, self.clock_offsets, self.windows = [], {}, []
        self.creator, self.roles = None, {}
        self.source, self.function, self.date_s, self.markers = SOURCE, None, None, set()
        self.sample_period_ms = None

    def ticks(self, ms):
        return round(ms * self.ticks_per_ms)

    def comm(self, name, *groups):
        self.comms.append((name, groups))
        return len(self.comms) - 1

    def event(self, rank, ms, kind, *fields, thread=0, **attributes):
        self.events.setdefault(thread << 32 | rank, []).append((self.ticks(ms), kind, fields, attributes))

    def enter(self, rank, ms, name, **options):
        self.event(rank, ms, "Enter", number_in(self.regions, name), **options)

    def leave(self, rank, ms, name, **options):
        self.event(rank, ms, "Leave", number_in(self.regions, name), **options)

    def call(self, rank, name, line, begin, end, *records, thread=0, **attributes):
        if self.ours:
            attributes["SOURCE_CODE_LOCATION"] = number_in(self.sites, line)
        self.enter(rank, begin, f"MPI_{name}", thread=thread,
                   **{key: value for key, value in attributes.items() if key in ON_ENTER})
        for record in records:
            self.event(rank, begin if record[0] in AT_ENTRY else end, *record, thread=thread)
        self.leave(rank, end, f"MPI_{name}", thread=thread,
                   **{key: value for key, value in attributes.items() if key not in ON_ENTER})

    def recorded(self, begin, end, ranks=None):
        for rank in ranks or range(self.ranks):
            self.location_properties += [(rank, "recorded_begin", self.ticks(begin)),
                                         (rank, "recorded_end", self.ticks(end))]

    def usage(self, rank, **figures):
        """The figures of struct rank_usage, and cores as a text."""
        self.location_properties += [(rank, name, value) for name, value in figures.items()]

    def gap(self, rank, begin, end):
        self.event(rank, begin, "MeasurementOnOff", otf2.MEASUREMENT_OFF)
        self.event(rank, end, "MeasurementOnOff", otf2.MEASUREMENT_ON)

    def running(self, rank, begin, end, *frames, thread=0):
        """A sample at the end of each period. Frames are (function, line[, file]), from the outermost inwards."""
        self.sample_period_ms = period = self.sample_period_ms or 1
        for depth, frame in enumerate(frames):
            number_in(self.regions, frame[0])
            number_in(self.sites, frames[:depth + 1])
        for count in range(1, int((end - begin) / period + 1e-9) + 1):
            self.event(rank, begin + count * period, "CallingContextSample", self.sites.get(frames, NONE), 1, 0,
                       thread=thread)

    def off_cpu(self, rank, begin, end, kind, thread=0):
        """The kind is "asleep" or "preempted". It may be given after the call that it lies in."""
        self.sample_period_ms = self.sample_period_ms or 1
        self.event(rank, end, "CallingContextSample", NONE, 1, GENERATORS.index(kind), thread=thread,
                   duration=round((end - begin) * 10**6))

    def write(self, folder):
        for location, events in self.events.items() if self.sample_period_ms else ():
            events.sort(key=lambda event: (event[0], event[1] != "CallingContextSample"))
            self.location_properties.append((location, "sampled", 1))
        archive = otf2.Archive_Open(str(folder), "traces", otf2.FILEMODE_WRITE, 2**18, 2**18,
                                    otf2.SUBSTRATE_POSIX, otf2.COMPRESSION_NONE)
        flush = otf2.FlushCallbacks(pre_flush=lambda *_: otf2.FLUSH, post_flush=None)
        otf2.Archive_SetFlushCallbacks(archive, flush, None)
        otf2.Archive_SetSerialCollectiveCallbacks(archive)
        if self.creator:
            otf2.Archive_SetCreator(archive, self.creator)
        for name, value in self.properties.items():
            otf2.Archive_SetProperty(archive, f"MPITRACE::{name}", str(value), True)
        otf2.Archive_OpenEvtFiles(archive)
        otf2.Archive_OpenDefFiles(archive)
        for location in self.events:
            self.write_location(archive, location)
        otf2.Archive_CloseEvtFiles(archive)
        otf2.Archive_CloseDefFiles(archive)
        self.write_definitions(otf2.Archive_GetGlobalDefWriter(archive))
        otf2.Archive_Close(archive)
        return folder

    def write_location(self, archive, location):
        writer, extras = otf2.Archive_GetEvtWriter(archive, location), otf2.AttributeList_New()
        for ticks, kind, fields, attributes in self.events[location]:
            for name, value in attributes.items():
                getattr(otf2, f"AttributeList_Add{ATTRIBUTES[name]}")(extras, list(ATTRIBUTES).index(name), value)
            getattr(otf2, f"EvtWriter_{kind}")(writer, extras, ticks, *fields)
        otf2.AttributeList_Delete(extras)
        otf2.Archive_CloseEvtWriter(archive, writer)
        writer = otf2.Archive_GetDefWriter(archive, location)
        for time, offset in self.clock_offsets.get(location, []):
            otf2.DefWriter_WriteClockOffset(writer, self.ticks(time), self.ticks(offset), 0.0)
        otf2.Archive_CloseDefWriter(archive, writer)

    def write_definitions(self, writer):
        def define(kind, *fields):
            getattr(otf2, f"GlobalDefWriter_Write{kind}")(writer, *fields)

        def text(string):
            if string not in self.strings:
                define("String", number_in(self.strings, string), string)
            return self.strings[string]

        def group(kind, members):
            groups.append(members)
            define("Group", len(groups) - 1, text(""), kind, otf2.PARADIGM_MPI, otf2.GROUP_FLAG_NONE, members)
            return len(groups) - 1

        groups, nodes = [], {}
        length = max((events[-1][0] for events in self.events.values() if events), default=0)
        define("ClockProperties", self.ticks(1000), 0, length, self.date_s * 10**9 if self.date_s else 2**64 - 1)
        for rank, host in enumerate(self.hosts):
            if host not in nodes:
                define("SystemTreeNode", number_in(nodes, host), text(host), text("node"), NONE)
            define("LocationGroup", rank, text(f"MPI Rank {rank}"), otf2.LOCATION_GROUP_TYPE_PROCESS, nodes[host], NONE)
        for location, events in self.events.items():
            define("Location", location, text("thread"), otf2.LOCATION_TYPE_CPU_THREAD, len(events), location & NONE)
        for location, name, value in self.location_properties:
            is_text = isinstance(value, str)
            define("LocationProperty", location, text(f"mpitrace::{name}"),
                   otf2.TYPE_STRING if is_text else otf2.TYPE_UINT64,
                   otf2.AttributeValue(uint64=text(value) if is_text else value))
        caller = self.function and number_in(self.regions, self.function)
        for name, number in self.regions.items():
            role = otf2.REGION_ROLE_ARTIFICIAL if name in self.markers else otf2.REGION_ROLE_CODE
            paradigm = otf2.PARADIGM_MPI if name.startswith("MPI_") else otf2.PARADIGM_USER
            role, paradigm = self.roles.get(name, (role, paradigm))
            define("Region", number, text(name), text(name), text(""), role, paradigm,
                   otf2.REGION_FLAG_NONE, text("MPI"), 0, 0)
        group(otf2.GROUP_TYPE_COMM_LOCATIONS, list(range(self.ranks)))
        for number, (name, members) in enumerate(self.comms):
            sides = [group(otf2.GROUP_TYPE_COMM_GROUP, side) for side in members]
            define("Comm" if len(sides) == 1 else "InterComm", number, text(name), *sides, NONE, otf2.COMM_FLAG_NONE)
        for number, comm in enumerate(self.windows):
            define("RmaWin", number, text(""), comm, otf2.RMA_WIN_FLAG_NONE)
        types = {"SourceCodeLocationRef": "SOURCE_CODE_LOCATION", "CommRef": "COMM"}
        for number, (name, kind) in enumerate(ATTRIBUTES.items()):
            define("Attribute", number, text(name), text(""), getattr(otf2, f"TYPE_{types.get(kind, kind.upper())}"))
        for number, name in enumerate(GENERATORS if self.sample_period_ms else ()):
            define("InterruptGenerator", number, text(name), otf2.INTERRUPT_GENERATOR_MODE_TIME, otf2.BASE_DECIMAL, -9,
                   round(self.sample_period_ms * 10**6))
        for line, number in self.sites.items():
            if isinstance(line, tuple):
                function, sampled_line, file = (*line[-1], self.source)[:3]
                define("SourceCodeLocation", number, text(file), sampled_line)
                define("CallingContext", number, self.regions[function], number, self.sites.get(line[:-1], NONE))
                continue
            define("SourceCodeLocation", number, text(self.source), line)
            if self.function:
                define("CallingContext", number, caller, number, NONE)


def pipeline(ranks):
    """Rank 0 computes for a second; then a message passes from rank to rank, a microsecond a hop."""
    archive = Archive(ranks)
    archive.recorded(0, 1000 + ranks / 1000)
    for rank in range(ranks):
        now = 1000 + rank / 1000
        if rank:
            archive.call(rank, "Recv", 1, 0, now, recv(rank - 1))
        if rank + 1 < ranks:
            archive.call(rank, "Send", 2, now, now, send(rank + 1))
    return archive
