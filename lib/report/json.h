/* JSON through jansson, for texts that may hold any bytes. Results are new references. */
#pragma once

#include "sites/frame.h"

#include <jansson.h>
#include <stdint.h>

/* Fifteen digits keep nanoseconds for days, without the noise of binary fractions. */
#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

/* Bytes that are not UTF-8 become \xNN, and NULL becomes null. */
json_t *json_text(const char *text);
/* null if it is not finite. */
json_t *json_figure(double value);
/* {"file", "line", "function"}, and "last_line" for a range of lines. NULL becomes null. */
json_t *json_site(const struct frame *site);
/* Prints to stdout and releases the value. A failed write is left for close_stdout. */
void print_json(json_t *value);
