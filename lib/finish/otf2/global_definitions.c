/* Rank 0 writes traces.def and the anchor. docs/archive-format.md has the conventions. */
#include "base/archive_names.h"
#include "finish/names/numbering.h"
#include "finish/otf2/encoder.h"
#include "finish/otf2/locations.h"

#include <inttypes.h>

/* Everything runs twice: first without a writer, to collect the strings, which must come first. */
struct definer {
    const struct finishing_job *job;
    const struct numbering *numbering;
    OTF2_GlobalDefWriter *writer;
    struct names strings;
};

static void collect_only(int unused, ...)
{
    (void)unused;
}

#define DEFINE(Kind, ...)                                                                          \
    (self->writer ? (void)OTF2_GlobalDefWriter_Write##Kind(self->writer, __VA_ARGS__)              \
                  : collect_only(0, __VA_ARGS__))

static OTF2_StringRef string(struct definer *self, const char *text)
{
    return names_add_text(&self->strings, text);
}

static OTF2_StringRef numbered(struct definer *self, const char *noun, uint32_t number)
{
    SCOPED char *text = format_text("%s %" PRIu32, noun, number);
    return string(self, text);
}

static void define_system(struct definer *self)
{
    const struct location_table *table = self->job->locations;
    DEFINE(Paradigm, OTF2_PARADIGM_MPI, string(self, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    DEFINE(SystemTreeNode, 0, string(self, "machine"), string(self, "machine"),
           OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    /* Numbered by their lowest ranks, whatever order they reported in. */
    uint32_t *numbers = allocate(table->nodes.list.count, sizeof *numbers), count = 0;
    for (uint32_t rank = 0; rank < self->job->size; rank++) {
        uint32_t node = table->ranks[rank].node;
        if (!numbers[node]) {
            numbers[node] = ++count;
            DEFINE(SystemTreeNode, count, string(self, names_text(&table->nodes, node)),
                   string(self, "node"), 0);
        }
    }
    for (uint32_t rank = 0; rank < self->job->size; rank++)
        DEFINE(LocationGroup, rank, numbered(self, "MPI Rank", rank),
               OTF2_LOCATION_GROUP_TYPE_PROCESS, numbers[table->ranks[rank].node],
               OTF2_UNDEFINED_LOCATION_GROUP);
    free(numbers);
    ARRAY_EACH (location, &table->list)
        DEFINE(Location, location_id(location->rank, location->thread),
               location->thread ? numbered(self, "Thread", location->thread)
                                : string(self, "Master thread"),
               OTF2_LOCATION_TYPE_CPU_THREAD, location->events, location->rank);
}

static void define_property(struct definer *self, const struct location_report *location,
                            const char *name, uint64_t value)
{
    DEFINE(LocationProperty, location_id(location->rank, location->thread), string(self, name),
           OTF2_TYPE_UINT64, (OTF2_AttributeValue){.uint64 = value});
}

static void define_usage(struct definer *self, const struct location_report *location)
{
    const struct rank_usage *usage = &self->job->locations->ranks[location->rank].usage;
    for (size_t i = 0; i < USAGE_FIGURES; i++)
        if (usage_figure(usage, i))
            define_property(self, location, usage_figure_names[i], usage_figure(usage, i));
    SCOPED char *cores = cores_format(&usage->cores, SIZE_MAX);
    if (*cores)
        DEFINE(LocationProperty, location_id(location->rank, 0), string(self, PROPERTY_CORES),
               OTF2_TYPE_STRING, (OTF2_AttributeValue){.stringRef = string(self, cores)});
}

static void define_generators(struct definer *self)
{
    static const char *const names[] = {[STORED_RUNNING] = GENERATOR_RUNNING,
                                        [STORED_ASLEEP] = GENERATOR_ASLEEP,
                                        [STORED_PREEMPTED] = GENERATOR_PREEMPTED};
    uint64_t period_ns = 0;
    ARRAY_EACH (location, &self->job->locations->list)
        RAISE(period_ns, location->sample_period_ns);
    for (uint32_t i = 0; period_ns && i < COUNT_OF(names); i++)
        DEFINE(InterruptGenerator, i, string(self, names[i]), OTF2_INTERRUPT_GENERATOR_MODE_TIME,
               OTF2_BASE_DECIMAL, -9, period_ns);
}

static void define_location_properties(struct definer *self)
{
    ARRAY_EACH (location, &self->job->locations->list) {
        if (location->events) {
            define_property(self, location, PROPERTY_RECORDED_BEGIN, location->begin_ns);
            define_property(self, location, PROPERTY_RECORDED_END, location->end_ns);
        }
        if (location->dropped_calls) {
            define_property(self, location, PROPERTY_DROPPED_CALLS, location->dropped_calls);
            define_property(self, location, PROPERTY_DROPPED_UNTIL, location->dropped_until_ns);
        }
        if (location->sample_period_ns)
            define_property(self, location, PROPERTY_SAMPLED, 1);
        if (lost_samples(location))
            define_property(self, location, PROPERTY_LOST_SAMPLES, lost_samples(location));
        if (!location->thread)
            define_usage(self, location);
    }
}

static void define_region_as(struct definer *self, OTF2_RegionRef number, const char *name,
                             OTF2_RegionRole role, OTF2_Paradigm paradigm, const char *file)
{
    DEFINE(Region, number, string(self, name), string(self, name), string(self, ""), role, paradigm,
           OTF2_REGION_FLAG_NONE, string(self, file), 0, 0);
}

/* The functions that hold call sites follow the regions that events refer to. */
static void define_regions(struct definer *self, struct map *callers)
{
    static const OTF2_RegionRole roles[ROLES] = {
        [ROLE_LOCAL] = OTF2_REGION_ROLE_FUNCTION,
        [ROLE_OTHER] = OTF2_REGION_ROLE_FUNCTION,
        [ROLE_POINT_TO_POINT] = OTF2_REGION_ROLE_POINT2POINT,
        [ROLE_ANY_REQUEST] = OTF2_REGION_ROLE_POINT2POINT,
        [ROLE_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [ROLE_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
        [ROLE_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
        [ROLE_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL,
        [ROLE_OTHER_COLLECTIVE] = OTF2_REGION_ROLE_COLL_OTHER,
        [ROLE_ONE_SIDED] = OTF2_REGION_ROLE_RMA,
        [ROLE_FILE] = OTF2_REGION_ROLE_FILE_IO,
        [ROLE_FILE_METADATA] = OTF2_REGION_ROLE_FILE_IO_METADATA};
    OTF2_RegionRef count = 0;
    /* Scalasca aborts on an MPI region whose source file is not "MPI". */
    ARRAY_EACH (region, &self->numbering->regions)
        if (region->kind == ENTRY_FUNCTION)
            define_region_as(self, count++, region->name, roles[region->role], OTF2_PARADIGM_MPI,
                             "MPI");
        else
            define_region_as(self, count++, region->name,
                             region->kind == ENTRY_JOB      ? OTF2_REGION_ROLE_FUNCTION
                             : region->kind == ENTRY_MARKER ? OTF2_REGION_ROLE_ARTIFICIAL
                                                            : OTF2_REGION_ROLE_CODE,
                             OTF2_PARADIGM_USER, "");
    ARRAY_EACH (site, &self->numbering->sites) {
        bool added;
        OTF2_RegionRef *number = map_at(callers, &site->function, &added);
        if (added)
            define_region_as(self, *number = count++,
                             *site->function ? site->function : UNNAMED_FUNCTION,
                             OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER,
                             site->line && *site->function ? site->file : "");
    }
}

static void define_frame_number(struct definer *self, uint32_t site, const char *name,
                                uint32_t value)
{
    if (value)
        DEFINE(CallingContextProperty, site, string(self, name), OTF2_TYPE_UINT32,
               (OTF2_AttributeValue){.uint32 = value});
}

/* Each frame has a source location of its own, so the one that an Enter names tells its path. */
static void define_sites(struct definer *self, const struct map *callers)
{
    const struct frame *sites = self->numbering->sites.items;
    for (uint32_t i = 0; i < self->numbering->sites.count; i++)
        DEFINE(SourceCodeLocation, i, string(self, sites[i].file), sites[i].line);
    for (uint32_t i = 0; i < self->numbering->sites.count; i++) {
        struct path_link link = path_link_of(&self->numbering->links, i);
        bool is_sampled = rank_list_contains(&self->numbering->sampled_sites, i);
        DEFINE(CallingContext, i, *(OTF2_RegionRef *)map_find(callers, &sites[i].function), i,
               link.caller == NO_CALLER || is_sampled ? OTF2_UNDEFINED_CALLING_CONTEXT
                                                      : link.caller);
        if (is_sampled && link.caller != NO_CALLER)
            DEFINE(CallingContextProperty, i, string(self, PROPERTY_INLINED_IN),
                   OTF2_TYPE_CALLING_CONTEXT,
                   (OTF2_AttributeValue){.callingContextRef = link.caller});
        define_frame_number(self, i, PROPERTY_LAST_LINE, sites[i].last_line);
        define_frame_number(self, i, PROPERTY_LIBRARY, link.is_library);
        define_frame_number(self, i, PROPERTY_CUT, link.is_cut);
        if (self->numbering->links.list.count)
            DEFINE(CallingContextProperty, i, string(self, PROPERTY_OBJECT), OTF2_TYPE_STRING,
                   (OTF2_AttributeValue){.stringRef = string(self, link.object)});
    }
}

static void define_group(struct definer *self, OTF2_GroupRef number, OTF2_GroupType type,
                         const struct members *members, bool with_world_ranks)
{
    uint64_t *list = self->writer ? allocate(members->count, sizeof *list) : NULL;
    for (int32_t i = 0; list && i < members->count; i++)
        list[i] = members_at(members, i);
    DEFINE(Group, number, string(self, ""), type, OTF2_PARADIGM_MPI,
           with_world_ranks ? OTF2_GROUP_FLAG_GLOBAL_MEMBERS : OTF2_GROUP_FLAG_NONE, members->count,
           list);
    free(list);
}

/* `groups` goes from the hash of the members to the group, so that equal ones are defined once. */
static void define_groups(struct definer *self, struct map *groups)
{
    OTF2_GroupRef count = 0;
    define_group(self, count++, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                 &(struct members){.count = (int32_t)self->job->size, .stride = 1}, false);
    EACH_ARCHIVE_COMM (comm, self->job)
        if (comm->definition.kind == COMM_GROUP)
            define_group(self, count++, OTF2_GROUP_TYPE_COMM_GROUP, &comm->definition.local, false);
    EACH_ARCHIVE_COMM (comm, self->job) {
        const struct members *sides[] = {&comm->definition.local, &comm->definition.remote};
        bool world_ranks = has_world_ranks(self->job, &comm->definition);
        for (int side = 0; comm->definition.kind != COMM_GROUP && side <= (sides[1]->count > 0);
             side++) {
            bool added;
            OTF2_GroupRef *number =
                map_at(groups, &(uint64_t){members_hash(sides[side]) + world_ranks}, &added);
            if (added)
                define_group(self, *number = count++, OTF2_GROUP_TYPE_COMM_GROUP, sides[side],
                             world_ranks);
        }
    }
}

static OTF2_GroupRef group_of(const struct map *groups, const struct members *members,
                              bool world_ranks)
{
    return *(OTF2_GroupRef *)map_find(groups, &(uint64_t){members_hash(members) + world_ranks});
}

static void define_comms(struct definer *self, const struct map *groups)
{
    struct map by_name = MAP_OF(uint64_t, OTF2_CommRef);
    EACH_ARCHIVE_COMM (comm, self->job) {
        const struct comm_definition *definition = &comm->definition;
        if (definition->kind == COMM_GROUP)
            continue;
        const OTF2_CommRef *parent = map_find(&by_name, &definition->parent_name);
        OTF2_StringRef name = definition->label[0] ? string(self, definition->label)
                                                   : numbered(self, "Comm", comm->comm);
        bool world_ranks = has_world_ranks(self->job, definition);
        OTF2_GroupRef group = group_of(groups, &definition->local, world_ranks);
        if (definition->remote.count) {
            DEFINE(InterComm, comm->comm, name, group,
                   group_of(groups, &definition->remote, world_ranks), OTF2_UNDEFINED_COMM,
                   OTF2_COMM_FLAG_NONE);
            continue;
        }
        DEFINE(Comm, comm->comm, name, group, parent ? *parent : OTF2_UNDEFINED_COMM,
               OTF2_COMM_FLAG_NONE);
        *(OTF2_CommRef *)map_at(&by_name, &definition->name, NULL) = comm->comm;
    }
    map_free(&by_name);
    EACH_ARCHIVE_COMM (comm, self->job)
        if (comm->definition.kind == COMM_WINDOW)
            DEFINE(RmaWin, comm->of_its_kind,
                   comm->definition.label[0] ? string(self, comm->definition.label)
                                             : numbered(self, "Window", comm->of_its_kind),
                   comm->comm,
                   comm->creation_recorded ? OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS
                                           : OTF2_RMA_WIN_FLAG_NONE);
}

static void define_attributes(struct definer *self)
{
    static const struct {
        const char *name, *description;
    } attributes[] = {
        [AT_SITE] = {ATTRIBUTE_SITE, "Call site"},
        [AT_CALLS] = {ATTRIBUTE_CALLS, "Unsuccessful polls in this run"},
        [AT_TIME_IN_CALLS] = {ATTRIBUTE_TIME_IN_CALLS, "Nanoseconds inside those polls"},
        [AT_UNFINISHED] = {ATTRIBUTE_UNFINISHED, "The process ended inside this call"},
        [AT_PEER] = {ATTRIBUTE_PEER, "Rank in the communicator; -1 for any"},
        [AT_TAG] = {ATTRIBUTE_TAG, "Tag; -1 for any"},
        [AT_BYTES] = {ATTRIBUTE_BYTES, "Size"},
        [AT_COMMUNICATOR] = {ATTRIBUTE_COMMUNICATOR, "Communicator"},
        [AT_UNPAIRED] = {ATTRIBUTE_UNPAIRED, "Operations with no partner in the archive"},
        [AT_LOST] = {ATTRIBUTE_LOST, "Those of them whose message was not received"},
        [AT_AMBIGUOUS] = {ATTRIBUTE_AMBIGUOUS, "Messages whose order is unknown"},
        [AT_MEETING] = {ATTRIBUTE_MEETING, "The number that this call has on every member"},
        [AT_MEETING_COMMUNICATOR] = {ATTRIBUTE_MEETING_COMMUNICATOR, "Those members"},
        [AT_DURATION] = {ATTRIBUTE_DURATION, "Nanoseconds off the CPU"},
        [AT_STEP] = {ATTRIBUTE_STEP, "The number of the step that begins here"},
        [AT_IDLE_BETWEEN_CALLS] = {ATTRIBUTE_IDLE_BETWEEN_CALLS,
                                   "Nanoseconds of long pauses between polls, off the CPU"},
        [AT_WORK_BETWEEN_CALLS] = {ATTRIBUTE_WORK_BETWEEN_CALLS,
                                   "Nanoseconds of the other long pauses"}};
    for (uint32_t i = 0; i < COUNT_OF(attributes); i++)
        DEFINE(Attribute, i, string(self, attributes[i].name),
               string(self, attributes[i].description), attribute_type(i));
}

static void define_files(struct definer *self)
{
    struct map files = MAP_OF(OTF2_StringRef, bool);
    EACH_ARCHIVE_COMM (comm, self->job) {
        if (comm->definition.kind != COMM_FILE)
            continue;
        if (!files.count)
            DEFINE(IoParadigm, 0, string(self, "MPI-IO"), string(self, "MPI I/O"),
                   OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL,
                   NULL);
        bool added;
        OTF2_StringRef name = string(self, comm->definition.label);
        OTF2_IoFileRef file = map_number(&files, map_at(&files, &name, &added));
        if (added)
            DEFINE(IoRegularFile, file, name, 0);
        DEFINE(IoHandle, comm->of_its_kind, name, file, 0,
               comm->creation_recorded ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED,
               comm->comm, OTF2_UNDEFINED_IO_HANDLE);
        if (!comm->creation_recorded)
            DEFINE(IoPreCreatedHandleState, comm->of_its_kind, comm->definition.access_mode,
                   OTF2_IO_STATUS_FLAG_NONE);
    }
    map_free(&files);
}

static void define_all(struct definer *self)
{
    struct map callers = MAP_OF(const char *, OTF2_RegionRef),
               groups = MAP_OF(uint64_t, OTF2_GroupRef);
    define_system(self);
    define_regions(self, &callers);
    define_groups(self, &groups);
    define_comms(self, &groups);
    define_attributes(self);
    define_sites(self, &callers);
    define_generators(self);
    define_files(self);
    define_location_properties(self);
    map_free(&callers);
    map_free(&groups);
}

static void set_number(OTF2_Archive *archive, const char *name, int64_t value)
{
    SCOPED char *text = format_text("%" PRId64, value);
    OTF2_Archive_SetProperty(archive, name, text, false);
}

static int by_location(const void *left, const void *right)
{
    const struct location_report *a = left, *b = right;
    return ORDER(a->rank, b->rank) ?: ORDER(a->thread, b->thread);
}

static bool write_empty_location(const struct finishing_job *job, uint32_t rank,
                                 struct error *error)
{
    struct event_encoder *encoder = encoder_open(job, rank, error);
    if (!failed(error)) {
        encoder_begin_location(encoder, 0);
        encoder_end_location(encoder);
    }
    encoder_close(encoder);
    return !failed(error);
}

bool write_global_definitions(struct finishing_job *job, const char *folder, struct error *error)
{
    const struct numbering *numbering = job->numbering;
    struct location_table *table = job->locations;
    if (job->rounds.flags & JOB_NO_ARCHIVE)
        return fail(error, "%s", table->failure.text);
    ARRAY_EACH (rank, &table->ranks_without_files)
        if (!write_empty_location(job, *rank, error))
            return false;
    struct definer definer = {.job = job, .numbering = numbering}, *self = &definer;
    ARRAY_SORT(&table->list, by_location);
    uint64_t begin_ns = UINT64_MAX, end_ns = 0;
    ARRAY_EACH (location, &table->list) {
        begin_ns =
            location->events && location->begin_ns < begin_ns ? location->begin_ns : begin_ns;
        RAISE(end_ns, location->end_ns);
    }
    begin_ns = begin_ns <= end_ns ? begin_ns : 0;
    define_all(self);
    struct otf2_output output;
    if (otf2_output_open(&output, job, folder, true, error) &&
        (self->writer = OTF2_Archive_GetGlobalDefWriter(output.archive))) {
        OTF2_Archive_SetCreator(output.archive, PACKAGE_STRING);
        OTF2_Archive_SetDescription(output.archive, numbering->profile.program);
        set_number(output.archive, PROPERTY_VERSION, ARCHIVE_VERSION);
        if (numbering->clock_error_ns >= 0)
            set_number(output.archive, PROPERTY_CLOCK_ERROR, numbering->clock_error_ns);
        if (table->why_no_samples.text)
            OTF2_Archive_SetProperty(output.archive, PROPERTY_NOT_SAMPLED,
                                     table->why_no_samples.text, false);
        if (numbering->profile.recovered)
            OTF2_Archive_SetBoolProperty(output.archive, PROPERTY_RECOVERED, true, false);
        if (numbering->steps.where[0])
            OTF2_Archive_SetProperty(output.archive, PROPERTY_STEP_PLACE, numbering->steps.where,
                                     false);
        if (numbering->steps.only_slow)
            OTF2_Archive_SetBoolProperty(output.archive, PROPERTY_SLOW_STEPS, true, false);
        DEFINE(ClockProperties, NS_PER_SECOND, begin_ns, end_ns - begin_ns,
               numbering->begin_wall_ns + begin_ns);
        for (uint32_t i = 0; i < self->strings.list.count; i++)
            DEFINE(String, i, names_text(&self->strings, i));
        define_all(self);
    }
    names_free(&self->strings);
    return otf2_output_close(&output);
}
