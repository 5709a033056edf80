#include "sites/symbols.h"

#include "base/installation.h"
#include "sites/child.h"
#include "sites/protocol.h"

#include <errno.h>

struct inquiry {
    const struct code_file *file;
    struct buffer question, answer;
    struct cursor rest; /* of the answer; failed if there is none */
    enum code_state state;
    struct error cause;
};

static void begin(struct inquiry *inquiry, enum question_kind kind, const struct code_file *file)
{
    *inquiry = (struct inquiry){.file = file};
    buffer_put_number(&inquiry->question, PROTOCOL_VERSION);
    buffer_put_number(&inquiry->question, kind);
    code_file_encode(file, &inquiry->question);
}

static void ask(struct inquiry *inquiry)
{
    int saved_errno = errno;
    char *command[] = {installed_program("mpitrace-symbols"), "--" SERVE_OPTION, NULL};
    struct error cause = {0};
    if (ask_child(command, &inquiry->question, ANSWER_LIMIT_SECONDS * 1000, &inquiry->answer,
                  &cause)) {
        inquiry->rest = cursor_on(inquiry->answer.bytes, inquiry->answer.size);
        uint64_t state = cursor_number(&inquiry->rest);
        inquiry->state = state < CODE_UNREADABLE ? state : CODE_UNREADABLE;
        fail(&inquiry->cause, "%s", cursor_text(&inquiry->rest));
    } else {
        cursor_fail(&inquiry->rest);
        fail(&inquiry->cause, "cannot read %s: %s", inquiry->file->path, cause.text);
    }
    free(command[0]);
    errno = saved_errno;
}

static enum code_state end(struct inquiry *inquiry)
{
    buffer_free(&inquiry->question);
    buffer_free(&inquiry->answer);
    if (!inquiry->rest.failed)
        return inquiry->state;
    fail(&inquiry->cause, "cannot read %s: mpitrace-symbols gave a damaged answer",
         inquiry->file->path);
    return CODE_UNREADABLE;
}

enum code_state symbols_resolve_calls(const struct code_file *file, const struct code_call *calls,
                                      size_t count, struct frames *found, struct names *texts,
                                      struct error *error)
{
    struct inquiry inquiry;
    begin(&inquiry, QUESTION_FRAMES, file);
    buffer_put_number(&inquiry.question, count);
    for (size_t i = 0; i < count; i++) {
        buffer_put_number(&inquiry.question, calls[i].return_address);
        buffer_put_number(&inquiry.question, calls[i].inner_address);
    }
    ask(&inquiry);
    for (size_t i = 0; i < count; i++) {
        found[i] = take_frames(&inquiry.rest, texts);
        if (!found[i].list.count && !calls[i].inner_address)
            cursor_fail(&inquiry.rest);
    }
    for (size_t i = 0; inquiry.rest.failed && i < count; i++) {
        found[i].list.count = 0;
        if (!calls[i].inner_address)
            *ARRAY_PUSH(&found[i].list) = frame_without_line(
                file->path, calls[i].return_address & ~ENTERED_TRACER, "", texts);
    }
    enum code_state state = end(&inquiry);
    if (state == CODE_UNREADABLE)
        fail(error, "%s", inquiry.cause.text);
    return state;
}

enum code_state symbols_resolve(const struct code_file *file, const uint64_t *return_addresses,
                                size_t count, struct frames *found, struct names *texts,
                                struct error *error)
{
    struct code_call *calls = allocate(count, sizeof *calls);
    for (size_t i = 0; i < count; i++)
        calls[i].return_address = return_addresses[i];
    enum code_state state = symbols_resolve_calls(file, calls, count, found, texts, error);
    free(calls);
    return state;
}

bool symbols_find_line(const struct code_file *file, const char *source, uint32_t line,
                       struct code_ranges *ranges, struct error *error)
{
    struct inquiry inquiry;
    begin(&inquiry, QUESTION_LINE, file);
    buffer_put_text(&inquiry.question, source);
    buffer_put_number(&inquiry.question, line);
    ask(&inquiry);
    size_t count_before = ranges->list.count;
    for (size_t left = cursor_count(&inquiry.rest); left; left--) {
        struct code_range *range = ARRAY_PUSH(&ranges->list);
        range->begin = cursor_number(&inquiry.rest);
        range->end = cursor_number(&inquiry.rest);
    }
    if (end(&inquiry) == CODE_READ)
        return true;
    ranges->list.count = count_before;
    return fail(error, "%s", inquiry.cause.text);
}
