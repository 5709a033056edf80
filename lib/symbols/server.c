#include "symbols/server.h"

#include "sites/protocol.h"
#include "symbols/line_code.h"
#include "symbols/tail_calls.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static void answer_frames(struct object *object, struct cursor *question, struct buffer *answer)
{
    for (size_t left = cursor_count(question); left; left--) {
        uint64_t address = cursor_number(question), inner_address = cursor_number(question);
        uint64_t plain_address = address & ~ENTERED_TRACER;
        struct frames frames = {0};
        if (inner_address || address & ENTERED_TRACER)
            add_tail_call_frames(object, plain_address, inner_address, &frames);
        if (!inner_address)
            object_add_frames(object, frames.list.count ? plain_address : address, &frames);
        put_frames(answer, &frames);
        ARRAY_FREE(&frames.list);
    }
}

static void answer_line(struct object *object, struct cursor *question, struct buffer *answer)
{
    const char *source = cursor_text(question);
    struct code_ranges ranges = find_line_code(object, source, cursor_number(question));
    buffer_put_number(answer, ranges.list.count);
    ARRAY_EACH (range, &ranges.list) {
        buffer_put_number(answer, range->begin);
        buffer_put_number(answer, range->end);
    }
    ARRAY_FREE(&ranges.list);
}

/* The C library's lines would tell the user nothing, and its debug file takes 75 ms to inflate. */
static bool asks_for_samples_in_c_library(struct cursor question, const char *path)
{
    bool all_are = has_prefix(basename(path), "libc.so");
    for (size_t left = cursor_count(&question); left && all_are; left--) {
        all_are = cursor_number(&question) & SAMPLED_ADDRESS;
        cursor_number(&question);
    }
    return all_are;
}

static bool make_answer(struct cursor question, struct buffer *answer)
{
    uint64_t version = cursor_number(&question), kind = cursor_number(&question);
    struct code_file file = code_file_decode(&question);
    if (version != PROTOCOL_VERSION || kind > QUESTION_LINE)
        return false;
    struct object object;
    struct buffer findings = {0};
    if (kind == QUESTION_FRAMES && asks_for_samples_in_c_library(question, file.path))
        object_open_without_lines(&object, file.path, &file);
    else
        object_open(&object, file.path, &file);
    (kind == QUESTION_FRAMES ? answer_frames : answer_line)(&object, &question, &findings);
    buffer_put_number(answer, object_state(&object));
    buffer_put_text(answer, object.error.text);
    buffer_append(answer, findings.bytes, findings.size);
    buffer_free(&findings);
    object_close(&object);
    return !question.failed;
}

static bool send_answer(int socket, const struct buffer *answer)
{
    struct buffer packed = {0};
    buffer_put_bytes(&packed, answer->bytes, answer->size);
    FILE *stream = fdopen(socket, "w");
    bool sent = stream && fwrite(packed.bytes, packed.size, 1, stream) == 1;
    buffer_free(&packed);
    return stream && fclose(stream) == 0 && sent;
}

bool serve(int socket, struct error *error)
{
    /* The asker ends us sooner, unless it has been killed. */
    alarm(2 * ANSWER_LIMIT_SECONDS);
    /* A crash on a damaged file must leave no core in the folder of the traced program. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    struct buffer question = {0}, answer = {0};
    char piece[8192];
    for (ssize_t size; (size = read(socket, piece, sizeof piece)) > 0;)
        buffer_append(&question, piece, size);
    if (!make_answer(cursor_on(question.bytes, question.size), &answer))
        fail(error, "the question is not from this version of mpitrace");
    else if (!send_answer(socket, &answer))
        fail(error, "cannot answer: %m");
    buffer_free(&question);
    buffer_free(&answer);
    return !failed(error);
}
