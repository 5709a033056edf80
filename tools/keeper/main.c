/* mpitrace-keeper FOLDER NODE, as a rank starts it: standard input brings its listening socket. */
#include "base/memory.h"
#include "journal/shared/contact.h"
#include "keeper/keeper.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Sheds what it has from the rank that happened to start it. */
static void detach(void)
{
    (void)!chdir("/");
    /* The kernel cuts this down to the job's processors. */
    cpu_set_t all[8];
    memset(all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, all);
    /* It needs a descriptor and addresses for each rank of the node. */
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS};
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv)
{
    int listener = argc == 3 ? contact_receive_listener(STDIN_FILENO) : -1;
    if (listener < 0) {
        say("only libmpitrace starts this program; see man mpitrace-keeper");
        return 2;
    }
    detach();
    struct error error = {0};
    keeper_run(listener, argv[1], argv[2], &error);
    say("%s", error.text);
    return EXIT_FAILURE;
}
