/* The private side of a trace: OTF2's handle, and the way from its ids to our indices. */
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "trace/trace.h"

#include <otf2/otf2.h>

/* Ids are dense in most archives, but EZTrace spreads them over 32 bits. All zeros is empty. */
struct ids {
    ARRAY(uint32_t) small;
    struct map large;
};

void ids_set(struct ids *ids, uint64_t id, uint32_t index);
uint32_t ids_find_large(const struct ids *ids, uint64_t id);
void ids_free(struct ids *ids);

/* TRACE_NONE if it was not set. */
static inline uint32_t ids_find(const struct ids *ids, uint64_t id)
{
    return id < ids->small.count ? ids->small.items[id] : ids_find_large(ids, id);
}

/* In place of an index, for the region that we put around each bracket. It makes no span. */
#define WHOLE_PROGRAM (TRACE_NONE - 1)

struct trace_group {
    ARRAY(uint32_t) ranks;
    bool is_self;
    bool events_use_world_ranks;
};

enum attribute_meaning {
    ATTRIBUTE_IS_SITE,
    ATTRIBUTE_IS_CALLS,
    ATTRIBUTE_IS_TIME_IN_CALLS,
    ATTRIBUTE_IS_UNFINISHED,
    ATTRIBUTE_IS_PEER,
    ATTRIBUTE_IS_TAG,
    ATTRIBUTE_IS_BYTES,
    ATTRIBUTE_IS_COMMUNICATOR,
    ATTRIBUTE_IS_UNPAIRED,
    ATTRIBUTE_IS_LOST,
    ATTRIBUTE_IS_AMBIGUOUS,
    ATTRIBUTE_IS_MEETING,
    ATTRIBUTE_IS_MEETING_COMMUNICATOR,
    ATTRIBUTE_IS_IDLE,
    ATTRIBUTE_IS_WORK,
    ATTRIBUTE_IS_STEP,
    ATTRIBUTE_IS_DURATION,
};

struct calling_context {
    uint32_t region, site, caller_site;
};

struct location {
    OTF2_LocationRef id;
    bool has_range;
    uint32_t defined_in; /* the opening that has its local definitions */
};

struct trace_reader {
    OTF2_Reader *otf2;
    char *stem;       /* the anchor's path without ".otf2" */
    bool plain_files; /* as opposed to SION containers */
    bool is_from_score_p;
    bool has_one_clock; /* so its ClockOffset records hold nothing but errors of measurement */
    struct names texts;
    struct ids regions, sites, communicators, groups, windows, attributes, contexts;
    struct ids files;        /* from an IoHandle to its name among the texts */
    struct ids sample_kinds; /* by InterruptGenerator */
    ARRAY(struct trace_group) group_list;
    ARRAY(uint32_t) window_communicators;
    ARRAY(struct calling_context) context_list;
    ARRAY(uint32_t) region_sites;     /* stand-ins for calls made in a region without a call site */
    ARRAY(struct location) locations; /* by thread */
    bool has_paths, is_finding_paths;
    bool is_instrumented; /* by another tracer, whose compiler made functions into regions */
    struct map nestings;  /* there: from a span's site and region to the site of those inside */
    uint64_t offset_ticks;
    double ns_per_tick;
    uint64_t events_read;
    uint32_t opening, locations_opened; /* which OTF2_Reader this is, from 1, and its use */
    struct outlines *outlines;          /* or NULL */
};

/* Times stay within this, so that no difference or shift overflows. */
#define TIME_LIMIT_NS (INT64_C(1) << 61)

/* Returns false if the time is out of all bounds. */
static inline bool ticks_to_ns(const struct trace_reader *reader, uint64_t ticks, int64_t *ns)
{
    int64_t since = (int64_t)(ticks - reader->offset_ticks);
    double scaled = (double)since * reader->ns_per_tick;
    if (scaled <= -(double)TIME_LIMIT_NS || scaled >= (double)TIME_LIMIT_NS)
        return false;
    *ns = reader->ns_per_tick == 1 ? since : (int64_t)scaled;
    return true;
}

bool read_definitions(struct trace *trace, struct error *error);

/* In these, site 0 stands for no caller and for no source location. */
uint32_t add_site(struct trace *trace, struct frame frame, uint32_t caller);
struct calling_context add_context(struct trace *trace, uint32_t region, uint32_t source,
                                   uint32_t caller);
/* For a span that names no site of its own. */
uint32_t site_within(struct trace *trace, const struct span *outer);
/* Once events can be read. */
void complete_paths(struct trace *trace);

/* Before each thread is read. It may begin a new opening. */
bool refresh_otf2_reader(struct trace *trace, struct error *error);

/* OTF2 reads past the end of a cut file without noticing, so check that a file ends as OTF2 ends
 * them. Gives a bound on the number of its records. */
bool check_archive_file(const struct trace *trace, const char *path, uint64_t *max_records,
                        struct error *error);
/* Fails with "PATH is damaged: ...", where a NULL reason means OTF2's own last complaint. */
bool fail_damaged(struct error *error, const char *path, const char *reason);
