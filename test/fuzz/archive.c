/* libFuzzer's entry to the analysis. The input chooses events, however senseless; OTF2 writes them,
 * and the analysis must refuse the archive or give figures that add up. Random bytes in the files
 * would exercise only OTF2's decoder. Link with lib/base, lib/analysis and OTF2. */
#include "analysis/report.h"
#include "base/archive_names.h"
#include "base/files.h"

#include <otf2/otf2.h>
#include <stdio.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

enum { RANKS = 3, THREADS = 4, MAX_DEPTH = 8, CONTEXTS = 3 };

static const char *const region_names[] = {
    "step",         "halo",         "MPI_Send",     "MPI_Ssend",        "MPI_Recv",
    "MPI_Isend",    "MPI_Irecv",    "MPI_Wait",     "MPI_Test",         "MPI_Probe",
    "MPI_Iprobe",   "MPI_Wtime",    "MPI_Barrier",  "MPI_Win_post",     "MPI_Win_start",
    "MPI_Win_wait", "MPI_Win_lock", "MPI_Startall", "MPI_Win_complete", "MPI_Neighbor_alltoall"};
static const char *const attribute_names[] = {ATTRIBUTE_CALLS,        ATTRIBUTE_TIME_IN_CALLS,
                                              ATTRIBUTE_PEER,         ATTRIBUTE_TAG,
                                              ATTRIBUTE_COMMUNICATOR, ATTRIBUTE_UNPAIRED};

struct thread {
    OTF2_EvtWriter *events;
    uint64_t now, event_count;
    uint32_t open[MAX_DEPTH], depth;
};

static uint32_t choose(struct cursor *input, uint32_t count)
{
    uint8_t byte = 0;
    cursor_read(input, &byte, 1);
    return byte % count;
}

static void write_record(struct cursor *input, OTF2_EvtWriter *events, uint64_t now)
{
    uint32_t type = choose(input, 14), fields = choose(input, 256);
    uint32_t context = fields % CONTEXTS, peer = fields / 3 % RANKS, request = fields / 9 % 3;
    uint32_t tag = fields / 27 % 2, bytes = fields / 54 % 2 * 1000;
    switch (type) {
    case 0:
        OTF2_EvtWriter_MpiSend(events, NULL, now, peer, context, tag, bytes);
        break;
    case 1:
        OTF2_EvtWriter_MpiRecv(events, NULL, now, peer, context, tag, bytes);
        break;
    case 2:
        OTF2_EvtWriter_MpiIsend(events, NULL, now, peer, context, tag, bytes, request);
        break;
    case 3:
        OTF2_EvtWriter_MpiIrecv(events, NULL, now, peer, context, tag, bytes, request);
        break;
    case 4:
        OTF2_EvtWriter_MpiIsendComplete(events, NULL, now, request);
        break;
    case 5:
        OTF2_EvtWriter_MpiIrecvRequest(events, NULL, now, request);
        break;
    case 6:
        OTF2_EvtWriter_MpiRequestCancelled(events, NULL, now, request);
        break;
    case 7:
        OTF2_EvtWriter_NonBlockingCollectiveRequest(events, NULL, now, request);
        break;
    case 8:
        OTF2_EvtWriter_NonBlockingCollectiveComplete(events, NULL, now, choose(input, 24), context,
                                                     peer, bytes, bytes, request);
        break;
    case 9:
        OTF2_EvtWriter_MpiCollectiveEnd(events, NULL, now, choose(input, 24), context, peer, bytes,
                                        bytes);
        break;
    case 10:
        OTF2_EvtWriter_RmaCollectiveEnd(events, NULL, now, tag, 0, context, peer, 0, 0);
        break;
    case 11:
        OTF2_EvtWriter_RmaGroupSync(events, NULL, now, 0, context, peer + 1);
        break;
    case 12:
        OTF2_EvtWriter_RmaRequestLock(events, NULL, now, context, peer, 0, tag);
        break;
    default:
        OTF2_EvtWriter_RmaReleaseLock(events, NULL, now, context, peer, 0);
        break;
    }
}

static void leave(struct thread *thread, OTF2_AttributeList *attributes)
{
    OTF2_EvtWriter_Leave(thread->events, attributes, thread->now, thread->open[--thread->depth]);
}

static void write_step(struct cursor *input, struct thread *thread, OTF2_AttributeList *attributes)
{
    enum { ENTER, LEAVE, WHOLE_CALL, RECORD, SWITCH, ATTRIBUTE, STEPS };
    uint32_t step = choose(input, STEPS), delay = choose(input, 256);
    thread->now += (uint64_t)(delay % 16) << delay / 16 * 3;
    if ((step == ENTER || step == WHOLE_CALL) && thread->depth < MAX_DEPTH) {
        thread->open[thread->depth] = choose(input, COUNT_OF(region_names));
        OTF2_EvtWriter_Enter(thread->events, attributes, thread->now,
                             thread->open[thread->depth++]);
    }
    if (step == RECORD || step == WHOLE_CALL)
        write_record(input, thread->events, thread->now);
    thread->now += step == WHOLE_CALL ? choose(input, 256) : 0;
    if ((step == LEAVE || step == WHOLE_CALL) && thread->depth)
        leave(thread, attributes);
    if (step == SWITCH)
        OTF2_EvtWriter_MeasurementOnOff(thread->events, NULL, thread->now, 1 + choose(input, 2));
    uint32_t id = step == ATTRIBUTE ? choose(input, COUNT_OF(attribute_names)) : 0;
    if (step == ATTRIBUTE && !OTF2_AttributeList_TestAttributeByID(attributes, id))
        OTF2_AttributeList_AddUint64(attributes, id, (uint64_t)choose(input, 4) << delay % 64);
}

static OTF2_LocationRef location_of(uint32_t thread)
{
    return (uint64_t)(thread / RANKS) << 32 | thread % RANKS;
}

static void write_definitions(OTF2_GlobalDefWriter *writer, const struct thread *threads)
{
    static const uint64_t ranks[] = {0, 1, 2};
    uint32_t string = 0;
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, 0, OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < COUNT_OF(region_names); i++, string++) {
        OTF2_GlobalDefWriter_WriteString(writer, string, region_names[i]);
        OTF2_GlobalDefWriter_WriteRegion(writer, i, string, string, string, 0, OTF2_PARADIGM_MPI, 0,
                                         string, 0, 0);
    }
    for (uint32_t i = 0; i < COUNT_OF(attribute_names); i++, string++) {
        OTF2_GlobalDefWriter_WriteString(writer, string, attribute_names[i]);
        OTF2_GlobalDefWriter_WriteAttribute(writer, i, string, string, OTF2_TYPE_UINT64);
    }
    for (uint32_t i = 0; i < RANKS; i++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, i, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                i / 2, OTF2_UNDEFINED_LOCATION_GROUP);
    for (uint32_t i = 0; i < THREADS; i++)
        OTF2_GlobalDefWriter_WriteLocation(writer, location_of(i), 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           threads[i].event_count, i % RANKS);
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    0, RANKS, ranks);
    /* Everyone; ranks 0 and 1; rank 2. */
    for (uint32_t i = 0; i < 3; i++)
        OTF2_GlobalDefWriter_WriteGroup(writer, i + 1, 0, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, 0, RANKS - i, ranks + i / 2 * 2);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, 0, 1, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteComm(writer, 1, 0, 2, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteInterComm(writer, 2, 0, 2, 3, OTF2_UNDEFINED_COMM, 0);
    for (uint32_t i = 0; i < CONTEXTS; i++)
        OTF2_GlobalDefWriter_WriteRmaWin(writer, i, 0, i, 0);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static void write_archive(const char *folder, struct cursor *input)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    bool is_ours = choose(input, 2);
    if (is_ours)
        OTF2_Archive_SetProperty(archive, PROPERTY_VERSION, "1", true);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    struct thread threads[THREADS] = {0};
    for (uint32_t i = 0; i < THREADS; i++)
        threads[i].events = OTF2_Archive_GetEvtWriter(archive, location_of(i));
    while (input->left)
        write_step(input, &threads[choose(input, THREADS)], attributes);
    for (struct thread *thread = threads; thread < threads + THREADS; thread++) {
        while (is_ours && thread->depth)
            leave(thread, NULL);
        OTF2_EvtWriter_GetNumberOfEvents(thread->events, &thread->event_count);
        OTF2_Archive_CloseEvtWriter(archive, thread->events);
    }
    OTF2_AttributeList_Delete(attributes);
    OTF2_Archive_CloseEvtFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), threads);
    REQUIRE(OTF2_Archive_Close(archive) == OTF2_SUCCESS);
}

static void check_message(void *context, const struct message *message)
{
    REQUIRE(message->arrival_ns >= message->send.begin_ns);
    *(uint64_t *)context += message->recv.thread != TRACE_NONE;
}

static void check_segment(void *context, const struct path_segment *segment)
{
    int64_t *reached_ns = context;
    REQUIRE(segment->begin_ns < segment->end_ns && segment->end_ns <= *reached_ns);
    *reached_ns = segment->begin_ns;
}

static void check_analysis(const struct analysis *analysis)
{
    uint64_t messages = 0;
    int64_t reached_ns = INT64_MAX, found_ns = 0;
    analysis_each_own_message(analysis, check_message, &messages);
    REQUIRE(messages == analysis_caveats(analysis)->messages);
    analysis_each_path_segment(analysis, check_segment, &reached_ns);
    struct wait_report *report = wait_report_make(analysis);
    ARRAY_EACH (rank, &report->ranks) {
        const struct time_split *time = &rank->time;
        REQUIRE(time->wait_ns >= 0 && time->kind_ns[WAIT_UNCLASSIFIED] >= 0);
        REQUIRE(time->wait_ns + time->kind_ns[WAIT_UNCLASSIFIED] <= time->mpi_ns);
        REQUIRE(time->mpi_ns <= time->elapsed_ns);
    }
    ARRAY_EACH (finding, &report->findings)
        found_ns += finding->ns;
    REQUIRE(found_ns == report->total.wait_ns && report->path_ns <= report->total.elapsed_ns);
    wait_report_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = format_text("%s/mpitrace-fuzz-XXXXXX", temporary ? temporary : "/tmp");
    REQUIRE(mkdtemp(folder));
    struct cursor input = cursor_on(bytes, size);
    struct analysis_options options = ANALYSIS_DEFAULTS;
    options.with_messages = true;
    options.max_waits = size % 2;
    if (choose(&input, 2)) {
        options.selection.from_ns = choose(&input, 256);
        options.selection.to_ns = 256 + 16 * choose(&input, 256);
    }
    write_archive(folder, &input);
    struct error error = {0};
    char *anchor = format_text("%s/" ARCHIVE_ANCHOR, folder);
    struct trace *trace = trace_open(anchor, &error);
    free(anchor);
    REQUIRE(trace);
    struct analysis *analysis = analysis_run(trace, &options, &error);
    REQUIRE(analysis || strstr(error.text, folder));
    if (analysis)
        check_analysis(analysis);
    analysis_free(analysis);
    trace_close(trace);
    remove_tree(folder);
    free(folder);
    return 0;
}
