// Keeps what each request will do until it does so.
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 14 };

static struct request *requests[BUCKETS];

static struct request **bucket_of(word handle) {
    return &requests[mix(0, (uint64_t)handle) % BUCKETS];
}

struct request *remember(word handle, struct effects effects) {
    size_t bytes = (size_t)effects.count * sizeof *effects.events;
    struct request *request = allocate(sizeof *request + bytes);
    if (!request)
        return NULL;
    *request = (struct request){.next = *bucket_of(handle), .handle = handle, .effects = effects};
    request->effects.events = request->events;
    if (bytes)
        memcpy(request->events, effects.events, bytes);
    return *bucket_of(handle) = request;
}

struct request *claim(word handle, bool is_message) {
    for (struct request *request = *bucket_of(handle); request; request = request->next) {
        if (request->handle == handle && request->is_message == is_message && !request->is_claimed) {
            request->is_claimed = true;
            return request;
        }
    }
    return NULL;
}

void forget(struct request *request) {
    struct request **link = bucket_of(request->handle);
    while (*link != request)
        link = &(*link)->next;
    *link = request->next;
    free(request);
}

static void begin(struct call *call, const struct effects *effects) {
    for (int i = 0; i < effects->count; i++) {
        if (i < effects->starts)
            emit(call, &effects->events[i]);
        else if (effects->events[i].kind == COMPLETION)
            effects->events[i].fields[0] = site_of(call);
    }
}

static void end(struct call *call, const struct effects *effects, const MPI_Status *status) {
    for (int i = effects->starts; i < effects->count; i++)
        emit(call, &effects->events[i]);
    if (!effects->receives_on || !status)
        return;
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    struct event event =
        message(RECEIVE, effects->receives_on, status->MPI_SOURCE, (uint32_t)status->MPI_TAG, (uint64_t)bytes);
    if (event.kind == RECEIVE)
        emit(call, &event);
}

void issue(struct call *call, struct effects effects, const MPI_Status *status) {
    enum form form = form_of(call);
    if (form != PERSISTENT)
        begin(call, &effects);
    if (form == BLOCKING) {
        end(call, &effects, status);
    } else if (form == PERSISTENT || effects.count > effects.starts || effects.receives_on) {
        struct request *request = remember((word) * (MPI_Request *)call->args[call->arity - 1], effects);
        if (request) {
            request->is_persistent = form == PERSISTENT;
            request->is_active = form == STARTED;
        }
    }
}

void complete(struct call *call, struct request *request, const MPI_Status *status) {
    int is_cancelled = 0;
    if (request->is_active && request->effects.receives_on)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (request->is_active && !is_cancelled)
        end(call, &request->effects, status);
    request->is_active = request->is_claimed = false;
    if (!request->is_persistent)
        forget(request);
}

int on_start(struct call *call) {
    int result = forward(call);
    int count = call->arity == 1 ? 1 : (int)call->args[0];
    const MPI_Request *handles = (const MPI_Request *)call->args[call->arity - 1];
    for (int i = 0; result == MPI_SUCCESS && i < count; i++) {
        struct request *request = claim((word)handles[i], false);
        if (request) {
            begin(call, &request->effects);
            request->is_active = true;
            request->is_claimed = false;
        }
    }
    return result;
}

static struct request *claim_argument(const struct call *call) {
    const MPI_Request *handle = (const MPI_Request *)call->args[0];
    return handle ? claim((word)*handle, false) : NULL;
}

int on_request_free(struct call *call) {
    struct request *request = claim_argument(call);
    if (request)
        forget(request);
    return forward(call);
}

// A cancelled receive has no event. A send has had one already, so its cancelling is counted.
int on_cancel(struct call *call) {
    struct request *request = claim_argument(call);
    if (request)
        request->is_claimed = false;
    if (!request || !request->effects.receives_on)
        leave_out(call);
    return forward(call);
}
