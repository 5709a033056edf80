#include "settings/settings.h"

#include "settings/types.h"

enum { HPCT_RANK_LIMIT = 256, DEFAULT_THROTTLE = 100000 };
/* A prime, so that samples do not keep time with a program's steps. */
enum { DEFAULT_SAMPLE_RATE = 97 };
enum { DEFAULT_RING_BYTES = 1 << 20, DEFAULT_KEPT_BYTES = 8 << 20 };

#define FIELD(name) offsetof(struct settings, name)

const struct setting setting_table[] = {
    {"TRACE_DIR", "dir", &folder_type, FIELD(dir),
     "where the run folder and its links go; created if missing (default: the current folder)"},
    {"TRACE_ALL_EVENTS", "all-events", &switch_type, FIELD(all_events),
     "with yes, record from MPI_Init on; with no, trace only inside brackets (default: only "
     "brackets if the program has any or a trigger is set, else all)"},
    {"TRACE_BEGIN_TIME", "begin-time", &seconds_type, FIELD(begin_ns),
     "start recording this long after MPI_Init"},
    {"TRACE_END_TIME", "end-time", &seconds_type, FIELD(end_ns),
     "stop recording this long after MPI_Init"},
    {"TRACE_STEPS", "steps", &steps_type, FIELD(steps),
     "record from the entry to visit 100 up to the entry to visit 111 of an MPI function, of a "
     "line, of a named region, or of the first MPI call in or below a function of the program: "
     "MPI_Allreduce:100-110, solver.f90:212:100-110 or exchange:100-110. With 100- it records to "
     "the end. After enter=, calls in a row that are made at or below the place are one visit. "
     "mpitrace steps finds a program's place and numbers"},
    {"TRACE_SLOW_STEPS", "slow-steps", &slow_steps_type, FIELD(slow_steps),
     "trace only the slow steps, their neighbours and one usual step, and profile all. WHERE is as "
     "in TRACE_STEPS, and LIMIT is a time or a multiple of the usual step: MPI_Allreduce:100ms, "
     "solver.f90:212:2x or exchange (default: 3x)"},
    {"TRACE_ALL_TASKS", "all-tasks", &switch_type, FIELD(all_tasks),
     "with yes, trace every rank, whatever the limits below; with no, ranks 0-255 unless a limit "
     "is set (default: yes, unless a limit is set). Every rank is always profiled"},
    {"MAX_TRACE_RANK", "max-trace-rank", &number_type, FIELD(rank_limit),
     "trace the ranks below N"},
    {"TRACE_MIN_RANK", "min-rank", &number_type, FIELD(min_rank), "the lowest rank to trace"},
    {"TRACE_MAX_RANK", "max-rank", &number_type, FIELD(max_rank), "the highest rank to trace"},
    {"TRACE_RANKS", "ranks", &ranks_type, FIELD(ranks), "the ranks to trace, such as 0-15,64"},
    {"TRACE_DISABLE_LIST", "disable-list", &functions_type, FIELD(disabled),
     "functions or groups to profile but not trace; the groups are p2p, poll, collective, comm, "
     "rma, io, environment and local"},
    {"TRACE_THROTTLE", "throttle", &number_type, FIELD(throttle),
     "after this many short local calls, short regions or markers from one site in one thread, "
     "only profile it; 0 is never (default: 100000)"},
    {"TRACE_CALL_PATHS", "call-paths", &switch_type, FIELD(call_paths),
     "record each call's whole path, and not only its site (default: yes)"},
    {"TRACE_SAMPLE_RATE", "sample-rate", &rate_type, FIELD(sample_rate),
     "samples of the code between MPI calls for each second of CPU time, up to 10000; 0 is none "
     "(default: 97)"},
    {"TRACEBACK_LEVEL", "traceback-level", &level_type, FIELD(traceback_level),
     "charge a call to the Nth caller above its call site (default: 0)"},
    {"OUTPUT_ALL_RANKS", "output-all-ranks", &switch_type, FIELD(output_all_ranks),
     "write mpi_profile.N for every rank"},
    {"SAVE_ALL_TASKS", "save-all-tasks", &switch_type, FIELD(save_all_tasks),
     "the same as OUTPUT_ALL_RANKS"},
    {"SAVE_LIST", "save-list", &ranks_type, FIELD(save_list),
     "also write mpi_profile.N for these ranks"},
    {"TRACE_SEND_PATTERN", "send-pattern", &switch_type, FIELD(send_pattern),
     "also write the rank-to-rank matrix of messages and bytes"},
    {"TRACE_BUFFER_SIZE", "buffer-size", &ring_size_type, FIELD(buffer_bytes),
     "the size of a thread's ring; a full ring spills to disk and loses nothing (default: 1M, or "
     "8M with TRACE_KEEP_LAST or TRACE_SLOW_STEPS)"},
    {"MAX_TRACE_EVENTS", "max-trace-events", &call_count_type, FIELD(max_events),
     "the same in typical calls, if TRACE_BUFFER_SIZE is not set"},
    {"TRACE_KEEP_LAST", "keep-last", &switch_type, FIELD(keep_last),
     "flight recorder: never spill, and keep only the ring's newest calls"},
    {"TRACE_MAX_SIZE", "max-size", &size_type, FIELD(max_bytes),
     "the job's disk budget, journal and archive together; past its share a rank keeps its newest "
     "calls (default: a quarter of the free space, at most 100G)"},
    {"TRACE_RING_DIR", "ring-dir", &folder_type, FIELD(ring_dir),
     "has no effect, since rings are in shared memory"},
    {"TRACE_STANDALONE", "standalone", &switch_type, FIELD(standalone),
     "send no message, so that only some ranks need load the library; mpitrace recover then joins "
     "the parts"},
    {"TRACE_PIGGYBACK", "piggyback", &switch_type, FIELD(piggyback),
     "let a receiver ask for the sender's call site with MT_get_sender"},
    {"TRACE_CYCLE_COUNTER", "cycle-counter", &switch_type, FIELD(cycle_counter),
     "with no, use the monotonic clock even where the kernel trusts the cycle counter"},
    {0}};

void settings_encode_environment(struct buffer *encoded)
{
    static const char blanks[] = " \t\r\n";
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        const char *raw = getenv(setting->name);
        SCOPED char *value = copy_text(raw ? raw + strspn(raw, blanks) : "");
        for (size_t size = strlen(value); size && strchr(blanks, value[size - 1]); size--)
            value[size - 1] = '\0';
        buffer_put_text(encoded, value);
    }
}

static bool has_rank_limit(const struct settings *settings)
{
    return settings->rank_limit != NO_NUMBER || settings->min_rank ||
           settings->max_rank != NO_NUMBER || settings->ranks.count;
}

/* Puts contradicting values back to their defaults. */
static const char *next_contradiction(struct settings *settings)
{
    if (settings->begin_ns != NO_NUMBER && settings->end_ns <= settings->begin_ns) {
        settings->end_ns = NO_NUMBER;
        return "bad TRACE_END_TIME: it must be later than TRACE_BEGIN_TIME";
    }
    if (settings->min_rank > settings->max_rank) {
        settings->max_rank = NO_NUMBER;
        return "bad TRACE_MAX_RANK: it must not be below TRACE_MIN_RANK";
    }
    if (settings->slow_steps.steps.where && (settings->steps.where || settings->keep_last == YES)) {
        settings->slow_steps = (struct slow_steps){0};
        return settings->steps.where
                   ? "bad TRACE_SLOW_STEPS: it cannot be combined with TRACE_STEPS"
                   : "bad TRACE_SLOW_STEPS: it cannot be combined with TRACE_KEEP_LAST";
    }
    return NULL;
}

bool settings_decode(struct settings *settings, struct cursor *encoded,
                     void (*complain)(const char *problem))
{
    *settings = (struct settings){.rank_limit = NO_NUMBER,
                                  .max_rank = NO_NUMBER,
                                  .begin_ns = NO_NUMBER,
                                  .end_ns = NO_NUMBER,
                                  .throttle = DEFAULT_THROTTLE,
                                  .sample_rate = DEFAULT_SAMPLE_RATE};
    bool sound = true;
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        const char *value = cursor_text(encoded);
        struct error error = {0};
        if (!value[0] || setting->type->parse(value, (char *)settings + setting->offset, &error))
            continue;
        SCOPED char *problem =
            format_text("bad %s \"%.200s\": %s", setting->name, value, error.text);
        if (complain)
            complain(problem);
        sound = false;
    }
    for (const char *problem; (problem = next_contradiction(settings)); sound = false)
        if (complain)
            complain(problem);
    if (settings_keep_only_slow_steps(settings))
        settings->steps = settings->slow_steps.steps;
    return sound;
}

bool settings_read_environment(struct settings *settings, void (*complain)(const char *problem))
{
    struct buffer encoded = {0};
    settings_encode_environment(&encoded);
    struct cursor cursor = cursor_on(encoded.bytes, encoded.size);
    bool sound = settings_decode(settings, &cursor, complain);
    buffer_free(&encoded);
    return sound;
}

bool settings_trace_rank(const struct settings *settings, uint32_t rank)
{
    if (settings->all_tasks == YES)
        return true;
    if (!has_rank_limit(settings))
        return settings->all_tasks == UNSET || rank < HPCT_RANK_LIMIT;
    return rank < settings->rank_limit && rank >= settings->min_rank &&
           rank <= settings->max_rank &&
           (!settings->ranks.count || rank_list_contains(&settings->ranks, rank));
}

uint64_t settings_ring_bytes(const struct settings *settings)
{
    if (settings->buffer_bytes)
        return settings->buffer_bytes;
    if (settings->max_events)
        return settings->max_events * BYTES_PER_CALL;
    return settings->keep_last == YES || settings_keep_only_slow_steps(settings)
               ? DEFAULT_KEPT_BYTES
               : DEFAULT_RING_BYTES;
}

bool settings_have_trigger(const struct settings *settings)
{
    return settings->begin_ns != NO_NUMBER || settings->end_ns != NO_NUMBER ||
           settings->steps.first;
}
