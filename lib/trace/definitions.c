/* Turns an archive's global definitions into the arrays of a trace. */
#include "base/archive_names.h"
#include "base/clock.h"
#include "sites/own_code.h"
#include "trace/events.h"
#include "trace/ranks.h"

#define CONTINUE OTF2_CALLBACK_SUCCESS
#define SCORE_P_OBJECT "EXECUTABLE/SHARED OBJECT"

/* What is needed only until every definition has been seen. */
struct gathered_definitions {
    struct trace *trace;
    struct trace_reader *reader;
    struct ids strings, nodes, process_ids, regions_by_name, file_names;
    struct stated_job job;
};

static uint32_t text_index(const struct gathered_definitions *all, OTF2_StringRef string)
{
    uint32_t index = ids_find(&all->strings, string);
    return index == TRACE_NONE ? names_add_text(&all->reader->texts, "") : index;
}

static const char *text_of(const struct gathered_definitions *all, OTF2_StringRef string)
{
    return names_text(&all->reader->texts, text_index(all, string));
}

static OTF2_CallbackCode on_clock(void *context, uint64_t ticks_per_second, uint64_t offset,
                                  uint64_t length, uint64_t date)
{
    struct gathered_definitions *all = context;
    all->trace->date_s = date == OTF2_UNDEFINED_TIMESTAMP ? 0 : (int64_t)(date / NS_PER_SECOND);
    all->reader->offset_ticks = offset;
    all->reader->ns_per_tick = ticks_per_second ? NS_PER_SECOND / (double)ticks_per_second : 0;
    return CONTINUE;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef id, const char *text)
{
    struct gathered_definitions *all = context;
    ids_set(&all->strings, id, names_add_text(&all->reader->texts, text));
    return CONTINUE;
}

static OTF2_CallbackCode on_attribute(void *context, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    static const char *const names[] = {
        [ATTRIBUTE_IS_CALLS] = ATTRIBUTE_CALLS,
        [ATTRIBUTE_IS_TIME_IN_CALLS] = ATTRIBUTE_TIME_IN_CALLS,
        [ATTRIBUTE_IS_UNFINISHED] = ATTRIBUTE_UNFINISHED,
        [ATTRIBUTE_IS_PEER] = ATTRIBUTE_PEER,
        [ATTRIBUTE_IS_TAG] = ATTRIBUTE_TAG,
        [ATTRIBUTE_IS_BYTES] = ATTRIBUTE_BYTES,
        [ATTRIBUTE_IS_COMMUNICATOR] = ATTRIBUTE_COMMUNICATOR,
        [ATTRIBUTE_IS_UNPAIRED] = ATTRIBUTE_UNPAIRED,
        [ATTRIBUTE_IS_LOST] = ATTRIBUTE_LOST,
        [ATTRIBUTE_IS_AMBIGUOUS] = ATTRIBUTE_AMBIGUOUS,
        [ATTRIBUTE_IS_MEETING] = ATTRIBUTE_MEETING,
        [ATTRIBUTE_IS_MEETING_COMMUNICATOR] = ATTRIBUTE_MEETING_COMMUNICATOR,
        [ATTRIBUTE_IS_IDLE] = ATTRIBUTE_IDLE_BETWEEN_CALLS,
        [ATTRIBUTE_IS_STEP] = ATTRIBUTE_STEP,
        [ATTRIBUTE_IS_WORK] = ATTRIBUTE_WORK_BETWEEN_CALLS,
        [ATTRIBUTE_IS_DURATION] = ATTRIBUTE_DURATION,
    };
    struct gathered_definitions *all = context;
    if (type == OTF2_TYPE_SOURCE_CODE_LOCATION)
        ids_set(&all->reader->attributes, id, ATTRIBUTE_IS_SITE);
    for (uint32_t i = 0; all->trace->is_ours && i < COUNT_OF(names); i++)
        if (names[i] && !strcmp(names[i], text_of(all, name)))
            ids_set(&all->reader->attributes, id, i);
    return CONTINUE;
}

static OTF2_CallbackCode on_node(void *context, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    struct gathered_definitions *all = context;
    ids_set(&all->nodes, id, name);
    return CONTINUE;
}

static OTF2_CallbackCode on_process(void *context, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    struct gathered_definitions *all = context;
    ids_set(&all->process_ids, id, all->job.processes.count);
    *ARRAY_PUSH(&all->job.processes) = (struct stated_process){
        .node = node, .rank = TRACE_NONE, .host = text_of(all, ids_find(&all->nodes, node))};
    return CONTINUE;
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t event_count,
                                     OTF2_LocationGroupRef group)
{
    struct gathered_definitions *all = context;
    uint32_t process = ids_find(&all->process_ids, group), index = all->job.locations.count;
    if (type != OTF2_LOCATION_TYPE_CPU_THREAD || process == TRACE_NONE ||
        id == OTF2_UNDEFINED_LOCATION || ids_find(&all->job.location_ids, id) != TRACE_NONE)
        return CONTINUE;
    ids_set(&all->job.location_ids, id, index);
    *ARRAY_PUSH(&all->job.locations) = (struct stated_location){
        .id = id, .process = process, .rank = TRACE_NONE, .order = 1, .event_count = event_count};
    return CONTINUE;
}

static OTF2_CallbackCode on_location_property(void *context, OTF2_LocationRef id,
                                              OTF2_StringRef name, OTF2_Type type,
                                              OTF2_AttributeValue value)
{
    struct gathered_definitions *all = context;
    uint32_t index = ids_find(&all->job.location_ids, id);
    if (index == TRACE_NONE)
        return CONTINUE;
    struct stated_location *location = &all->job.locations.items[index];
    struct rank_usage *usage = &all->job.processes.items[location->process].usage;
    if (type == OTF2_TYPE_STRING && !strcmp(text_of(all, name), PROPERTY_CORES))
        usage->cores = cores_parse(text_of(all, value.stringRef));
    if (type != OTF2_TYPE_UINT64)
        return CONTINUE;
    for (size_t i = 0; i < USAGE_FIGURES; i++)
        if (!strcmp(usage_figure_names[i], text_of(all, name)))
            usage_set_figure(usage, i, value.uint64);
    const struct {
        const char *name;
        uint64_t *target;
    } properties[] = {{PROPERTY_RECORDED_BEGIN, &location->begin_ticks},
                      {PROPERTY_RECORDED_END, &location->end_ticks},
                      {PROPERTY_DROPPED_CALLS, &location->dropped_calls},
                      {PROPERTY_SAMPLED, &location->is_sampled},
                      {PROPERTY_LOST_SAMPLES, &location->lost_samples},
                      {PROPERTY_DROPPED_UNTIL, &location->dropped_until_ticks}};
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (!strcmp(properties[i].name, text_of(all, name))) {
            *properties[i].target = value.uint64;
            location->has_range |= properties[i].target == &location->end_ticks;
        }
    return CONTINUE;
}

static bool awaits_threads(OTF2_RegionRole role, OTF2_Paradigm paradigm)
{
    return paradigm != OTF2_PARADIGM_MPI &&
           (role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER ||
            role == OTF2_REGION_ROLE_TASK_WAIT || role == OTF2_REGION_ROLE_THREAD_WAIT);
}

/* Regions of one name and kind become one, since EZTrace defines each again for every rank. */
static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    struct gathered_definitions *all = context;
    struct trace *trace = all->trace;
    if (trace->is_ours && paradigm == OTF2_PARADIGM_USER && role == OTF2_REGION_ROLE_FUNCTION) {
        ids_set(&all->reader->regions, id, WHOLE_PROGRAM);
        return CONTINUE;
    }
    struct trace_region region = {.name = text_of(all, name),
                                  .awaits_threads = awaits_threads(role, paradigm)};
    /* EZTrace gives MPI functions the user's paradigm. */
    bool may_be_mpi =
        paradigm == OTF2_PARADIGM_MPI ||
        (!trace->is_ours && paradigm == OTF2_PARADIGM_USER && role == OTF2_REGION_ROLE_FUNCTION);
    bool is_marker = trace->is_ours && role == OTF2_REGION_ROLE_ARTIFICIAL;
    uint64_t key = (uint64_t)text_index(all, name) << 2 | may_be_mpi << 1 | is_marker;
    uint32_t index = ids_find(&all->regions_by_name, key);
    if (index == TRACE_NONE) {
        struct function_traits function = traits_of_function(may_be_mpi ? region.name : "");
        region.kind = is_marker && !function.class ? CLASS_MARKER : function.class;
        region.traits = function.traits;
        region.is_library =
            is_library_by_name(&(struct frame){text_of(all, file), region.name, 0, 0});
        all->reader->is_instrumented |= !trace->is_ours && paradigm == OTF2_PARADIGM_COMPILER;
        index = trace->regions.count;
        ids_set(&all->regions_by_name, key, index);
        *ARRAY_PUSH(&trace->regions) = region;
        bool stands_in = !trace->is_ours && region.kind == CLASS_NOT_MPI;
        *ARRAY_PUSH(&all->reader->region_sites) =
            stands_in ? add_site(trace, (struct frame){"", region.name, 0, 0}, 0) : 0;
    }
    ids_set(&all->reader->regions, id, index);
    return CONTINUE;
}

static OTF2_CallbackCode on_source_location(void *context, OTF2_SourceCodeLocationRef id,
                                            OTF2_StringRef file, uint32_t line)
{
    struct gathered_definitions *all = context;
    struct frame frame = {text_of(all, file), "", line, 0};
    ids_set(&all->reader->sites, id, add_site(all->trace, frame, 0));
    return CONTINUE;
}

static OTF2_CallbackCode on_calling_context(void *context, OTF2_CallingContextRef id,
                                            OTF2_RegionRef region_id,
                                            OTF2_SourceCodeLocationRef site_id,
                                            OTF2_CallingContextRef parent_id)
{
    struct gathered_definitions *all = context;
    struct trace_reader *reader = all->reader;
    uint32_t region = ids_find(&reader->regions, region_id);
    uint32_t site = ids_find(&reader->sites, site_id);
    uint32_t parent = ids_find(&reader->contexts, parent_id);
    if (region >= WHOLE_PROGRAM)
        return CONTINUE;
    struct calling_context added =
        add_context(all->trace, region, site == TRACE_NONE ? 0 : site,
                    parent == TRACE_NONE ? 0 : reader->context_list.items[parent].site);
    ids_set(&reader->contexts, id, reader->context_list.count);
    *ARRAY_PUSH(&reader->context_list) = added;
    return CONTINUE;
}

static OTF2_CallbackCode on_context_property(void *context, OTF2_CallingContextRef id,
                                             OTF2_StringRef name, OTF2_Type type,
                                             OTF2_AttributeValue value)
{
    struct gathered_definitions *all = context;
    uint32_t index = ids_find(&all->reader->contexts, id);
    if (index == TRACE_NONE)
        return CONTINUE;
    uint32_t site = all->reader->context_list.items[index].site;
    /* An MPI function's context has no frame of its own. */
    if (site == all->reader->context_list.items[index].caller_site)
        return CONTINUE;
    const char *property = text_of(all, name);
    struct path_link *link = &all->trace->links.list.items[site];
    if (type == OTF2_TYPE_STRING && !strcmp(property, PROPERTY_OBJECT)) {
        link->object = text_of(all, value.stringRef);
        all->reader->has_paths = true;
    } else if (type == OTF2_TYPE_STRING && !strcmp(property, SCORE_P_OBJECT)) {
        link->object = text_of(all, value.stringRef);
    } else if (type == OTF2_TYPE_UINT32 && !strcmp(property, PROPERTY_LAST_LINE)) {
        all->trace->sites.items[site].last_line = value.uint32;
    } else if (type == OTF2_TYPE_UINT32 && !strcmp(property, PROPERTY_LIBRARY)) {
        link->is_library = value.uint32;
    } else if (type == OTF2_TYPE_UINT32 && !strcmp(property, PROPERTY_CUT)) {
        link->is_cut = value.uint32;
    } else if (type == OTF2_TYPE_CALLING_CONTEXT && !strcmp(property, PROPERTY_INLINED_IN)) {
        uint32_t outer = ids_find(&all->reader->contexts, value.callingContextRef);
        if (outer != TRACE_NONE && all->reader->context_list.items[outer].site < site)
            link->caller = all->reader->context_list.items[outer].site ?: NO_CALLER;
    }
    return CONTINUE;
}

/* Samples that count something other than time, such as cycles, are passed over. */
static OTF2_CallbackCode on_generator(void *context, OTF2_InterruptGeneratorRef id,
                                      OTF2_StringRef name, OTF2_InterruptGeneratorMode mode,
                                      OTF2_Base base, int64_t exponent, uint64_t period)
{
    struct gathered_definitions *all = context;
    if (mode != OTF2_INTERRUPT_GENERATOR_MODE_TIME || base != OTF2_BASE_DECIMAL || exponent < -9 ||
        exponent > 0 || !period || period > UINT32_MAX)
        return CONTINUE;
    enum sample_kind kind = !strcmp(text_of(all, name), GENERATOR_ASLEEP)      ? SAMPLE_ASLEEP
                            : !strcmp(text_of(all, name), GENERATOR_PREEMPTED) ? SAMPLE_PREEMPTED
                                                                               : SAMPLE_RUNNING;
    ids_set(&all->reader->sample_kinds, id, kind);
    for (; exponent > -9; exponent--)
        period *= 10;
    if (kind == SAMPLE_RUNNING)
        all->trace->sample_period_ns = (int64_t)period;
    return CONTINUE;
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    struct gathered_definitions *all = context;
    if (paradigm != OTF2_PARADIGM_MPI)
        return CONTINUE;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && !all->job.world.count) {
        for (uint32_t i = 0; i < count; i++)
            *ARRAY_PUSH(&all->job.world) = members[i];
    } else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
        ids_set(&all->reader->groups, id, all->reader->group_list.count);
        struct trace_group *group = ARRAY_PUSH(&all->reader->group_list);
        group->is_self = type == OTF2_GROUP_TYPE_COMM_SELF;
        group->events_use_world_ranks = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
        for (uint32_t i = 0; i < count; i++)
            *ARRAY_PUSH(&group->ranks) = members[i] < TRACE_NONE ? members[i] : TRACE_NONE;
    }
    return CONTINUE;
}

static OTF2_CallbackCode on_inter_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                               OTF2_GroupRef first, OTF2_GroupRef second,
                                               OTF2_CommRef common, OTF2_CommFlag flags)
{
    struct gathered_definitions *all = context;
    struct trace_communicator communicator = {
        text_of(all, name),
        {ids_find(&all->reader->groups, first), ids_find(&all->reader->groups, second)}};
    if (communicator.groups[0] != TRACE_NONE) {
        ids_set(&all->reader->communicators, id, all->trace->communicators.count);
        *ARRAY_PUSH(&all->trace->communicators) = communicator;
    }
    return CONTINUE;
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags)
{
    return on_inter_communicator(context, id, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_window(void *context, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef communicator_id, OTF2_RmaWinFlag flags)
{
    struct trace_reader *reader = ((struct gathered_definitions *)context)->reader;
    uint32_t communicator = ids_find(&reader->communicators, communicator_id);
    if (communicator != TRACE_NONE) {
        ids_set(&reader->windows, id, reader->window_communicators.count);
        *ARRAY_PUSH(&reader->window_communicators) = communicator;
    }
    return CONTINUE;
}

static OTF2_CallbackCode on_file(void *context, OTF2_IoFileRef id, OTF2_StringRef name,
                                 OTF2_SystemTreeNodeRef scope)
{
    struct gathered_definitions *all = context;
    ids_set(&all->file_names, id, text_index(all, name));
    return CONTINUE;
}

static OTF2_CallbackCode on_file_handle(void *context, OTF2_IoHandleRef id, OTF2_StringRef name,
                                        OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                        OTF2_IoHandleFlag flags, OTF2_CommRef communicator,
                                        OTF2_IoHandleRef parent)
{
    struct gathered_definitions *all = context;
    ids_set(&all->reader->files, id, ids_find(&all->file_names, file));
    return CONTINUE;
}

static bool read_records(struct gathered_definitions *all, const char *path, struct error *error)
{
    OTF2_Reader *otf2 = all->reader->otf2;
    uint64_t max_records, count = 0, stated_count = 0;
    if (!check_archive_file(all->trace, path, &max_records, error))
        return false;
    OTF2_GlobalDefReader *records = OTF2_Reader_GetGlobalDefReader(otf2);
    if (!records)
        return fail_damaged(error, path, NULL);
    OTF2_GlobalDefReaderCallbacks *calls = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, callback) OTF2_GlobalDefReaderCallbacks_Set##record##Callback(calls, callback)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Attribute, on_attribute);
    ON(SystemTreeNode, on_node);
    ON(LocationGroup, on_process);
    ON(Location, on_location);
    ON(LocationProperty, on_location_property);
    ON(Region, on_region);
    ON(SourceCodeLocation, on_source_location);
    ON(CallingContext, on_calling_context);
    ON(CallingContextProperty, on_context_property);
    ON(InterruptGenerator, on_generator);
    ON(Group, on_group);
    ON(Comm, on_communicator);
    ON(InterComm, on_inter_communicator);
    ON(RmaWin, on_window);
    ON(IoRegularFile, on_file);
    ON(IoHandle, on_file_handle);
#undef ON
    OTF2_Reader_RegisterGlobalDefCallbacks(otf2, records, calls, all);
    OTF2_GlobalDefReaderCallbacks_Delete(calls);
    OTF2_ErrorCode code = OTF2_Reader_ReadGlobalDefinitions(otf2, records, max_records, &count);
    OTF2_Reader_CloseGlobalDefReader(otf2, records);
    if (code != OTF2_SUCCESS)
        return fail_damaged(error, path, NULL);
    OTF2_Reader_GetNumberOfGlobalDefinitions(otf2, &stated_count);
    if (count != stated_count)
        return fail_damaged(error, path, "it does not hold as many definitions as the anchor says");
    return all->reader->ns_per_tick > 0 || fail_damaged(error, path, "it defines no clock");
}

bool read_definitions(struct trace *trace, struct error *error)
{
    struct gathered_definitions all = {.trace = trace, .reader = trace->reader};
    SCOPED char *path = format_text("%s.def", trace->reader->stem);
    add_site(trace, UNKNOWN_FRAME, 0);
    if (read_records(&all, path, error)) {
        const char *fault = NULL;
        if (!all.job.world.count)
            fail(error, "%s is not the trace of an MPI program: it defines no ranks", trace->path);
        else
            fault = make_ranks_and_threads(trace, &all.job);
        if (fault)
            fail_damaged(error, path, fault);
    }
    struct ids *tables[] = {&all.strings,          &all.nodes,           &all.process_ids,
                            &all.job.location_ids, &all.regions_by_name, &all.file_names};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ids_free(tables[i]);
    ARRAY_FREE(&all.job.processes);
    ARRAY_FREE(&all.job.locations);
    ARRAY_FREE(&all.job.world);
    return !failed(error);
}
