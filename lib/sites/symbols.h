/* Addresses to files, lines and functions.
 *
 * The work is done by the program mpitrace-symbols, started once for each question. libdwarf shares
 * symbol names with elfutils' libdw, so it must stay out of a traced program, and its memory and
 * faults stay out with it. */
#pragma once

#include "base/names.h"
#include "sites/code_file.h"
#include "sites/frame.h"

enum code_state {
    CODE_READ,      /* the file is the one that ran */
    CODE_CHANGED,   /* rebuilt since, so nothing was taken from it */
    CODE_UNREADABLE /* missing or damaged, or mpitrace-symbols failed */
};

/* The call's own line, then the lines where its function was inlined. */
struct frames {
    ARRAY(struct frame) list;
};

/* Marks a return address with which the tracer itself was entered. Its frames then begin with any
 * functions that reached the tracer by tail calls. */
#define ENTERED_TRACER (UINT64_C(1) << 63)
/* Marks an address that follows no call, but the first byte of a sampled instruction. */
#define SAMPLED_ADDRESS (UINT64_C(1) << 62)

/* Fills found[i] for return_addresses[i], which are link-time addresses (the run-time address less
 * the load bias), with texts that are kept in `texts`. All are filled whatever the result; for
 * CODE_UNREADABLE the cause is in *error. The caller frees each list. */
enum code_state symbols_resolve(const struct code_file *file, const uint64_t *return_addresses,
                                size_t count, struct frames *found, struct names *texts,
                                struct error *error);

/* In place of an inner address. */
enum { IN_OTHER_FILE = 1 };

struct code_call {
    uint64_t return_address;
    /* 0 asks for the call's own frames. Otherwise it is the return address of the next frame
     * inwards, and asks for the frames between the two that tail calls have left off the stack. */
    uint64_t inner_address;
};

/* As symbols_resolve. A call that has an inner address may get no frame. */
enum code_state symbols_resolve_calls(const struct code_file *file, const struct code_call *calls,
                                      size_t count, struct frames *found, struct names *texts,
                                      struct error *error);

/* Link-time addresses from begin up to, but without, end. */
struct code_range {
    uint64_t begin, end;
};

struct code_ranges {
    ARRAY(struct code_range) list;
};

/* Appends the code of one source line, calls inlined at that line included. `source` is a file's
 * name or the last components of its path. A line without a call
 * of its own also finds the calls whose range holds it. A line without code adds nothing and is no
 * failure. A call is on the line if its return address less 1 is in a range. Returns false, with
 * the cause in *error, if the file has changed or cannot be read. */
bool symbols_find_line(const struct code_file *file, const char *source, uint32_t line,
                       struct code_ranges *ranges, struct error *error);
