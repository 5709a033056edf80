/* A program may never load the tracer, or never call it, and then nothing in it can say so. The
 * witness is a process that `mpitrace run` leaves beside it for that purpose. It ends as soon as
 * the tracer shows itself. */
#pragma once

/* Before exec. Unless it is dismissed, the witness says the line once this process has ended. It is
 * not this process's child. */
void witness_start(const char *line);
/* From this process or any descendant. Does nothing if there is no witness. */
void witness_dismiss(void);
