/* Reads one thread's file: its regions, their attributes and its gaps. */
#include "trace/stream.h"

#include <inttypes.h>
#include <unistd.h>

enum { EVENTS_PER_STEP = 1 << 16 };

static OTF2_CallbackCode outcome(const struct stream *stream)
{
    return stream->stopped || stream->fault ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

/* Copying this is much quicker than the string instruction with which compilers clear a span. */
static const struct span blank_span = {.region = TRACE_NONE,
                                       .calls = 1,
                                       .calls_ns = -1,
                                       .peer = TRACE_NONE,
                                       .tag = TRACE_NONE,
                                       .communicator = TRACE_NONE,
                                       .meeting_communicator = TRACE_NONE};

static void end_span(struct stream *stream, struct span *span, int64_t end_ns)
{
    span->end_ns = end_ns;
    if (span->calls_ns < 0)
        span->calls_ns = end_ns - span->begin_ns;
    if (!stream->stopped)
        stream->stopped = !stream->visitor->leave(stream->visitor->context, span);
}

static void report_gap(struct stream *stream, int64_t begin_ns, int64_t end_ns)
{
    struct span gap = blank_span;
    gap.begin_ns = begin_ns;
    gap.depth = stream->open.count;
    stream->in_gap = false;
    end_span(stream, &gap, end_ns);
}

static void start(struct stream *stream, int64_t first_ns)
{
    struct trace_thread *thread = stream->thread;
    stream->started = true;
    stream->now_ns = first_ns;
    if (!stream->has_range || first_ns < thread->begin_ns)
        thread->begin_ns = first_ns;
    if (thread->dropped_calls && thread->begin_ns < thread->dropped_until_ns &&
        thread->dropped_until_ns <= first_ns)
        report_gap(stream, thread->begin_ns, thread->dropped_until_ns);
}

static inline bool advance(struct stream *stream, OTF2_TimeStamp ticks)
{
    int64_t ns;
    if (!ticks_to_ns(stream->trace->reader, ticks, &ns)) {
        stream->fault = "an event's time is out of range";
        return false;
    }
    ns += stream->thread->shift_ns;
    if (!stream->started)
        start(stream, ns);
    if (ns < stream->now_ns) {
        stream->fault = "its time runs backwards";
        return false;
    }
    stream->now_ns = ns;
    if (stream->in_gap)
        report_gap(stream, stream->gap_begin_ns, ns);
    return true;
}

static void read_attributes(struct stream *stream, const OTF2_AttributeList *list,
                            struct span *span)
{
    const struct trace_reader *reader = stream->trace->reader;
    uint64_t peer = UINT64_MAX, bytes = 0;
    uint32_t tag = TRACE_NONE, communicator = TRACE_NONE, site;
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(list); i--;) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value = {0};
        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value);
        switch (ids_find(&reader->attributes, id)) {
        case ATTRIBUTE_IS_SITE:
            site = ids_find(&reader->sites, value.sourceCodeLocationRef);
            span->site = site == TRACE_NONE ? 0 : site;
            break;
        case ATTRIBUTE_IS_CALLS:
            span->calls = value.uint64;
            break;
        case ATTRIBUTE_IS_TIME_IN_CALLS:
            span->calls_ns = value.uint64 < TIME_LIMIT_NS ? (int64_t)value.uint64 : -1;
            break;
        case ATTRIBUTE_IS_UNFINISHED:
            span->unfinished = value.uint8;
            break;
        case ATTRIBUTE_IS_PEER:
            peer = value.uint64;
            break;
        case ATTRIBUTE_IS_TAG:
            tag = value.int64 < 0 ? TRACE_NONE : value.uint64;
            break;
        case ATTRIBUTE_IS_BYTES:
            bytes = value.uint64 - span->implied_bytes;
            break;
        case ATTRIBUTE_IS_COMMUNICATOR:
            communicator = ids_find(&reader->communicators, value.commRef);
            break;
        case ATTRIBUTE_IS_UNPAIRED:
            span->unpaired = value.uint64;
            break;
        case ATTRIBUTE_IS_LOST:
            span->lost = value.uint64;
            break;
        case ATTRIBUTE_IS_AMBIGUOUS:
            span->ambiguous = value.uint64;
            break;
        case ATTRIBUTE_IS_MEETING:
            span->meeting = value.uint64;
            break;
        case ATTRIBUTE_IS_MEETING_COMMUNICATOR:
            span->meeting_communicator = ids_find(&reader->communicators, value.commRef);
            break;
        case ATTRIBUTE_IS_STEP:
            span->step = value.uint64;
            break;
        case ATTRIBUTE_IS_IDLE:
            span->idle_ns = value.uint64 < TIME_LIMIT_NS ? (int64_t)value.uint64 : 0;
            break;
        case ATTRIBUTE_IS_WORK:
            span->work_ns = value.uint64 < TIME_LIMIT_NS ? (int64_t)value.uint64 : 0;
            break;
        default:
            break;
        }
    }
    span->bytes += bytes;
    if (span->communicator == TRACE_NONE) {
        span->communicator = communicator;
        span->peer = world_rank(stream, communicator, peer);
        span->tag = tag;
    }
}

static OTF2_CallbackCode enter(struct stream *stream, OTF2_TimeStamp ticks, uint32_t region,
                               uint32_t site, const OTF2_AttributeList *attributes)
{
    if (region == TRACE_NONE)
        return stream_fault(stream, "an event refers to a region that is not defined");
    int64_t earliest_ns = stream->started && !stream->in_gap ? stream->now_ns : INT64_MAX;
    if (!advance(stream, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    if (region == WHOLE_PROGRAM)
        return outcome(stream);
    uint32_t depth = stream->open.count;
    if (depth == stream->open.capacity)
        (void)ARRAY_PUSH(&stream->open);
    stream->open.count = depth + 1;
    struct span *span = memcpy(&stream->open.items[depth], &blank_span, sizeof *span);
    span->begin_ns = stream->now_ns;
    span->region = region;
    span->depth = depth;
    span->site = site;
    if (OTF2_AttributeList_GetNumberOfElements(attributes))
        read_attributes(stream, attributes, span);
    /* A run of polls is entered late by the work between them. */
    if (span->work_ns && earliest_ns < span->begin_ns) {
        span->begin_ns -= span->work_ns;
        RAISE(span->begin_ns, earliest_ns);
    }
    if (!span->site && depth)
        span->site = site_within(stream->trace, &span[-1]);
    if (stream->visitor->enter)
        stream->visitor->enter(stream->visitor->context, span);
    return outcome(stream);
}

static void close_spans(struct stream *stream, size_t depth)
{
    while (stream->open.count > depth)
        end_span(stream, &stream->open.items[--stream->open.count], stream->now_ns);
}

/* EZTrace leaves its last regions out of order: there a Leave also closes what is open inside. */
static OTF2_CallbackCode leave(struct stream *stream, OTF2_TimeStamp ticks, uint32_t region,
                               const OTF2_AttributeList *attributes)
{
    enum { SEARCH_DEPTH = 16 };
    if (!advance(stream, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    if (region == WHOLE_PROGRAM)
        return outcome(stream);
    size_t count = stream->open.count, limit = stream->trace->is_ours ? 1 : SEARCH_DEPTH;
    for (size_t inward = 1; inward <= count && inward <= limit; inward++) {
        struct span *span = &stream->open.items[count - inward];
        if (span->region != region)
            continue;
        if (OTF2_AttributeList_GetNumberOfElements(attributes))
            read_attributes(stream, attributes, span);
        close_spans(stream, count - inward);
        return outcome(stream);
    }
    return stream->trace->is_ours ? stream_fault(stream, "a region is left that was not entered")
                                  : outcome(stream);
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct stream *stream = context;
    return enter(stream, ticks, ids_find(&stream->trace->reader->regions, region), 0, attributes);
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct stream *stream = context;
    return leave(stream, ticks, ids_find(&stream->trace->reader->regions, region), attributes);
}

static struct calling_context calling_context(const struct stream *stream,
                                              OTF2_CallingContextRef id)
{
    const struct trace_reader *reader = stream->trace->reader;
    uint32_t index = ids_find(&reader->contexts, id);
    return index == TRACE_NONE ? (struct calling_context){.region = TRACE_NONE}
                               : reader->context_list.items[index];
}

static OTF2_CallbackCode on_context_enter(EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                          uint32_t unwind_distance)
{
    struct calling_context called = calling_context(context, id);
    return enter(context, ticks, called.region, called.caller_site, attributes);
}

static OTF2_CallbackCode on_context_leave(EVENT_PARAMETERS, OTF2_CallingContextRef id)
{
    return leave(context, ticks, calling_context(context, id).region, attributes);
}

static OTF2_CallbackCode on_switch(EVENT_PARAMETERS, OTF2_MeasurementMode mode)
{
    struct stream *stream = context;
    if (advance(stream, ticks) && mode == OTF2_MEASUREMENT_OFF) {
        stream->in_gap = true;
        stream->gap_begin_ns = stream->now_ns;
    }
    return outcome(stream);
}

static int64_t sample_ns(const struct trace *trace, const OTF2_AttributeList *attributes)
{
    OTF2_AttributeRef id;
    OTF2_Type type;
    OTF2_AttributeValue value;
    if (OTF2_AttributeList_GetNumberOfElements(attributes) &&
        OTF2_AttributeList_GetAttributeByIndex(attributes, 0, &id, &type, &value) == OTF2_SUCCESS &&
        ids_find(&trace->reader->attributes, id) == ATTRIBUTE_IS_DURATION &&
        value.uint64 < TIME_LIMIT_NS)
        return (int64_t)value.uint64;
    return trace->sample_period_ns;
}

static bool is_in_mpi(const struct stream *stream)
{
    size_t depth = stream->open.count;
    return depth &&
           region_is_mpi(&stream->trace->regions.items[stream->open.items[depth - 1].region]);
}

/* A sample does not move the stream's time, which bounds the start of a run of polls. */
static OTF2_CallbackCode on_sample(EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                   uint32_t unwind_distance, OTF2_InterruptGeneratorRef generator)
{
    struct stream *stream = context;
    uint32_t kind = ids_find(&stream->trace->reader->sample_kinds, generator);
    int64_t end_ns;
    if (kind == TRACE_NONE || (kind != SAMPLE_PREEMPTED && is_in_mpi(stream)))
        return OTF2_CALLBACK_SUCCESS;
    if (!ticks_to_ns(stream->trace->reader, ticks, &end_ns))
        return stream_fault(stream, "an event's time is out of range");
    struct sample sample = {end_ns + stream->thread->shift_ns, sample_ns(stream->trace, attributes),
                            kind, kind == SAMPLE_RUNNING ? calling_context(stream, id).site : 0};
    const struct frame *frame = &stream->trace->sites.items[sample.site];
    if (!*frame->file && !*frame->function)
        sample.site = 0;
    if (sample.ns)
        stream->visitor->sample(stream->visitor->context, &sample);
    return OTF2_CALLBACK_SUCCESS;
}

static char *file_of(const struct trace *trace, const struct location *location, const char *suffix)
{
    return format_text("%s/%" PRIu64 ".%s", trace->reader->stem, location->id, suffix);
}

/* They hold the mappings and clock offsets that OTF2 applies to events. It takes them only once. */
static bool read_local_definitions(struct trace *trace, struct location *location,
                                   struct error *error)
{
    OTF2_Reader *otf2 = trace->reader->otf2;
    SCOPED char *path = file_of(trace, location, "def");
    uint64_t max_records, count = 0;
    location->defined_in = trace->reader->opening;
    trace->reader->locations_opened++;
    /* OTF2's own writers need not make this file, but Score-P's events mean nothing without it. */
    bool is_optional = !trace->reader->is_from_score_p;
    bool is_absent = trace->reader->plain_files && access(path, F_OK) != 0;
    if (!(is_optional && is_absent) && check_archive_file(trace, path, &max_records, error)) {
        OTF2_DefReader *records = OTF2_Reader_GetDefReader(otf2, location->id);
        if (!records ||
            OTF2_Reader_ReadLocalDefinitions(otf2, records, max_records, &count) != OTF2_SUCCESS ||
            count == max_records)
            fail_damaged(error, path, NULL);
        if (records)
            OTF2_Reader_CloseDefReader(otf2, records);
    }
    return !failed(error);
}

static void show_progress(struct trace *trace, uint64_t events)
{
    uint64_t done = trace->reader->events_read += events;
    if (trace->progress && trace->event_count && done <= trace->event_count)
        trace->progress(trace->progress_context, done, trace->event_count);
    if (done >= trace->event_count)
        trace->reader->events_read = 0;
}

static bool read_event_file(struct stream *stream, OTF2_LocationRef location, const char *path,
                            struct error *error)
{
    struct trace *trace = stream->trace;
    OTF2_Reader *otf2 = trace->reader->otf2;
    uint64_t max_records, total = 0, count = EVENTS_PER_STEP;
    if (!check_archive_file(trace, path, &max_records, error))
        return false;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(otf2, location);
    if (!events)
        return fail_damaged(error, path, NULL);
    if (trace->reader->has_one_clock)
        OTF2_EvtReader_ApplyClockOffsets(events, false);
    OTF2_EvtReaderCallbacks *calls = OTF2_EvtReaderCallbacks_New();
    ON_EVENT(Enter, on_enter);
    ON_EVENT(Leave, on_leave);
    ON_EVENT(CallingContextEnter, on_context_enter);
    ON_EVENT(CallingContextLeave, on_context_leave);
    ON_EVENT(MeasurementOnOff, on_switch);
    if (stream->visitor->sample)
        ON_EVENT(CallingContextSample, on_sample);
    set_record_callbacks(calls);
    OTF2_Reader_RegisterEvtCallbacks(otf2, events, calls, stream);
    OTF2_EvtReaderCallbacks_Delete(calls);
    OTF2_ErrorCode code = OTF2_SUCCESS;
    while (code == OTF2_SUCCESS && count == EVENTS_PER_STEP && total <= max_records) {
        code = OTF2_Reader_ReadLocalEvents(otf2, events, EVENTS_PER_STEP, &count);
        total += count;
        show_progress(trace, count);
    }
    OTF2_Reader_CloseEvtReader(otf2, events);
    if (stream->stopped)
        return false;
    if (code != OTF2_SUCCESS)
        return fail_damaged(error, path, stream->fault);
    /* EZTrace states too few events, so only our own count must be exact. */
    uint64_t stated = stream->thread->event_count;
    if (total > max_records || total < stated || (trace->is_ours && total != stated))
        return fail_damaged(error, path, "it does not hold as many events as its definition says");
    if (trace->is_ours && stream->open.count)
        return fail_damaged(error, path, "a region is entered and never left");
    return true;
}

static void finish(struct stream *stream)
{
    struct trace_thread *thread = stream->thread;
    if (!stream->started)
        return;
    ARRAY_EACH (span, &stream->open)
        span->unfinished = region_is_mpi(&stream->trace->regions.items[span->region]);
    close_spans(stream, 0);
    if (!stream->has_range || thread->end_ns < stream->now_ns)
        thread->end_ns = stream->now_ns;
    if (stream->in_gap)
        report_gap(stream, stream->gap_begin_ns, thread->end_ns);
}

bool read_events(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                 struct error *error)
{
    struct location *location = &trace->reader->locations.items[thread];
    struct stream stream = {.trace = trace,
                            .thread = &trace->threads.items[thread],
                            .visitor = visitor,
                            .has_range = location->has_range};
    SCOPED char *path = file_of(trace, location, "evt");
    bool is_empty = !stream.thread->event_count && (trace->is_ours || access(path, F_OK) != 0);
    bool read = is_empty || (refresh_otf2_reader(trace, error) &&
                             (location->defined_in == trace->reader->opening ||
                              read_local_definitions(trace, location, error)) &&
                             read_event_file(&stream, location->id, path, error));
    if (read)
        finish(&stream);
    ARRAY_FREE(&stream.open);
    ids_free(&stream.remote_groups);
    return read && !stream.stopped;
}

bool trace_read_spans(struct trace *trace, uint32_t thread,
                      bool (*visit)(void *context, const struct span *span), void *context,
                      struct error *error)
{
    return read_events(trace, thread, &(struct event_visitor){.leave = visit, .context = context},
                       error);
}
