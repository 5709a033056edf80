/* The HTML file: the page that the build embedded, around one run's data. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#define PAGE_SIGNATURE "<!DOCTYPE html><!-- mpitrace view -->"

extern const char page_before_run[], page_after_run[];

/* A failed write is left in the stream's error flag. */
void page_write(FILE *out, const json_t *run);
