/* The data that a page is about. page/data.js has its shape, as the type Run. */
#pragma once

#include "analysis/report.h"
#include "steps/steps.h"
#include "tools/view/contents.h"
#include "tools/view/sources.h"

/* A new object with all but the title, the ending, the notes and the sources. The lines that its
 * sites need are added to `sources`, unless that is NULL. */
json_t *run_json(struct contents *contents, const struct wait_report *report, json_t *steps,
                 struct sources *sources);
