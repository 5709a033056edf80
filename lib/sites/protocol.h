/* What the library and mpitrace-symbols say to each other, packed as base/buffer.h packs.
 *
 * Question: version, kind, the code file, then a count and calls, or source and line.
 * Answer: the code_state, an error's text or "", then the frames, or a count and ranges. */
#pragma once

#include "base/buffer.h"
#include "sites/symbols.h"

#define SERVE_OPTION "serve"
#define PROTOCOL_VERSION 4
#define ANSWER_LIMIT_SECONDS 120

/* The function of a frame that stands for unknown ones, which tail calls took off the stack. */
#define THROUGH_POINTER "unknown function, called through a pointer"

enum question_kind { QUESTION_FRAMES, QUESTION_LINE };

void put_frames(struct buffer *buffer, const struct frames *frames);
/* The caller frees the list, also if the cursor has failed. */
struct frames take_frames(struct cursor *cursor, struct names *texts);

/* "object+0x1234" with line 0. */
struct frame frame_without_line(const char *object_path, uint64_t return_address,
                                const char *function, struct names *texts);
