/* What Linux tells about the processes of this node. */
#pragma once

#include "journal/format/node_layout.h"

enum process_state { PROCESS_GONE, PROCESS_HIDDEN, PROCESS_RUNNING, PROCESS_STOPPED };

struct process_facts {
    enum process_state state;
    uint64_t start_time;
    int wait_status; /* until its parent collects it; else NO_WAIT_STATUS */
};

/* A start time of 0 stands for whichever process has the pid. */
struct process_facts process_facts(struct process_id process);

/* 0 if unknown. */
uint32_t own_thread_count(void);

/* Equal for processes to which a struct process_id means the same. */
uint64_t process_space(void);
/* Equal for processes that also share their user, mounts, sockets and shared memory. */
uint64_t node_identity(void);
