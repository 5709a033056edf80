/* What made the others wait, for the page: the causes, and each wait's share of them. */
#pragma once

#include "analysis/report.h"
#include "tools/view/contents.h"

/* As wait_report_make, and fills the contents' lane of costs. */
struct wait_report *report_with_costs(struct contents *contents);
/* New values, of the types Activity and Cause[] of page/data.js. */
json_t *activity_json(struct view_catalog *catalog, const struct activity_time *time);
json_t *causes_json(struct view_catalog *catalog, const struct causes *causes);
