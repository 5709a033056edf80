#include "record/recorder.h"

#include "base/stack.h"
#include "record/gate.h"
#include "record/plugins.h"
#include "record/python.h"
#include "record/regions.h"
#include "record/selection.h"
#include "record/sites.h"
#include "record/thread.h"

struct recorder recorder;

static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;
static struct notes early_notes;
static bool gave_up;

void recorder_note(struct note note)
{
    pthread_mutex_lock(&notes_lock);
    if (recorder.journal)
        journal_note(recorder.journal, note);
    else
        notes_add(&early_notes, note);
    pthread_mutex_unlock(&notes_lock);
}

/* A child shares the rings' pages with its parent, and must not write to them. */
static void leave_to_parent(void)
{
    recorder.journal = NULL;
    gate_abandon();
}

void recorder_start(struct journal_writer *journal, uint32_t rank, bool has_brackets)
{
    struct anchor now = clock_anchor();
    recorder.ticks_per_second = (double)(now.ticks - recorder.born.ticks) * NS_PER_SECOND /
                                (double)(now.ns - recorder.born.ns);
    recorder.traced = settings_trace_rank(&recorder.settings, rank);
    plugins_watch();
    pthread_mutex_lock(&notes_lock);
    recorder.journal = journal;
    ARRAY_EACH (note, &early_notes.list)
        journal_note(journal, note_copy(note));
    notes_free(&early_notes);
    pthread_mutex_unlock(&notes_lock);
    sites_catch_up();
    regions_catch_up();
    python_start();
    pthread_atfork(NULL, NULL, leave_to_parent);

    const struct settings *settings = &recorder.settings;
    bool waits = has_brackets || settings_have_trigger(settings);
    enum gate_opening opening = settings->all_events == YES  ? OPEN_FOR_ALL
                                : waits                      ? SHUT_UNTIL_STARTED
                                : settings->all_events == NO ? OPEN_FOR_PROFILE
                                                             : OPEN_UNLESS_STOPPED;
    /* An end time alone means: from the start until then. */
    if (settings->end_ns != NO_NUMBER && settings->begin_ns == NO_NUMBER &&
        !settings->steps.first && !has_brackets)
        opening = OPEN_FOR_ALL;
    struct ring *first_ring = thread_ring();
    recorder.init_ticks = clock_ticks();
    gate_switch_on(opening, &first_ring->header->gate, selection_start());
}

void recorder_give_up(void)
{
    __atomic_store_n(&gave_up, true, __ATOMIC_RELAXED);
    gate_switch_off();
}

static void note_lack_of_memory(void *context)
{
    (void)context;
    recorder_note(NOTE(NOTE_OUT_OF_MEMORY));
}

bool recorder_admit_giving_up(void)
{
    static bool noted;
    if (!__atomic_load_n(&gave_up, __ATOMIC_RELAXED))
        return false;
    if (!__atomic_load_n(&noted, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        with_room_on_stack(note_lack_of_memory, NULL);
    return true;
}

void recorder_stop(void)
{
    if (!recorder_admit_giving_up())
        selection_stop();
    regions_end_all(true);
    gate_switch_off();
}
