/* What all threads of a recording process share. */
#pragma once

#include "journal/write/writer.h"
#include "settings/settings.h"

#define EXPORT __attribute__((visibility("default")))
#define INTERNAL __attribute__((visibility("hidden")))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is being declared */
#define ALIAS(name, target) EXPORT extern __typeof__(target) name __attribute__((alias(#target)))

/* Set in MPI_Init, before the gate is switched on. */
struct recorder {
    struct journal_writer *journal; /* NULL until then, and in a forked child */
    struct settings settings;
    bool traced; /* this rank is traced, not only profiled */
    struct anchor born;
    uint32_t threads_before_init;
    uint64_t init_ticks; /* when MPI_Init returned */
    double ticks_per_second;
    void (*call_abandoned)(void); /* runs in a thread that has left a call by longjmp */
};

extern INTERNAL struct recorder recorder;

/* Where a call came from, and how deep in the stack it is. */
struct caller {
    uintptr_t return_address, frame;
};

#define CALLER                                                                                     \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

/* Switches recording on, as the settings and the program say. The gate's first bracket starts at
 * `born`, so that it holds MPI_Init. */
void recorder_start(struct journal_writer *journal, uint32_t rank, bool has_brackets);
/* Ends the calling thread's regions and switches recording off for good. */
void recorder_stop(void);

/* Switches recording off for good, for lack of memory; calls in progress are completed. It may be
 * called under any lock, and does not allocate. */
void recorder_give_up(void);
/* Returns whether it gave up, and if so notes that once. Only where no lock of ours is held. */
bool recorder_admit_giving_up(void);

/* Adds a note to the journal. One that comes before MPI_Init waits for it. */
void recorder_note(struct note note);
