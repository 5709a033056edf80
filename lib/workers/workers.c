#include "workers/workers.h"

#include "base/installation.h"
#include "base/memory.h"
#include "report/progress.h"
#include "run/launcher.h"
#include "workers/forked.h"

#include <dlfcn.h>
#include <string.h>

#define MPI_MODULE "mpitrace/mpi_workers.so"
#define HAS_FAILED (UINT32_C(1) << 31)
#define HAS_LEFT (UINT32_C(1) << 30)

static struct {
    struct exchange *exchange; /* with a rank for each worker, or NULL for one alone */
    void (*close)(struct exchange *exchange);
    worker_receiver *receive;
    void *context;
    bool is_receiving;
    struct error failure; /* that came while it was */
} team;

uint32_t worker_count(void)
{
    return team.exchange ? team.exchange->size : 1;
}

uint32_t worker_number(void)
{
    return team.exchange ? team.exchange->first_rank : 0;
}

static void deliver(void *context, uint32_t from, uint32_t to, struct cursor *message)
{
    if (!team.receive || failed(&team.failure))
        return;
    team.is_receiving = true;
    team.receive(team.context, from, message);
    team.is_receiving = false;
}

static void lose(void *context, uint32_t to)
{
    fail(&team.failure, "out of memory");
}

static uint32_t end_round(uint32_t flags)
{
    flags = team.exchange ? team.exchange->end_round(team.exchange, flags) : flags;
    workers_begin_round(NULL, NULL);
    return flags;
}

static void close_exchange(void)
{
    struct exchange *exchange = team.exchange;
    team.exchange = NULL;
    if (exchange)
        team.close(exchange);
}

/* A launcher that sees a failure may kill the first worker before that has said why. */
static _Noreturn void end_in_failure(const struct error *reason)
{
    bool is_first = is_first_worker();
    progress_clear();
    if (is_first && failed(reason))
        say("%s", reason->text);
    close_exchange();
    exit(is_first ? EXIT_FAILURE : EXIT_SUCCESS);
}

struct first_reason {
    uint32_t worker;
    struct error error;
};

static void keep_first_reason(void *context, uint32_t from, struct cursor *message)
{
    struct first_reason *first = context;
    if (from < first->worker) {
        *first = (struct first_reason){.worker = from};
        fail(&first->error, "%s", cursor_text(message));
    }
}

static struct error gather_reasons(struct error own)
{
    struct first_reason first = {.worker = UINT32_MAX};
    team.failure.text[0] = '\0';
    workers_begin_round(keep_first_reason, &first);
    if (failed(&own)) {
        struct buffer message = {0};
        buffer_put_text(&message, own.text);
        workers_send(0, message);
    }
    end_round(0);
    return first.error;
}

/* Every worker sees the same flags, so all take the extra round. */
static void end_if_any_failed(uint32_t flags)
{
    if (flags & HAS_FAILED) {
        struct error reason = gather_reasons(team.failure);
        end_in_failure(&reason);
    }
}

void workers_abort(const struct error *error)
{
    fail(&team.failure, "%s", error->text);
    if (!team.is_receiving)
        end_if_any_failed(end_round(HAS_FAILED));
}

static void leave_at_exit(void)
{
    team.receive = NULL;
    if (team.exchange && end_round(HAS_LEFT) & HAS_FAILED)
        gather_reasons(team.failure);
    close_exchange();
}

static void begin_team(struct exchange *exchange, void (*close)(struct exchange *exchange))
{
    if (!team.close)
        atexit(leave_at_exit);
    team.exchange = exchange;
    team.close = close;
    exchange->receive = deliver;
    exchange->lose = lose;
}

void workers_join(const char *command, char **arguments)
{
    if (!launched_in_parallel(command, arguments))
        return;
    SCOPED char *path = installed_library(MPI_MODULE);
    /* Open MPI's plug-ins need its symbols to be global. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!module) {
        say("cannot run under a launcher: %s", dlerror());
        exit(EXIT_FAILURE);
    }
    struct exchange *(*start)(void) = dlsym(module, "mpi_workers_start");
    begin_team(start(), dlsym(module, "mpi_workers_stop"));
    /* Under another MPI's launcher each process is a job of its own. */
    if (worker_count() == 1) {
        close_exchange();
        if (!is_first_process())
            exit(EXIT_SUCCESS);
    }
}

void workers_fork(uint32_t count)
{
    if (!team.exchange && count > 1)
        begin_team(forked_exchange_create(count), forked_exchange_close);
}

void workers_dismiss(void)
{
    bool is_first = is_first_worker();
    end_if_any_failed(end_round(HAS_LEFT));
    close_exchange();
    if (!is_first)
        exit(EXIT_SUCCESS);
}

void workers_begin_round(worker_receiver *receive, void *context)
{
    team.receive = receive;
    team.context = context;
}

void workers_send(uint32_t to, struct buffer message)
{
    if (to != worker_number()) {
        team.exchange->send(team.exchange, worker_number(), to, message);
        return;
    }
    struct cursor cursor = cursor_over(&message);
    deliver(NULL, to, to, &cursor);
    buffer_free(&message);
}

uint32_t workers_end_round(uint32_t flags)
{
    flags = end_round(flags);
    end_if_any_failed(flags);
    if (flags & HAS_LEFT)
        end_in_failure(&team.failure);
    if (failed(&team.failure))
        end_if_any_failed(end_round(HAS_FAILED));
    return flags;
}

static void copy_message(void *context, uint32_t from, struct cursor *message)
{
    cursor_read(message, context, message->left);
}

/* Each round, every worker that has the bytes gives them to several more. */
void workers_share(void *bytes, size_t size)
{
    enum { GROWTH = 16 };
    for (uint64_t have = 1; have < worker_count(); have *= GROWTH) {
        workers_begin_round(copy_message, bytes);
        for (uint64_t to = worker_number() + have;
             worker_number() < have && to < have * GROWTH && to < worker_count(); to += have) {
            struct buffer message = {0};
            buffer_append(&message, bytes, size);
            workers_send(to, message);
        }
        workers_end_round(0);
    }
}

bool workers_agree(struct error *error)
{
    if (!workers_end_round(failed(error)))
        return true;
    *error = gather_reasons(*error);
    workers_share(error, sizeof *error);
    return false;
}

void workers_show_progress(const char *activity, uint64_t done, uint64_t total)
{
    if (is_first_worker())
        progress_show(activity, done, total);
}
