"""Archives of random programs, played out in simulated time. They use all that the analysis joins across ranks."""
import random

import _otf2 as otf2

from archives import Archive, collective, posted, recv, send, sent

COLLECTIVES = {"Barrier": "BARRIER", "Allreduce": "ALLREDUCE", "Bcast": "BCAST", "Reduce": "REDUCE", "Scan": "SCAN"}
SIZES = 8, 2000, 100000


class Program:
    def __init__(self, seed, ranks):
        self.random = random.Random(seed)
        self.ranks = list(range(ranks))
        nodes = self.random.choice([1, 3])
        self.archive = Archive(ranks, hosts=[f"node{rank % nodes}" for rank in self.ranks])
        self.skews = [self.random.uniform(0, 0.5) * (nodes > 1) for _ in range(nodes)] * ranks
        self.now = [1.0] * ranks
        self.requests = iter(range(1, 10**9))
        self.meetings = iter(range(10**9))
        self.comms = [(0, self.ranks)]
        for name in "ab":
            members = self.random.sample(self.ranks, ranks // 2)
            self.comms.append((self.archive.comm(name, members), members))
        self.archive.windows.append(0)
        self.released = 0
        self.loses_messages = self.random.random() < 0.3

    def clock(self, rank):
        return self.now[rank] + self.skews[rank]

    def call(self, rank, name, line, *records, until=0, **options):
        """Returns when it began."""
        begin, stamp = self.now[rank], self.clock(rank)
        self.now[rank] = max(begin, until) + self.random.uniform(0.001, 0.02)
        if self.random.random() < 0.03:
            self.now[rank] += 1
            self.archive.off_cpu(rank, self.clock(rank) - 1, self.clock(rank) - 0.0005, "preempted")
        self.archive.call(rank, name, line, stamp, self.clock(rank), *records, **options)
        self.now[rank] += 0.001
        return begin

    def work(self):
        rank, function, begin = self.random.choice(self.ranks), self.random.choice("fgh"), None
        self.archive.enter(rank, begin := self.clock(rank), f"in {function}")
        self.now[rank] += self.random.expovariate(0.5)
        self.archive.running(rank, begin, self.clock(rank) - 0.0001, (function, 1))
        self.archive.leave(rank, self.clock(rank), f"in {function}")
        self.now[rank] += 0.001

    def message(self):
        source, target = self.random.sample(self.ranks, 2)
        tag, size = self.random.randrange(3), self.random.choice(SIZES)
        name = self.random.choice(["Send", "Ssend"])
        left = self.call(source, name, 10, send(target, tag, size), until=self.now[target] * (name == "Ssend"))
        if self.loses_messages and self.random.random() < 0.05:
            return
        if name == "Send" and self.random.random() < 0.2:
            self.call(target, "Probe", 11, until=left, peer=source, tag=tag, communicator=0)
        self.call(target, "Recv", 12, recv(source, tag, size), until=left)

    def exchange(self):
        """Each rank sends new tags to the next, which receives them in another order."""
        tags = [next(self.requests) for _ in range(3)]
        done, ready = {rank: [] for rank in self.ranks}, {}
        for rank in self.ranks:
            for tag in self.random.sample(tags, len(tags)):
                self.call(rank, "Irecv", 20, posted(request := next(self.requests)))
                done[rank].append(recv(self.ranks[rank - 1], tag, SIZES[-1], request=request))
            for tag in tags:
                request = next(self.requests)
                ready[rank] = self.call(rank, "Isend", 21, send((rank + 1) % len(self.ranks), tag, SIZES[-1], request=request))
                done[rank].append(sent(request))
        for rank in self.ranks:
            self.call(rank, "Waitall", 22, *self.random.sample(done[rank], len(done[rank])), until=ready[self.ranks[rank - 1]])

    def collective(self):
        (comm, members), name = self.random.choice(self.comms), self.random.choice(list(COLLECTIVES))
        last, is_blocking = max(self.now[rank] for rank in members), self.random.random() < 0.8
        for rank in members:
            request = None if is_blocking else next(self.requests)
            if request:
                self.call(rank, "I" + name.lower(), 30, ("NonBlockingCollectiveRequest", request))
            self.call(rank, "Wait" if request else name, 31 + comm, collective(COLLECTIVES[name], 0, comm, request=request),
                      until=last)

    def meeting(self):
        (comm, members), name = self.random.choice(self.comms), self.random.choice(["Comm_dup", "File_write_all"])
        last, number = max(self.now[rank] for rank in members), next(self.meetings)
        for rank in members:
            self.call(rank, name, 40, until=last, meeting=number, meeting_communicator=comm)

    def lock(self):
        for rank in sorted(self.random.sample(self.ranks, 3), key=self.now.__getitem__):
            self.call(rank, "Win_lock", 50, ("RmaRequestLock", 0, 0, 0, otf2.LOCK_EXCLUSIVE), until=self.released)
            self.now[rank] += self.random.uniform(0, 2)
            self.released = self.call(rank, "Win_unlock", 51, ("RmaReleaseLock", 0, 0, 0))


def random_archive(seed, ranks=9, actions=120):
    program = Program(seed, ranks)
    for rank in program.ranks:
        program.call(rank, "Init", 2)
    choices = {program.work: 8, program.message: 8, program.exchange: 1, program.collective: 3, program.meeting: 1,
               program.lock: 1}
    for action in program.random.choices(list(choices), list(choices.values()), k=actions):
        action()
    last = max(program.now)
    for rank in program.ranks:
        program.call(rank, "Finalize", 3, until=last)
    return program.archive
