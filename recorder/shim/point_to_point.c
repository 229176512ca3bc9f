// Sends and receives.
#include "recorder.h"

// Runs a call whose last argument is a status if it blocks. Gives that status, even where the program ignores it.
static const MPI_Status *run_with_status(struct call *call, MPI_Status *spare, int *result) {
    word *last = &call->args[call->arity - 1];
    if (form_of(call) == BLOCKING && *last == (word)MPI_STATUS_IGNORE)
        *last = (word)spare;
    *result = forward(call);
    return form_of(call) == BLOCKING ? (const MPI_Status *)*last : NULL;
}

// The communicator of a call, or NULL if the call is to have no events.
static const struct communicator *used_by(const struct call *call, int place, int result) {
    if (result != MPI_SUCCESS)
        return NULL;
    const struct communicator *on = communicator_of((MPI_Comm)call->args[place]);
    if (!on)
        leave_out(call);
    return on;
}

// Every call that sends starts with a buffer, count, type, destination and tag.
static struct event sent_by(const struct call *call, const struct communicator *on) {
    return message(SEND, on, (int)call->args[3], (uint32_t)call->args[4], size_at(call, 1));
}

int on_send(struct call *call) {
    int result = forward(call);
    const struct communicator *on = used_by(call, 5, result);
    if (on) {
        struct event event = sent_by(call, on);
        issue(call, (struct effects){&event, 1, 1, NULL}, NULL);
    }
    return result;
}

int on_receive(struct call *call) {
    MPI_Status spare;
    int result;
    const MPI_Status *status = run_with_status(call, &spare, &result);
    const struct communicator *on = used_by(call, 5, result);
    if (on && (int)call->args[3] != MPI_PROC_NULL)
        issue(call, (struct effects){.receives_on = on}, status);
    return result;
}

// These end with a source, tag, communicator, and status or request.
static int exchange(struct call *call, int receive_count) {
    MPI_Status spare;
    int result;
    const MPI_Status *status = run_with_status(call, &spare, &result);
    const struct communicator *on = used_by(call, call->arity - 2, result);
    if (!on)
        return result;
    int source = (int)call->args[call->arity - 4], tag = (int)call->args[call->arity - 3];
    struct event events[2] = {sent_by(call, on)};
    struct effects effects = {events, 1, 1, NULL};
    // MPICH does not fill in the status of MPI_Isendrecv, so its arguments stand in for that.
    if (source == MPI_PROC_NULL)
        effects.count = 1;
    else if (status)
        effects.receives_on = on;
    else if (source != MPI_ANY_SOURCE && tag != MPI_ANY_TAG)
        events[effects.count++] = message(RECEIVE, on, source, (uint32_t)tag, size_at(call, receive_count));
    else
        leave_out(call);
    issue(call, effects, status);
    return result;
}

int on_sendrecv(struct call *call) {
    return exchange(call, 6);
}

int on_sendrecv_replace(struct call *call) {
    return exchange(call, 1);
}

// Only the probe names the communicator of a matched message.
int on_matching_probe(struct call *call) {
    int result = forward(call);
    if (result == MPI_SUCCESS && form_of(call) == POLLING && !*(const int *)call->args[3]) {
        poll_failed();
        return result;
    }
    const struct communicator *on = used_by(call, 2, result);
    if (on && (int)call->args[0] != MPI_PROC_NULL) {
        MPI_Message handle = *(const MPI_Message *)call->args[call->arity - 2];
        struct request *matched = remember((word)handle, (struct effects){.receives_on = on});
        if (matched)
            matched->is_message = true;
    }
    return result;
}

int on_matched_receive(struct call *call) {
    const MPI_Message *handle = (const MPI_Message *)call->args[3];
    struct request *matched = handle ? claim((word)*handle, true) : NULL;
    if (!matched)
        return forward(call);
    struct effects effects = {.receives_on = matched->effects.receives_on};
    forget(matched);
    MPI_Status spare;
    int result;
    const MPI_Status *status = run_with_status(call, &spare, &result);
    if (result == MPI_SUCCESS)
        issue(call, effects, status);
    return result;
}
