/* Puts one question to another program, from inside a process that belongs to someone else. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Starts `command`, whose standard input is a socket. It reads the question to its end, and then
 * writes one answer to that socket as buffer_put_bytes packs it. The caller frees *answer, which
 * gets the bytes without their size. Returns false with the cause in *error if no whole answer came
 * within the limit. No process or descriptor is left behind. */
bool ask_child(char *const command[], const struct buffer *question, int limit_ms,
               struct buffer *answer, struct error *error);
