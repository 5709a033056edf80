/* The keeper's thread that samples its ranks and measures their use of the machine. It writes only
 * to their mailboxes, so no slow disk holds it up. */
#pragma once

#include "keeper/clients.h"

/* False with the cause in errno. */
bool watcher_start(struct clientele *clientele);
/* For a rank that has left: waits a little for its last samples. */
void watcher_await_end(struct clientele *clientele, const struct client *client);
