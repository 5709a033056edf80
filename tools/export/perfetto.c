/* The JSON Trace Event Format, as Perfetto reads it. */
#include "tools/export/export.h"

#include "base/units.h"
#include "report/json.h"
#include "report/path_labels.h"

#include <inttypes.h>

struct writer {
    const struct export_job *job;
    char **names, **sites; /* as JSON, for each region and each site, once it is used */
    const char *separator;
    uint64_t flows, reversed;
    struct call_view last_recv;
    int64_t arrivals; /* so far in that call */
};

static char *encoded(json_t *value, size_t flags)
{
    char *text = json_dumps(value, JSON_STYLE | JSON_COMPACT | flags);
    json_decref(value);
    return text;
}

static const char *name_of(struct writer *writer, uint32_t region)
{
    if (region == TRACE_NONE)
        return "\"not recorded\"";
    if (!writer->names[region])
        writer->names[region] =
            encoded(json_text(writer->job->trace->regions.items[region].name), 0);
    return writer->names[region];
}

static const char *site_members(struct writer *writer, uint32_t index)
{
    if (writer->sites[index])
        return writer->sites[index];
    const struct call_groups *groups = writer->job->trace->groups;
    json_t *members = json_site(&groups->frames[index]);
    if (leading_site(groups, index) != index) {
        SCOPED char *caller = frame_label(leading_frame(groups, index));
        json_object_set_new(members, "caller", json_text(caller));
    }
    if (groups->has_paths) {
        SCOPED char *path = path_label(groups, index);
        json_object_set_new(members, "path", json_text(path));
    }
    writer->sites[index] = encoded(members, JSON_EMBED);
    return writer->sites[index];
}

static void put_microseconds(FILE *out, const char *key, int64_t ns)
{
    fprintf(out, ",\"%s\":%s%" PRId64 ".%03d", key, ns < 0 ? "-" : "", imaxabs(ns) / 1000,
            (int)(imaxabs(ns) % 1000));
}

/* Perfetto follows Linux: thread ids are unique across processes, 0 is the idle task, and a
 * process has the id of its main thread. */
static void open_event(struct writer *writer, char phase, const char *name, uint32_t thread,
                       int64_t ns)
{
    const struct trace *trace = writer->job->trace;
    uint32_t first_thread = trace->ranks.items[trace->threads.items[thread].rank].first_thread;
    fprintf(writer->job->out, "%s{\"ph\":\"%c\",\"name\":%s,\"pid\":%u,\"tid\":%u",
            writer->separator, phase, name, first_thread + 1, thread + 1);
    put_microseconds(writer->job->out, "ts", ns);
    writer->separator = ",\n";
}

/* Takes over the arguments. */
static void close_event(struct writer *writer, json_t *arguments)
{
    fputs(",\"args\":", writer->job->out);
    json_dumpf(arguments, writer->job->out, JSON_STYLE | JSON_COMPACT);
    fputc('}', writer->job->out);
    json_decref(arguments);
}

static void write_track(struct writer *writer, uint32_t index)
{
    const struct trace_thread *thread = &writer->job->trace->threads.items[index];
    const struct trace_rank *rank = &writer->job->trace->ranks.items[thread->rank];
    if (index == rank->first_thread) {
        /* Perfetto shows the id after the name, so the name must not end in the rank's number. */
        SCOPED char *name =
            format_text("rank %u (%s)", thread->rank, *rank->host ? rank->host : "MPI");
        open_event(writer, 'M', "\"process_name\"", index, 0);
        close_event(writer, json_pack("{so}", "name", json_text(name)));
        open_event(writer, 'M', "\"process_sort_index\"", index, 0);
        close_event(writer, json_pack("{sI}", "sort_index", (json_int_t)thread->rank));
    }
    open_event(writer, 'M', "\"thread_name\"", index, 0);
    close_event(writer, json_pack("{so}", "name", json_sprintf("thread %u", thread->number)));
    if (thread->dropped_calls) {
        open_event(writer, 'i', "\"calls dropped before this\",\"s\":\"t\"", index,
                   thread->dropped_until_ns);
        close_event(writer, json_pack("{sI}", "calls", (json_int_t)thread->dropped_calls));
    }
}

static void write_span(void *context, uint32_t thread, const struct span *span)
{
    struct writer *writer = context;
    FILE *out = writer->job->out;
    const struct {
        const char *key;
        uint64_t value, usual;
    } arguments[] = {
        {"bytes", span->bytes, 0},
        {"peer", span->peer, TRACE_NONE},
        {"tag", span->tag, TRACE_NONE},
        {"communicator", span->communicator, TRACE_NONE},
        {"calls", span->calls > 1 ? span->calls : 0, 0},
        {"ns_in_calls", span->calls > 1 ? span->calls_ns : 0, 0},
        {"unfinished", span->unfinished, 0},
        {"unpaired", span->unpaired, 0},
        {"ambiguous", span->ambiguous, 0},
    };
    open_event(writer, 'X', name_of(writer, span->region), thread, span->begin_ns);
    put_microseconds(out, "dur", span->end_ns - span->begin_ns);
    fprintf(out, ",\"cat\":\"%s\",\"args\":{%s", kind_of_span(writer->job->trace, span),
            span->site ? site_members(writer, span->site) : "");
    const char *comma = span->site ? "," : "";
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        if (arguments[i].value != arguments[i].usual) {
            fprintf(out, "%s\"%s\":%" PRIu64, comma, arguments[i].key, arguments[i].value);
            comma = ",";
        }
    if (span->file) {
        SCOPED char *name = encoded(json_text(span->file), 0);
        fprintf(out, "%s\"io_file\":%s", comma, name);
    }
    fputs("}}", out);
}

static bool has_call(const struct selection *selection, const struct call_view *call, int64_t ns)
{
    return selects_rank(selection, call->rank) && selection_touches(selection, ns, call->end_ns);
}

/* Perfetto nests instants that share a time, a row for each, and drops those past 512. So the
 * arrivals in one call lie a nanosecond apart, back from its end. */
static int64_t spread_arrival(struct writer *writer, const struct call_view *recv, int64_t left_ns,
                              int64_t arrival_ns)
{
    if (writer->job->trace->regions.items[recv->at.region].kind != CLASS_COMPLETION)
        return arrival_ns;
    if (recv->thread != writer->last_recv.thread || recv->end_ns != writer->last_recv.end_ns)
        writer->arrivals = 0;
    writer->last_recv = *recv;
    int64_t ns = arrival_ns - writer->arrivals++;
    return ns >= left_ns && ns > recv->begin_ns ? ns : arrival_ns;
}

/* A flow binds to the innermost slice at its time, so its ends keep off the edges, which calls may
 * share. Perfetto points it from the slice that began first, so it ends on an instant inside the
 * receive: bound to the receive itself, a late sender's arrow would point backwards. */
static void write_flow(void *context, const struct message *message)
{
    struct writer *writer = context;
    FILE *out = writer->job->out;
    const struct call_view *send = &message->send, *recv = &message->recv;
    int64_t left_ns = send->begin_ns + (send->end_ns - send->begin_ns > 1);
    int64_t arrival_ns = recv->end_ns - (recv->end_ns > left_ns && recv->end_ns > recv->begin_ns);
    if (!has_call(writer->job->selection, send, send->begin_ns) ||
        !has_call(writer->job->selection, recv, arrival_ns))
        return;
    if (arrival_ns < left_ns) {
        writer->reversed++;
        return;
    }
    arrival_ns = spread_arrival(writer, recv, left_ns, arrival_ns);
    uint64_t id = ++writer->flows;
    open_event(writer, 's', "\"message\"", send->thread, left_ns);
    fprintf(out, ",\"cat\":\"message\",\"id\":%" PRIu64 "}", id);
    open_event(writer, 'i', "\"message\"", recv->thread, arrival_ns);
    fprintf(out,
            ",\"cat\":\"message\",\"s\":\"t\",\"args\":{\"from\":%u,\"tag\":%u,\"bytes\":%" PRIu64
            "}}",
            send->rank, message->tag, message->bytes);
    open_event(writer, 'f', "\"message\"", recv->thread, arrival_ns);
    fprintf(out, ",\"cat\":\"message\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", id);
}

bool write_perfetto(const struct export_job *job, struct error *error)
{
    const struct trace *trace = job->trace;
    struct writer writer = {job, allocate(trace->regions.count, sizeof(char *)),
                            allocate(trace->sites.count, sizeof(char *)), .separator = "\n"};
    if (job->out)
        fputs(PERFETTO_SIGNATURE "\"traceEvents\":[", job->out);
    for (uint32_t thread = 0; job->out && thread < trace->threads.count; thread++)
        if (selects_rank(job->selection, trace->threads.items[thread].rank))
            write_track(&writer, thread);
    bool whole = each_selected_span(job, write_span, &writer, error);
    analysis_each_message(job->analysis, write_flow, &writer);
    if (job->out)
        fputs("\n]}\n", job->out);
    if (writer.reversed)
        say("no flow for %s message%s that the clocks show arriving before leaving",
            format_count((int64_t)writer.reversed).text, plural(writer.reversed));
    free_texts(writer.names, trace->regions.count);
    free_texts(writer.sites, trace->sites.count);
    return whole;
}
