// Passes each call to its handler, and counts those that have no events.
#include "recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*handler)(struct call *call);
    enum form form;
    bool is_large;
} calls[] = {
#define CALL(name, arity, handler, form, is_large) {#name, handler, form, is_large},
#include "calls.def"
};

static uint64_t left_out[CALL_IDS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct host *host;

EXPORTED int superstep_record(struct host *caller, struct call *call) {
    pthread_mutex_lock(&lock);
    host = caller;
    int result;
    if (is_recording) {
        enter_mpi(form_of(call) == POLLING);
        result = calls[call->id].handler(call);
        leave_mpi();
    } else {
        result = calls[call->id].handler == on_init ? on_init(call) : forward(call);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

int forward(struct call *call) {
    pthread_mutex_unlock(&lock);
    int result = invoke(call);
    pthread_mutex_lock(&lock);
    count_time_inside();
    return result;
}

int on_init(struct call *call) {
    bool shares_cores = ranks_share_cores();
    int result = forward(call);
    if (result != MPI_SUCCESS || is_recording)
        return result;
    MPI_Comm parent;
    PMPI_Comm_get_parent(&parent);
    // Spawned processes are not ranks of the job, which counts the call that made them.
    if (parent != MPI_COMM_NULL)
        return result;
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_output(host, rank);
    note_executable();
    start_communicators();
    start_clock(shares_cores);
    return result;
}

// The files are whole before MPI ends, since a launcher may kill the other ranks once one has exited.
int on_finalize(struct call *call) {
    emit(call, &(struct event){.kind = FINALIZE});
    int ranks;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char name[256] = "";
    gethostname(name, sizeof name - 1);

    begin_notes();
    note("{\"ranks\":%d,\"host\":", ranks);
    note_string(name);
    describe_clock();
    describe_counts();
    describe_modules();
    describe_sites();
    describe_communicators();
    note("}");
    close_output();
    return forward(call);
}

int on_abort(struct call *call) {
    host->report("aborted", "");
    return forward(call);
}

void leave_out(const struct call *call) {
    left_out[call->id]++;
}

int on_unmodelled(struct call *call) {
    leave_out(call);
    return forward(call);
}

int on_setup(struct call *call) {
    return on_unmodelled(call);
}

static void describe_counts_of(const char *key, bool of_setup) {
    note(",\"%s\":{", key);
    const char *comma = "";
    for (int id = 0; id < CALL_IDS; id++) {
        bool is_setup = calls[id].handler == on_setup || calls[id].handler == on_new_grid;
        if (left_out[id] && is_setup == of_setup) {
            note("%s\"%s\":%" PRIu64, comma, calls[id].name, left_out[id]);
            comma = ",";
        }
    }
    note("}");
}

void describe_counts(void) {
    describe_counts_of("setup", true);
    describe_counts_of("unmodelled", false);
}

enum form form_of(const struct call *call) {
    return calls[call->id].form;
}

MPI_Count count_at(const struct call *call, int place) {
    return calls[call->id].is_large ? (MPI_Count)call->args[place] : (int)call->args[place];
}

MPI_Count count_in(const struct call *call, int place, int i) {
    return calls[call->id].is_large ? ((const MPI_Count *)call->args[place])[i] : ((const int *)call->args[place])[i];
}

uint64_t size_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    // With no elements the type may be null.
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

uint64_t size_at(const struct call *call, int place) {
    return size_of(count_at(call, place), (MPI_Datatype)call->args[place + 1]);
}

void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        give_up(ENOMEM);
    return memory;
}

uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}
