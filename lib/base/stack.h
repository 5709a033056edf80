/* The program's threads and fibres may have only a few KiB of stack to spare. */
#pragma once

/* Runs work(context) in this thread, on a stack of the tracer's own unless the present one has
 * plenty of room. It may be nested, and keeps errno. */
void with_room_on_stack(void (*work)(void *context), void *context);
