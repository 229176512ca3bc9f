// The waits and tests. Each test is its wait with a flag before the status, apart from MPI_Testsome.
#include "recorder.h"

#include <stdlib.h>

// This many requests need no allocation.
enum { FEW = 32 };

// Which requests a call completed.
struct outcome {
    int count;
    // Their places among those given, in the order of the statuses. NULL for all in order.
    const int *places;
};

struct shape {
    int count;
    const MPI_Request *handles;
    bool has_many_statuses;
    struct outcome (*outcome)(const struct call *call);
};

static bool found_nothing(const struct call *call) {
    return form_of(call) == POLLING && !*(const int *)call->args[call->arity - 2];
}

static void settle(struct call *call, const struct shape *shape, struct request **claimed, int result) {
    const MPI_Status *statuses = (const MPI_Status *)call->args[call->arity - 1];
    bool is_partial = result == MPI_ERR_IN_STATUS;
    struct outcome done = result == MPI_SUCCESS || is_partial ? shape->outcome(call) : (struct outcome){0, NULL};
    if (done.count == 0 && form_of(call) == POLLING)
        poll_failed();
    for (int i = 0; i < done.count; i++) {
        int place = done.places ? done.places[i] : i;
        if (place < 0 || place >= shape->count || !claimed[place] || (is_partial && statuses[i].MPI_ERROR))
            continue;
        complete(call, claimed[place], &statuses[i]);
        claimed[place] = NULL;
    }
    for (int i = 0; i < shape->count; i++) {
        // One that failed is gone.
        if (claimed[i] && shape->handles[i] == MPI_REQUEST_NULL)
            forget(claimed[i]);
        else if (claimed[i])
            claimed[i]->is_claimed = false;
    }
}

static int wait_for(struct call *call, struct shape shape) {
    if (shape.count <= 0 || !shape.handles)
        return forward(call);
    struct request *few_claimed[FEW];
    MPI_Status few_statuses[FEW];
    size_t count = (size_t)shape.count;
    word *status = &call->args[call->arity - 1];
    const MPI_Status *ignored[] = {MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE};
    bool is_ignored = *status == (word)ignored[shape.has_many_statuses];
    bool needs_statuses = count > FEW && is_ignored && shape.has_many_statuses;
    struct request **claimed = count > FEW ? allocate(count * sizeof(struct request *)) : few_claimed;
    MPI_Status *statuses = needs_statuses ? allocate(count * sizeof *statuses) : few_statuses;

    int result;
    if (claimed && statuses) {
        for (size_t i = 0; i < count; i++)
            claimed[i] = claim((word)shape.handles[i], false);
        if (is_ignored)
            *status = (word)statuses;
        result = forward(call);
        settle(call, &shape, claimed, result);
    } else {
        result = forward(call);
    }
    if (claimed != few_claimed)
        free(claimed);
    if (statuses != few_statuses)
        free(statuses);
    return result;
}

static struct outcome the_one(const struct call *call) {
    return (struct outcome){!found_nothing(call), NULL};
}

static struct outcome all(const struct call *call) {
    return (struct outcome){found_nothing(call) ? 0 : (int)call->args[0], NULL};
}

static struct outcome any(const struct call *call) {
    return (struct outcome){!found_nothing(call), (const int *)call->args[2]};
}

static struct outcome some(const struct call *call) {
    int count = *(const int *)call->args[2];
    return (struct outcome){count == MPI_UNDEFINED ? 0 : count, (const int *)call->args[3]};
}

int on_wait(struct call *call) {
    return wait_for(call, (struct shape){1, (const MPI_Request *)call->args[0], false, the_one});
}

int on_wait_all(struct call *call) {
    return wait_for(call, (struct shape){(int)call->args[0], (const MPI_Request *)call->args[1], true, all});
}

int on_wait_any(struct call *call) {
    return wait_for(call, (struct shape){(int)call->args[0], (const MPI_Request *)call->args[1], false, any});
}

int on_wait_some(struct call *call) {
    return wait_for(call, (struct shape){(int)call->args[0], (const MPI_Request *)call->args[1], true, some});
}

// It completes nothing, and only takes time.
int on_look(struct call *call) {
    int result = forward(call);
    if (result == MPI_SUCCESS && found_nothing(call))
        poll_failed();
    return result;
}
