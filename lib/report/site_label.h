/* A call site as every report names it. */
#pragma once

#include "sites/frame.h"

/* Printable, and of the form "late.c:24", "late.c:24-26", "solve (libx.so+0x1234)", "solve" or "?".
 * The caller frees it. */
char *site_label(const struct frame *site);
