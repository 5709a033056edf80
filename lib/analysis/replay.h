/* The selected events, kept while the analysis reads them, so that they need not be read again. */
#pragma once

#include "analysis/model.h"

struct replay_recorder {
    const struct analysis *analysis;
    bool is_on;
    struct selection kept;
    uint32_t thread;
    int64_t count, transfers, last_call_end_ns;
};

struct sorted_list replay_list(void);
struct replay_recorder replay_recorder_for(const struct analysis *analysis);
void replay_begin_thread(struct replay_recorder *recorder, uint32_t thread);

/* Only while the recorder is on. */
void replay_keep_record(struct replay_recorder *recorder, const struct record *record);
void replay_keep_span(struct replay_recorder *recorder, const struct span *span);
void replay_keep_sample(struct replay_recorder *recorder, const struct sample *sample);
