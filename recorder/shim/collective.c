// Collectives, each with the size that the language gives it. A size reads only the arguments that count on this rank.
#include "recorder.h"

// The numbers are those of docs/recording.md.
enum operation { BARRIER, BROADCAST, REDUCE, ALLREDUCE, SCAN, GATHER, SCATTER, ALLGATHER, ALLTOALL, REDUCE_SCATTER };
enum { VARYING = 16, NON_BLOCKING = 32 };

typedef uint64_t sizer(const struct call *call, const struct communicator *on);

static int collective(struct call *call, enum operation operation, unsigned flags, sizer *size) {
    int result = forward(call), place = place_of_communicator(call);
    if (result != MPI_SUCCESS)
        return result;
    const struct communicator *on = communicator_of((MPI_Comm)call->args[place]);
    // The language has no collective from one group to another.
    if (!on || on->peers != on->size) {
        leave_out(call);
        return result;
    }
    bool has_root = operation == BROADCAST || operation == REDUCE || operation == GATHER || operation == SCATTER;
    bool blocks = form_of(call) == BLOCKING;
    uint64_t code = operation | flags | (blocks ? 0 : NON_BLOCKING);
    uint32_t root = has_root ? (uint32_t)call->args[place - 1] : 0;
    struct event events[] = {{COLLECTIVE, {code, on->id, root, size(call, on)}}, {.kind = COMPLETION}};
    issue(call, (struct effects){events, 1, blocks ? 1 : 2, NULL}, NULL);
    return result;
}

static bool is_in_place(const struct call *call, int buffer) {
    return call->args[buffer] == (word)MPI_IN_PLACE;
}

static uint64_t own_block(const struct call *call, const struct communicator *on, int counts, int type) {
    return size_of(count_in(call, counts, on->rank), (MPI_Datatype)call->args[type]);
}

static uint64_t all_blocks(const struct call *call, const struct communicator *on, int counts, int type) {
    MPI_Count sum = 0;
    for (int i = 0; i < on->size; i++)
        sum += count_in(call, counts, i);
    return size_of(sum, (MPI_Datatype)call->args[type]);
}

static uint64_t typed_blocks(const struct call *call, const struct communicator *on, int counts) {
    uint64_t sum = 0;
    for (int i = 0; i < on->size; i++)
        sum += size_of(count_in(call, counts, i), ((const MPI_Datatype *)call->args[counts + 2])[i]);
    return sum;
}

#define HANDLER(name, operation, flags, bytes)                                                                         \
    static uint64_t name##_size(const struct call *call, const struct communicator *on) {                              \
        (void)call, (void)on;                                                                                          \
        return bytes;                                                                                                  \
    }                                                                                                                  \
    int on_##name(struct call *call) {                                                                                 \
        return collective(call, operation, flags, name##_size);                                                        \
    }

HANDLER(barrier, BARRIER, 0, 0)
HANDLER(broadcast, BROADCAST, 0, size_at(call, 1))
HANDLER(reduce, REDUCE, 0, size_at(call, 2))
HANDLER(allreduce, ALLREDUCE, 0, size_at(call, 2))
HANDLER(scan, SCAN, 0, size_at(call, 2))
HANDLER(gather, GATHER, 0, size_at(call, is_in_place(call, 0) ? 4 : 1))
HANDLER(gatherv, GATHER, VARYING, is_in_place(call, 0) ? own_block(call, on, 4, 6) : size_at(call, 1))
HANDLER(scatter, SCATTER, 0, size_at(call, is_in_place(call, 3) ? 1 : 4))
HANDLER(scatterv, SCATTER, VARYING, is_in_place(call, 4) ? own_block(call, on, 1, 3) : size_at(call, 5))
HANDLER(allgather, ALLGATHER, 0, size_at(call, 4))
HANDLER(allgatherv, ALLGATHER, VARYING, own_block(call, on, 4, 6))
HANDLER(alltoall, ALLTOALL, 0, size_at(call, 4))
HANDLER(alltoallv, ALLTOALL, VARYING, is_in_place(call, 0) ? all_blocks(call, on, 5, 7) : all_blocks(call, on, 1, 3))
HANDLER(alltoallw, ALLTOALL, VARYING, typed_blocks(call, on, is_in_place(call, 0) ? 5 : 1))
HANDLER(reduce_scatter, REDUCE_SCATTER, 0, all_blocks(call, on, 2, 3))
HANDLER(reduce_scatter_block, REDUCE_SCATTER, 0, size_at(call, 2) * (uint64_t)on->size)
