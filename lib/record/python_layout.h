/* Where each version of CPython keeps what we read. Offsets are in bytes, for 64-bit machines. */
#pragma once

#include "record/elf_image.h"

/* An offset that a version has no use for is 0. */
struct python_offsets {
    uint16_t thread_cframe; /* a record on the C stack, one for each run of the evaluator */
    uint16_t cframe_previous;
    uint16_t current_frame; /* in the cframe if there is one, else in the thread state */
    uint16_t frame_previous, frame_code, frame_instruction, frame_owner;
    uint16_t frame_copy_index, code_copies; /* free threads each have a copy of the bytecode */
    uint16_t code_file, code_name, code_lines, code_first_line, code_bytecode;
    uint16_t object_length, bytes_data, text_state, ascii_data;
};

enum python_line_format { LINES_2_7, LINES_3_6, LINES_3_10, LINES_3_11 };

struct python {
    struct python_offsets at;
    enum python_line_format line_format;
    unsigned text_kind_shift;
    bool frees_running_frames; /* see struct frame_copy */
    struct code_span evaluator;
    /* Neither needs the GIL. */
    const char *(*own_thread_state)(void);
    int (*is_initialized)(void);
};

/* The interpreter in a loaded object, which the caller frees. NULL if there is none; also, with a
 * note, if its version or build is unknown. */
struct python *python_in(const struct dl_phdr_info *image);
