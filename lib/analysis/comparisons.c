#include "analysis/comparisons.h"

#include "analysis/wait_history.h"
#include "workers/workers.h"

/* These keep the time linear. A comparison may always look back a few calls, and further as far as
 * the wait is long and the thread has not been walked too often already. */
enum { FREE_CALLS = 32, WALKS_PER_CALL = 16, WAIT_NS_PER_CALL = 100 };

struct walk_request {
    call_id address;
    int64_t number;
    call_id call, cause;
    int64_t from_ns, begin_ns, end_ns;
};

/* One worker's turn with the requests, which come thread by thread. */
struct walk_turn {
    struct comparisons *comparisons;
    struct sorted_list passed_on;
    struct activities *activities;
    struct walk_request previous;
    int64_t walked_calls; /* of the current thread */
};

static void pass_to(struct sorted_list *mail, struct walk_request request, call_id call)
{
    request.address = first_call(thread_of(call));
    *(struct walk_request *)sorted_push(mail) = request;
}

static void find_meetings(struct comparisons *comparisons, struct sorted_list *chosen,
                          struct sorted_list *requests)
{
    const struct analysis *analysis = comparisons->analysis;
    const struct trace_thread *threads = analysis->trace->threads.items;
    wait_history *histories = histories_new(analysis);
    GATHERED_EACH (struct blamed_wait, wait, chosen, "finding causes") {
        uint32_t thread = thread_of(wait->call), late = thread_of(wait->cause);
        int64_t from_ns = threads[thread].begin_ns,
                met_ns = last_meeting_ns(histories, thread, late, wait->begin_ns);
        LOWER(from_ns, threads[late].begin_ns);
        RAISE(from_ns, analysis->all_started_ns);
        RAISE(from_ns, met_ns);
        pass_to(requests,
                (struct walk_request){0, (int64_t)comparisons->waits.count, wait->call, wait->cause,
                                      from_ns, wait->begin_ns, wait->end_ns},
                wait->cause);
        *(struct blamed_wait *)list_push(&comparisons->waits) = *wait;
        history_add(analysis, histories, wait, &(charge_list){0});
    }
    histories_free(analysis, histories);
}

/* Puts the start later if the thread may not be walked that far before one of its calls. */
static void limit_walk(const struct walk_turn *turn, struct walk_request *request, call_id call)
{
    int64_t earlier = call - first_call(thread_of(call));
    int64_t calls = (WALKS_PER_CALL * earlier - turn->walked_calls) / 2;
    LOWER(calls, (request->end_ns - request->begin_ns) / WAIT_NS_PER_CALL);
    RAISE(calls, FREE_CALLS);
    if (calls < earlier)
        RAISE(request->from_ns, call_at(turn->comparisons->analysis, call - calls)->begin_ns);
}

/* The waits of a collective share the late thread's walk. */
static bool repeats_late_walk(const struct walk_turn *turn, const struct walk_request *request)
{
    const struct walk_request *previous = &turn->previous;
    return previous->address == request->address && previous->number + 1 == request->number &&
           previous->from_ns == request->from_ns && previous->end_ns == request->end_ns;
}

static void walk(struct walk_turn *turn, const struct walk_request *request, int64_t to_ns,
                 enum compared_part part)
{
    activities_clear(turn->activities);
    activities_add(turn->activities, thread_of(request->address), request->from_ns, to_ns);
    activities_file(turn->activities, &turn->comparisons->pieces, request->number, part);
    turn->walked_calls += (int64_t)turn->activities->calls;
}

static void limit_late_thread(struct walk_turn *turn, struct walk_request *request)
{
    limit_walk(turn, request, request->cause);
    call_id first =
        call_after(turn->comparisons->analysis, thread_of(request->cause), request->from_ns);
    if (!repeats_late_walk(turn, request) && first < request->cause)
        turn->walked_calls += request->cause - first;
    pass_to(&turn->passed_on, *request, request->call);
}

static void walk_waiting_thread(struct walk_turn *turn, struct walk_request *request)
{
    limit_walk(turn, request, request->call);
    *(struct activity_piece *)sorted_push(&turn->comparisons->pieces) =
        (struct activity_piece){request->number, COMPARED_SINCE, .ns = request->from_ns};
    walk(turn, request, request->begin_ns, COMPARED_WAITER);
    pass_to(&turn->passed_on, *request, request->cause);
}

static void walk_late_thread(struct walk_turn *turn, struct walk_request *request)
{
    if (!repeats_late_walk(turn, request))
        walk(turn, request, request->end_ns, COMPARED_LATE);
}

/* Replaces the requests by those that are passed on. */
static void take_turn(struct comparisons *comparisons, struct sorted_list *requests,
                      void (*serve)(struct walk_turn *turn, struct walk_request *request))
{
    const struct analysis *analysis = comparisons->analysis;
    struct walk_turn turn = {comparisons, ANALYSIS_MAIL(analysis, struct walk_request, 2),
                             activities_new(analysis), .previous.address = NO_CALL};
    sorted_deliver(requests);
    SORTED_EACH (struct walk_request, received, requests, "finding causes") {
        struct walk_request request = *received;
        if (request.address != turn.previous.address)
            turn.walked_calls = 0;
        serve(&turn, &request);
        turn.previous = request;
    }
    activities_free(turn.activities);
    sorted_free(requests);
    *requests = turn.passed_on;
}

struct comparisons compare_threads(const struct analysis *analysis, struct wait_totals totals)
{
    struct sorted_list chosen = SORTED_LIST_OF(struct blamed_wait, 3);
    struct sorted_list requests = ANALYSIS_MAIL(analysis, struct walk_request, 2);
    struct comparisons comparisons = {analysis, LIST_OF(struct blamed_wait), ACTIVITY_PIECES,
                                      choose_waits(analysis, totals, &chosen)};
    find_meetings(&comparisons, &chosen, &requests);
    sorted_free(&chosen);
    take_turn(&comparisons, &requests, limit_late_thread);
    take_turn(&comparisons, &requests, walk_waiting_thread);
    take_turn(&comparisons, &requests, walk_late_thread);
    return comparisons;
}

void comparisons_free(struct comparisons *comparisons)
{
    list_free(&comparisons->waits);
    sorted_free(&comparisons->pieces);
}
