/* A program may have functions of its own by common names, such as trace_start, that this library
 * exports too. A preloaded library comes first in the loader's search, so it has to hand calls on.
 */
#pragma once

/* What a call from that address would have reached without this library, or NULL. With an address,
 * the answer is remembered and `name` must be a constant. Thread-safe, and keeps errno. */
void *programs_own_function(const char *name, void *return_address);
