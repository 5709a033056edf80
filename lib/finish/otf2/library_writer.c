#include "finish/otf2/library_writer.h"

#include "finish/otf2/event_file.h"
#include "finish/otf2/output.h"

#define U8(value) value
#define U32(value) value
#define U64(value) value
#define WRITE_RECORD(type, Record, code, has_length, ...)                                          \
    case type:                                                                                     \
        OTF2_EvtWriter_##Record(writer, list, event->ns, ##__VA_ARGS__);                           \
        break;

void library_put(OTF2_EvtWriter *writer, OTF2_AttributeList *list, const struct event *event)
{
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        /* The union's members all begin with their lowest byte. */
        OTF2_AttributeValue value = {.uint64 = event->attributes[i].value};
        enum archive_attribute id = event->attributes[i].id;
        OTF2_AttributeList_AddAttribute(list, id, attribute_type(id), value);
    }
    switch (event->type) {
        EVENT_TYPES(WRITE_RECORD, *event->fields)
    }
}

/* Each type gets numbers of every length, in fields that differ from each other. */
static void put_trial_events(OTF2_EvtWriter *writer, struct event_file *file)
{
    static const uint64_t numbers[] = {0, 1, 0x203, 0x40506, 0x708090a, 0xb0c0d0e0f, UINT64_MAX};
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (uint32_t i = 0; i < EVENT_TYPE_COUNT * COUNT_OF(numbers); i++) {
        uint64_t n[COUNT_OF(numbers)];
        for (size_t k = 0; k < COUNT_OF(n); k++)
            n[k] = numbers[(i + k) % COUNT_OF(numbers)];
        struct event_fields fields = {n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
        struct attribute attribute = {i % ATTRIBUTE_COUNT, n[0]};
        struct event event = {i / 2, i / COUNT_OF(numbers), &fields, &attribute, i % 3 != 0};
        library_put(writer, list, &event);
        event_file_put(file, &event);
    }
    OTF2_AttributeList_Delete(list);
}

static bool try_library(void)
{
    struct error error = {0};
    struct otf2_output output;
    struct event_file file;
    char *chunk = allocate(OTF2_CHUNK_SIZE_MIN, 1);
    event_file_begin(&file, -1, OTF2_CHUNK_SIZE_MIN);
    if (otf2_output_open_in_memory(&output, chunk, &error)) {
        OTF2_Archive_OpenEvtFiles(output.archive);
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(output.archive, 0);
        put_trial_events(writer, &file);
        OTF2_Archive_CloseEvtWriter(output.archive, writer);
        OTF2_Archive_CloseEvtFiles(output.archive);
    }
    event_file_seal(&file);
    bool agrees =
        otf2_output_close(&output) && !memcmp(chunk, file.buffer, file.next - file.buffer);
    event_file_free(&file);
    free(chunk);
    return agrees;
}

bool library_writes_as_we_do(void)
{
    static bool was_tried, agrees;
    if (!was_tried)
        agrees = try_library();
    was_tried = true;
    return agrees;
}
