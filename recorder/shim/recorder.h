// What the recorder's files share. All of it runs under one lock, which only `forward` lets go.
//
// The recorder never communicates, so a rank that lacks it, or has given up, holds up no other.
#pragma once

#include "call.h"

#include <stddef.h>

// dispatch.c

enum form { BLOCKING, POLLING, STARTED, PERSISTENT };

enum form form_of(const struct call *call);
// The argument at `place`, or element `i` of it, as a count of the call's width.
MPI_Count count_at(const struct call *call, int place);
MPI_Count count_in(const struct call *call, int place, int i);
uint64_t size_of(MPI_Count count, MPI_Datatype type);
// The bytes of the count at `place` and the type after it.
uint64_t size_at(const struct call *call, int place);
// Counts a call that has no events.
void leave_out(const struct call *call);
void describe_counts(void);
// Zeroed memory. Without it the recording ends.
void *allocate(size_t bytes);
uint64_t mix(uint64_t hash, uint64_t value);

// output.c

// The numbers are those of docs/recording.md.
enum kind { FINALIZE, SEND, SEND_TO_NOBODY, RECEIVE, COLLECTIVE, COMPLETION };
#define NEIGHBOR_TAG UINT32_MAX

struct event {
    enum kind kind;
    uint64_t fields[4];
};

extern bool is_recording;
void open_output(struct host *host, int rank);
void emit(struct call *call, const struct event *event);
// Ends the events, and starts the JSON that explains them.
void begin_notes(void);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void note_string(const char *text);
void close_output(void);
// Removes the rank's files, and reports this `errno`.
void give_up(int error);

// cores.c

bool ranks_share_cores(void);

// clock.c

void start_clock(bool use_processor_time);
void enter_mpi(bool is_poll);
void count_time_inside(void);
void poll_failed(void);
void leave_mpi(void);
// The nanoseconds since the last event.
void take_times(uint64_t *compute, uint64_t *inside);
void describe_clock(void);

// stack.c

uint32_t site_of(struct call *call);
void describe_sites(void);

// module.c

// Notes the loaded file that holds an address. Gives its place among those noted, or -1, and makes `address` relative.
int locate(uintptr_t *address);
void note_executable(void);
void describe_modules(void);

// communicator.c

struct communicator {
    struct communicator *next;
    uint32_t id;
    // This process's rank in it.
    int rank;
    // The ranks in the group that it sends to, and where that starts in `members`.
    int peers;
    int first_peer;
    int axes;
    int size;
    // `size` ranks of the world, then the length of each axis, then whether each wraps.
    int members[];
};

void start_communicators(void);
// NULL if it has processes of another job.
const struct communicator *communicator_of(MPI_Comm comm);
// The communicator of a collective, which is the last argument of its blocking form.
int place_of_communicator(const struct call *call);
struct event message(enum kind kind, const struct communicator *on, int peer, uint32_t tag, uint64_t bytes);
void describe_communicators(void);

// request.c

// What a call does: the first `starts` events when it starts, and the rest when it completes.
struct effects {
    struct event *events;
    int starts;
    int count;
    // Set if it ends with a receive that its status describes.
    const struct communicator *receives_on;
};

struct request {
    struct request *next;
    word handle;
    // A message from MPI_Mprobe, whose handle may equal that of a request.
    bool is_message;
    bool is_persistent;
    bool is_active;
    // MPI may reuse a handle in one thread before the call that freed it has returned in another.
    bool is_claimed;
    struct effects effects;
    struct event events[];
};

// Records a call that has succeeded, now or when its request completes. A blocking receive gives its status.
void issue(struct call *call, struct effects effects, const MPI_Status *status);
struct request *remember(word handle, struct effects effects);
// NULL if the handle has no effects to come.
struct request *claim(word handle, bool is_message);
void forget(struct request *request);
// Emits what a completed request did, and gives up the claim.
void complete(struct call *call, struct request *request, const MPI_Status *status);

// The handlers, each of which runs the call and gives its result.
#define CALL(name, arity, handler, form, is_large) int handler(struct call *call);
#include "calls.def"
