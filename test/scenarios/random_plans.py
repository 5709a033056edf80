"""Random programs for test/programs/calls/planned.c.

Steps are drawn in one global order in which each could run to its end, so no plan deadlocks.
"""
import random
from dataclasses import dataclass, field

ANY, NOBODY, UNUSED_TAG, SETUP_TAG = -1, -2, 99, 100


@dataclass
class Step:
    name: str
    comm: int = 0
    slot: int = 0
    peer: int = 0
    tag: int = 0
    size: int = 0
    other_slot: int = 0
    other_peer: int = 0
    other_tag: int = 0
    slots: tuple = ()

    def __str__(self):
        *fields, slots = vars(self).values()
        return " ".join(map(str, [*fields, len(slots), *slots]))


@dataclass
class Comm:
    number: int
    peers: dict  # for each member, the world ranks that it can address
    style: str  # which wildcards can be used on it without taking another receive's message
    inter: bool = False


@dataclass
class Rank:
    steps: list = field(default_factory=list)
    pending: list = field(default_factory=list)
    matched: list = field(default_factory=list)
    persistent: dict = field(default_factory=dict)
    slot_count: int = 0
    on: bool = False

    def add(self, name, *fields, **named):
        self.steps.append(Step(name, *fields, **named))

    def new_slot(self):
        self.slot_count += 1
        return self.slot_count


class Plan:
    def __init__(self, seed, rank_count, persistent, hides=False, length=300):
        self.persistent = persistent
        self.random = random.Random(seed)
        self.ranks = [Rank() for _ in range(rank_count)]
        self.collectives = []  # for each, (rank, step that begins it, slot if non-blocking)
        self.comms, self.comm_count = [], 0
        self.add_comm([list(range(rank_count))], style="any tag")
        self.tags = self.random.choice([1, 2, 5])
        actions = {self.message: 50, self.exchange: 6, self.complete: self.random.choice([5, 30]),
                   self.cancel: 4, self.collective: 8, self.construct: 2, self.free: 0.5,
                   self.truncate: 3, self.refuse: 3, self.spoil_broadcast: 2, self.hide: 1.5 * hides,
                   self.switch: self.random.choice([0, 2, 8, 25])}
        for rank in self.ranks:
            if self.random.random() < 0.8:
                self.switch(rank)
        for action in self.random.choices(list(actions), list(actions.values()), k=length):
            action(self.random.choice(self.ranks))
        for rank in self.ranks:
            while rank.pending or rank.matched:
                self.complete(rank)
            rank.add("off")

    def add_comm(self, groups, style=None):
        peers = {rank: other for own, other in zip(groups, reversed(groups)) for rank in own}
        lone_sender = all(len(group) == 1 for group in groups)
        style = style or ("mixed" if lone_sender else self.random.choice(["any tag", "any source", "any"]))
        self.comms.append(Comm(self.comm_count, peers, style, len(groups) == 2))
        self.comm_count += 1

    def switch(self, rank):
        if rank.on and self.random.random() < 0.5:
            return
        rank.on = not rank.on
        rank.add("on" if rank.on else "off")

    def pattern(self, comm, sender, receiver, tag):
        """The source and tag with which to receive."""
        source = comm.peers[receiver].index(sender)
        return self.random.choice({"any tag": [(source, tag), (source, ANY)], "any source": [(ANY, tag)],
                                   "any": [(ANY, ANY)],
                                   "mixed": [(source, tag), (source, ANY), (ANY, tag), (ANY, ANY)]}[comm.style])

    def envelope(self):
        comm = self.random.choice(self.comms)
        sender = self.random.choice(list(comm.peers))
        return comm, sender, self.random.choice(comm.peers[sender]), self.random.randrange(self.tags)

    def post(self, rank, name, comm, peer, tag):
        size, slot = self.random.randint(2, 32), rank.new_slot()
        if name.endswith("_init"):
            known = rank.persistent.get((name, comm.number, peer, tag))
            if known and known not in rank.pending:
                slot = known
            else:
                rank.add(name, comm.number, slot, peer, tag, size)
                rank.persistent[name, comm.number, peer, tag] = slot
            if rank.steps[-1].name == "Startall" and len(rank.steps[-1].slots) < 20:
                rank.steps[-1].slots += (slot,)
            else:
                rank.add("Startall", slots=(slot,))
        else:
            rank.add(name, comm.number, slot, peer, tag, size)
        if name == "Isend" and self.random.random() < 0.1:
            rank.add("Request_free", slot=slot)
        elif name == "Mprobe":
            rank.matched.append(slot)
        elif name not in ("Bsend", "PBsend", "Recv", "PRecv", "Recv_if_cancelled"):
            rank.pending.append(slot)
        return slot

    def message(self, _):
        comm, sender, receiver, tag = self.envelope()
        send = self.random.choice(["Bsend", "Isend", "Send_init" if self.persistent else "Isend"])
        receive = self.random.choice(["Recv", "Irecv", "Irecv", "Recv_init" if self.persistent else "Irecv",
                                      "Mprobe", "Recv_if_cancelled"])
        if receive == "Mprobe" and sender == receiver:
            receive = "Recv"  # MPICH 4.0.2 over UCX aborts on this, untraced too
        if self.random.random() < 0.03:
            self.post(self.ranks[sender], self.random.choice([send, "Irecv", "Recv"]), comm, NOBODY, tag)
        self.post(self.ranks[sender], send, comm, comm.peers[sender].index(receiver), tag)
        pattern = self.pattern(comm, sender, receiver, tag)
        if receive == "Recv_if_cancelled":
            self.ranks[receiver].add("Cancel", slot=self.post(self.ranks[receiver], "Irecv", comm, *pattern))
            self.ranks[receiver].add("Wait", slots=(self.ranks[receiver].pending.pop(),))
        self.post(self.ranks[receiver], receive, comm, *pattern)

    def truncate(self, _):
        comm, sender, receiver, tag = self.envelope()
        self.post(self.ranks[sender], "Bsend", comm, comm.peers[sender].index(receiver), tag)
        rank, name = self.ranks[receiver], self.random.choice(["Recv_failing", "Irecv_failing"])
        slot = rank.new_slot()
        rank.add(name, comm.number, slot, *self.pattern(comm, sender, receiver, tag), 1)
        if name == "Irecv_failing":
            rank.add("Wait", slots=(slot,))

    def refuse(self, _):
        comm, rank, peer, tag = self.envelope()
        name = self.random.choice(["Bsend_failing", "Recv_failing", "Irecv_failing", "Bcast_failing"])
        if name != "Bcast_failing":
            self.ranks[rank].add(name, comm.number, 0, comm.peers[rank].index(peer), tag, -1)
        else:
            # If every member is refused at other places, the totals cannot vouch for the rest.
            self.ranks[min(comm.peers)].add(name, comm.number, size=-1)

    def spoil_broadcast(self, _):
        """With more members, one that fails may not pass the data on."""
        comm = self.random.choice(self.comms)
        if len(comm.peers) == 2 and not comm.inter:
            root, other = next(iter(comm.peers.values()))
            self.ranks[root].add("Bcast_failing", comm.number, size=4)
            self.ranks[other].add("Bcast_failing", comm.number, size=2)

    def hide(self, _):
        """One end of a message goes through PMPI."""
        comm, sender, receiver, tag = self.envelope()
        receive_is_certain = comm.style in ("any tag", "mixed")
        send, receive = ("Bsend", "PRecv") if receive_is_certain and self.random.random() < 0.5 else ("PBsend", "Recv")
        self.post(self.ranks[sender], send, comm, comm.peers[sender].index(receiver), tag)
        self.post(self.ranks[receiver], receive, comm, *self.pattern(comm, sender, receiver, tag))

    def exchange(self, _):
        comm, one, other, tag = self.envelope()
        for own, peer in {(one, other), (other, one)}:
            rank = self.ranks[own]
            rank.add("Sendrecv", comm.number, rank.new_slot(), comm.peers[own].index(peer), tag, 3,
                     rank.new_slot(), *self.pattern(comm, peer, own, tag))

    def cancel(self, _):
        comm, sender, receiver, _ = self.envelope()
        rank = self.ranks[receiver]
        slot = self.post(rank, "Irecv", comm, self.random.choice([ANY, comm.peers[receiver].index(sender)]),
                         UNUSED_TAG)
        rank.add("Cancel", slot=slot)

    def complete(self, rank):
        if rank.matched:
            rank.add("Mrecv", slot=rank.matched.pop(self.random.randrange(len(rank.matched))))
        if not rank.pending:
            return
        name = self.random.choice(["Wait", "Test", "Waitany", "Waitall", "Testsome"])
        count = self.random.randint(1, min(len(rank.pending), 40)) if name in ("Waitall", "Testsome") else 1
        slots = self.random.sample(rank.pending, count)
        rank.pending = [slot for slot in rank.pending if slot not in slots]
        rank.add(name, slots=tuple(slots))

    def collective(self, _):
        comm, members = self.random.choice(self.comms), []
        # A lone member's request would share its handle with finished sends, and the program copies handles.
        name = self.random.choice(["Allreduce", "Ibarrier"][:len(comm.peers)])
        for number in comm.peers:
            rank = self.ranks[number]
            slot = rank.new_slot() if name == "Ibarrier" else 0
            members.append((number, len(rank.steps), slot))
            rank.add(name, comm.number, slot)
            rank.pending += [slot] * bool(slot)
        self.collectives.append(members)

    def construct(self, _):
        parent = self.random.choice(self.comms)
        if parent.inter or self.random.random() < 0.3:
            for rank in parent.peers:
                self.ranks[rank].add("Comm_dup", parent.number, other_slot=self.comm_count)
            self.add_comm([list(group) for group in sorted(set(map(tuple, parent.peers.values())))])
            return
        order = self.random.sample(list(parent.peers), len(parent.peers))
        cut = self.random.randrange(len(order))
        groups, first = [group for group in (order[:cut], order[cut:]) if group], self.comm_count
        for group in groups:
            for key, rank in enumerate(group):
                self.ranks[rank].add("Comm_split", parent.number, peer=self.comm_count, tag=key,
                                     other_slot=self.comm_count)
            self.add_comm([group])
        if cut:
            self.join(groups, first)

    def join(self, groups, first):
        # A receive of any tag that is still open could take the leaders' own message.
        for rank in self.ranks:
            while rank.pending or rank.matched:
                self.complete(rank)
        for side, group in enumerate(groups):
            for rank in group:
                self.ranks[rank].add("Intercomm_create", first + side, peer=groups[1 - side][0], tag=SETUP_TAG,
                                     other_slot=self.comm_count)
        self.add_comm(groups)

    def free(self, _):
        if len(self.comms) == 1:
            return
        comm = self.comms.pop(self.random.randrange(1, len(self.comms)))
        for number in comm.peers:
            rank = self.ranks[number]
            # Open MPI 4 crashes if a matched message or a collective outlives its communicator.
            while rank.matched or any(step.name == "Ibarrier" and step.slot in rank.pending for step in rank.steps):
                self.complete(rank)
            rank.add("Comm_free", comm.number)
