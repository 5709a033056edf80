/* How a rank finds its node's keeper: through a socket with an abstract name, which no folder
 * holds.
 *
 * The rank that is first to bind the name starts the keeper, and hands it the socket. A rank then
 * connects, sends the id of its mailbox, and gets 0 or an errno. Each side refuses another user. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct keeper_contact {
    const char *program, *folder, *node;
};

/* Returns 0 or an errno, and leaves no descriptor open. Sets *started if it started the keeper. */
int contact_keeper(const struct keeper_contact *contact, int mailbox_id, bool *started);

/* For the keeper. -1 if `channel` brings no socket. */
int contact_receive_listener(int channel);
/* The pid at the other end of a connection; 0 if it belongs to another user. */
pid_t contact_peer(int connection);
