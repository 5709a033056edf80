#include "mpi/lifecycle.h"

#include "base/reserve.h"
#include "base/stack.h"
#include "finish/finish.h"
#include "hpct/switches/start_names.h"
#include "journal/store/folder.h"
#include "journal/store/processes.h"
#include "mpi/bypass.h"
#include "mpi/imports.h"
#include "mpi/job.h"
#include "mpi/mpi_exchange.h"
#include "mpi/other_mpi.h"
#include "mpi/other_tools.h"
#include "mpi/p2p.h"
#include "mpi/piggyback/piggyback.h"
#include "record/program_hooks.h"
#include "record/uses.h"
#include "run/launcher.h"
#include "run/witness.h"

#include <unistd.h>

static struct job job;
static struct {
    unsigned depth, function;
    struct caller caller;
} init;
static struct call finalize_call;
static bool initialized, finalizing, in_finalize_call, finished, sessions;
static _Atomic unsigned open_sessions;

static void leave_journal_for_recover(struct journal_writer *journal)
{
    bool saved = journal_save(journal);
    if (job.made_folder)
        say("standalone run in %s%s; once the job has ended: mpitrace recover %s", job.shown_folder,
            saved ? "" : ", but the disk did not take all of it", job.shown_folder);
}

static void finish_job(unsigned ending)
{
    struct journal_writer *journal = recorder.journal;
    /* Before anything that waits for other ranks, which may never come. */
    journal_define(journal, define_ending(ending));
    journal_stop_watch(journal);
    piggyback_stop();
    /* Afterwards the journal is gone, so a program that may still ask needs its figures now. */
    if (program_reads_figures())
        journal_running_total(journal, 0, false);
    job_align_clocks(&job, journal);
    if (job.comm == MPI_COMM_NULL) {
        leave_journal_for_recover(journal);
    } else {
        struct exchange *exchange = mpi_exchange_create(job.comm);
        finish(&(struct finishing){.folder = job.folder,
                                   .shown_folder = job.shown_folder,
                                   .exchange = exchange,
                                   .own = journal});
        mpi_exchange_free(exchange);
        fall_silent(job.comm);
    }
    job_leave(&job, journal);
}

static void stop_and_finish(void *flags)
{
    struct guard guard = guard_begin();
    bypass_note_callers();
    if (!(gate_read() & GATE_OFF)) {
        note_unwrapped_entries();
        note_hidden_messages();
        comms_end();
        order_end(program_may_hide_messages());
    }
    recorder_stop();
    reserve_share();
    finish_job(*(unsigned *)flags | ENDED_IN_FINALIZE);
    guard_end(&guard);
}

static void end_run(void)
{
    if (!recorder.journal || finished)
        return;
    finished = true;
    if (in_finalize_call) {
        struct slot ended = call_end(&finalize_call, false);
        call_leave(&finalize_call, &ended);
    }
    with_room_on_stack(stop_and_finish, &(unsigned){program_run_output_hooks(job.rank)});
}

/* The first attribute of MPI_COMM_SELF is the last one deleted, so this runs inside MPI_Finalize,
 * after the program's callbacks and while MPI still works. */
static int finalize_reached(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    end_run();
    return MPI_SUCCESS;
}

static void prepare_for_init(void *context)
{
    (void)context;
    struct guard guard = guard_begin();
    reserve_start(recorder_give_up);
    witness_dismiss();
    refuse_other_mpi(init.caller.return_address);
    show_tracer_to_neighbours();
    forward_to_later_tools();
    clock_choose(true);
    recorder.threads_before_init = own_thread_count();
    recorder.born = clock_anchor();
    guard_end(&guard);
}

void init_begins(unsigned function, struct caller caller)
{
    if (init.depth++ || initialized)
        return;
    init.function = function;
    init.caller = caller;
    with_room_on_stack(prepare_for_init, NULL);
}

static void start_recording(struct journal_writer *journal)
{
    int level, key;
    PMPI_Query_thread(&level);
    order.threaded |= level == MPI_THREAD_MULTIPLE;
    comms_start();
    datatypes_start();
    requests_start();
    recorder.call_abandoned = doubt_blocking_channels;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize_reached, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    if (recorder.settings.piggyback == YES && job.comm != MPI_COMM_NULL)
        piggyback_start(job.comm);
    recorder_start(journal, job.rank,
                   program_uses("MT_trace_start") || program_uses_a_start_function_of_ibms());
    comm_mention(comm_of(MPI_COMM_WORLD));
    note_unwrapped_entries();
    note_hidden_messages();
}

static void join_job(void *context)
{
    (void)context;
    struct guard guard = guard_begin();
    struct journal_writer *journal = job_join(&job);
    if (journal)
        start_recording(journal);
    guard_end(&guard);
}

void init_ends(int result)
{
    if (--init.depth || initialized || result != MPI_SUCCESS)
        return;
    /* A library of stubs for serial runs may have taken the call. */
    int started;
    PMPI_Initialized(&started);
    if (!started)
        return;
    initialized = true;
    with_room_on_stack(join_job, NULL);
    /* On the program's stack, where the callers are. */
    struct call call;
    if (call_enter(&call, init.function, false, init.caller)) {
        if (call.scope)
            call_begin_at(&call, recorder.born.ticks);
        struct slot ended = call_end(&call, false);
        call_leave(&call, &ended);
    }
}

static void note_open_session(void *context)
{
    (void)context;
    recorder_note(NOTE(NOTE_SESSION_OUTLIVES_RUN));
}

void finalize_begins(unsigned function, struct caller caller)
{
    if (finalizing)
        return;
    finalizing = true;
    reserve_share();
    in_finalize_call = call_enter(&finalize_call, function, false, caller);
    if (in_finalize_call)
        call_begin(&finalize_call);
    if (open_sessions) {
        with_room_on_stack(note_open_session, NULL);
#ifndef OPEN_MPI
        /* MPICH puts off the callbacks until the last session ends, which it may never do. */
        end_run();
#endif
    }
}

void finalize_ends(void)
{
    struct guard guard = guard_begin();
    job_forget(&job);
    guard_end(&guard);
}

struct forwarding {
    int (*entry)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    const uintptr_t *arguments;
    int result;
};

static void forward(void *context)
{
    struct forwarding *call = context;
    /* A nested call is known by lying deeper, which must hold on this stack. */
    if (self.frame)
        self.frame = CALLER.frame;
    const uintptr_t *words = call->arguments;
    call->result = call->entry(words[0], words[1], words[2], words[3]);
}

int forward_with_room(void (*entry)(void), const uintptr_t arguments[4])
{
    struct forwarding call = {(__typeof__(call.entry))entry, arguments, 0};
    with_room_on_stack(forward, &call);
    return call.result;
}

void pcontrol(int level)
{
    enum { FLUSH = 2, EVENTS_OFF = 100, EVENTS_ON = 101 };
    if (level == 0 || level == 1 || level == EVENTS_OFF || level == EVENTS_ON)
        gate_set(GATE_TRACE, level % 2);
    else if (level == FLUSH && !(gate_read() & GATE_OFF))
        thread_flush();
}

static void tell_departure(enum departure_kind kind)
{
    if (journal_departs_first(recorder.journal, job.made_folder))
        say("rank %u %s; for the trace so far: mpitrace recover %s", job.rank,
            kind == DEPARTS_BY_ABORT ? "calls MPI_Abort" : "exits and has not called MPI_Finalize",
            job.shown_folder);
}

static void depart(void *context)
{
    const struct departure *departure = context;
    struct guard guard = guard_begin();
    recorder_admit_giving_up();
    journal_define(recorder.journal, define_departure(*departure));
    journal_save(recorder.journal);
    tell_departure(departure->kind);
    guard_end(&guard);
}

/* No exit handler runs after MPI_Abort. */
void abort_begins(struct mpi_call *call, int code)
{
    (void)call;
    with_room_on_stack(depart, &(struct departure){DEPARTS_BY_ABORT, code, clock_ticks()});
}

/* The destructor of a library that runs later may still call it. */
__attribute__((destructor)) static void exits_without_finalize(void)
{
    if (!initialized && !may_be_in_signal_handler())
        bypass_tell_missed_init(sessions);
    if (!recorder.journal || finished)
        return;
    if (!may_be_in_signal_handler()) {
        with_room_on_stack(depart, &(struct departure){DEPARTS_BY_EXIT, 0, clock_ticks()});
        return;
    }
    /* No allocation and no lock: the journal stays as a kill would leave it. */
    struct guard guard = guard_begin();
    tell_departure(DEPARTS_BY_EXIT);
    guard_end(&guard);
}

/* A session has a thread level of its own. */
void session_begins(void)
{
    sessions = order.threaded = true;
    open_sessions++;
}

void session_ends(void)
{
    open_sessions--;
}

bool sessions_are_in_use(void)
{
    return sessions;
}
