/* A rank's link to its keeper. It holds no descriptor, and is not for several threads at once.
 *
 * A function here waits only while the keeper gets on. It gives up on one that is gone, that stands
 * still, or whose file server does. */
#pragma once

#include "journal/shared/contact.h"
#include "journal/shared/mailbox.h"

/* Memory that is the rank's for good. */
struct allotment {
    void *memory; /* zeroed; NULL if there is none, with the cause in errno */
    size_t size;
    struct shared_place place;
};

struct keeper_link {
    struct mailbox *mailbox; /* in private memory if there is no other */
    struct keeper_contact contact;
    int failure; /* the errno for which it has no keeper, or 0 */
    unsigned restarts;

    struct shared_area newest; /* allotments are cut from it */
    size_t used_bytes, allotted_bytes;
    int64_t spooled_ns; /* when the outbox took its last block */

    struct keeper_address keeper;
    struct shared_area board;
    bool gave_up; /* and it waits no more until the keeper's progress is past the next field */
    uint32_t gave_up_at;
};

/* Makes the mailbox, with room to allot `spare_bytes`. The outbox may come out smaller. */
void link_create(struct keeper_link *link, uint32_t rank, size_t outbox_bytes, size_t spare_bytes);
/* Finds or starts the keeper, and waits for its first save. The texts must outlive the link. */
void link_connect(struct keeper_link *link, struct keeper_contact contact);
void link_release(struct keeper_link *link, enum journal_release how);

struct allotment link_allot(struct keeper_link *link, size_t size);

enum outbox_outcome {
    OUTBOX_TOOK_IT,
    OUTBOX_UNWRITABLE, /* the cause is in errno */
    OUTBOX_STALLED,
    OUTBOX_UNATTENDED /* there is no keeper; the cause is in errno */
};

enum outbox_outcome link_spool(struct keeper_link *link, const void *bytes, size_t size);
/* Returns whether the run folder has all that the keeper can see. */
bool link_save(struct keeper_link *link);

/* Has the keeper find out whether this is the job's first rank to depart. Async-signal-safe. */
enum departure_order link_depart(struct keeper_link *link);
/* A request to the keeper's thread that watches the ranks, and the wait for its answer. */
void link_alert_watcher(struct keeper_link *link);
void link_await_watcher(struct keeper_link *link);

/* As disk_room, when the keeper last looked. */
uint64_t link_disk_room(const struct keeper_link *link);
/* Opens the node's log even if it was deleted. -1 with the cause in errno. */
int link_open_log(struct keeper_link *link);
