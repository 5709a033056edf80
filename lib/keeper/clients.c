#include "keeper/clients.h"

#include "journal/store/processes.h"

#include <errno.h>
#include <unistd.h>

/* For a disk that fails or stands still after all ranks are gone. */
#define RETRY_LIMIT_NS (120 * NS_PER_SECOND)

struct node_time node_time_now(void)
{
    struct anchor now = clock_anchor();
    return (struct node_time){now.ticks, now.ns, clock_wall_ns()};
}

static void attach_areas(struct client *client)
{
    struct mailbox *mailbox = client->mailbox;
    uint32_t count = SHARED_LOAD(mailbox->area_count);
    for (uint32_t i = 0; i < count && i < MAX_AREAS; i++)
        if (!client->areas[i].memory)
            client->areas[i] = area_attach(mailbox->area_ids[i], (pid_t)client->process.pid);
    SHARED_STORE(mailbox->attached_areas, count);
}

static bool add_client(struct clientele *clientele, struct process_id process, int mailbox_id)
{
    struct shared_area area = area_attach(mailbox_id, (pid_t)process.pid);
    struct mailbox *mailbox = area.memory;
    if (!mailbox)
        return false;
    if (area.size < sizeof *mailbox || mailbox->journal_version != JOURNAL_VERSION ||
        !mailbox->cell_bytes ||
        mailbox->cell_bytes > (area.size - sizeof *mailbox) / OUTBOX_CELLS) {
        area_detach(&area);
        errno = EPROTO;
        return false;
    }
    process.start_time = process.start_time ?: process_facts(process).start_time;
    struct client *client = *ARRAY_PUSH(&clientele->all.list) = allocate(1, sizeof *client);
    *client = (struct client){.process = process,
                              .mailbox_id = mailbox_id,
                              .mailbox = mailbox,
                              .areas = {area},
                              .is_watched = !mailbox->watch.stopped,
                              .pidfd = -1};
    attach_areas(client);
    mailbox->keeper.board_id = clientele->address.board_id;
    mailbox->keeper.token_id = clientele->address.token_id;
    SHARED_STORE(mailbox->keeper.pid, clientele->address.pid);
    counter_raise(&clientele->board->bell);
    counter_raise(&clientele->board->area_bell);
    return true;
}

bool clientele_admit(struct clientele *clientele, struct process_id process, int mailbox_id)
{
    pthread_mutex_lock(&clientele->lock);
    bool known = false;
    ARRAY_EACH (client, &clientele->all.list)
        known |= (*client)->mailbox_id == mailbox_id && !(*client)->done;
    known = known || add_client(clientele, process, mailbox_id);
    pthread_mutex_unlock(&clientele->lock);
    return known;
}

void clientele_attach_areas(struct clientele *clientele)
{
    pthread_mutex_lock(&clientele->lock);
    ARRAY_EACH (client, &clientele->all.list)
        if (!(*client)->done)
            attach_areas(*client);
    pthread_mutex_unlock(&clientele->lock);
}

void clientele_list_active(struct clientele *clientele, struct clients *active)
{
    active->list.count = 0;
    pthread_mutex_lock(&clientele->lock);
    ARRAY_EACH (client, &clientele->all.list)
        if (!(*client)->done)
            *ARRAY_PUSH(&active->list) = *client;
    pthread_mutex_unlock(&clientele->lock);
}

/* Under the lock, so that no rank is admitted by a keeper that is about to exit. */
void clientele_exit_if_idle(struct clientele *clientele)
{
    int64_t now_ns = clock_monotonic_ns();
    bool all_done = true, all_gone = true;
    pthread_mutex_lock(&clientele->lock);
    ARRAY_EACH (client, &clientele->all.list) {
        all_done &= (*client)->done;
        all_gone &=
            (*client)->done || (*client)->end.seen || SHARED_LOAD((*client)->mailbox->release);
    }
    if (!all_gone)
        clientele->give_up_ns = INT64_MAX;
    else
        LOWER(clientele->give_up_ns, now_ns + RETRY_LIMIT_NS);
    if ((all_done && clientele->all.list.count) || now_ns >= clientele->give_up_ns)
        _exit(all_done ? EXIT_SUCCESS : EXIT_FAILURE);
    pthread_mutex_unlock(&clientele->lock);
}

const void *client_memory(struct clientele *clientele, struct client *client,
                          struct shared_place place, uint64_t size)
{
    if (!is_shared(place) || place.area >= MAX_AREAS)
        return NULL;
    pthread_mutex_lock(&clientele->lock);
    if (!client->done)
        attach_areas(client);
    struct shared_area area = client->areas[place.area];
    pthread_mutex_unlock(&clientele->lock);
    bool inside = area.memory && place.offset <= area.size && size <= area.size - place.offset;
    return inside ? (const char *)area.memory + place.offset : NULL;
}

struct client_end client_end(struct clientele *clientele, const struct client *client)
{
    pthread_mutex_lock(&clientele->lock);
    struct client_end end = client->end;
    pthread_mutex_unlock(&clientele->lock);
    return end;
}

void client_let_go(struct clientele *clientele, struct client *client)
{
    pthread_mutex_lock(&clientele->lock);
    SHARED_STORE(client->mailbox->let_go, true);
    counter_raise(&clientele->board->progress);
    for (size_t i = 0; i < MAX_AREAS && !SHARED_LOAD(client->is_watched); i++)
        area_detach(&client->areas[i]);
    client->mailbox = NULL;
    client->done = true;
    pthread_mutex_unlock(&clientele->lock);
}
