// Neighbourhood collectives, as the messages of the halo exchange that they are.
#include "recorder.h"

#include <stdlib.h>

// Where a call has the counts and types of one direction, and whether each neighbour has its own.
struct blocks {
    int count, type;
    bool has_counts, has_types;
};

struct neighbors {
    int sources, destinations;
    // The sources, then the destinations.
    int *ranks;
};

static struct neighbors neighbors_of(MPI_Comm comm, const struct communicator *on) {
    int topology, is_weighted, in = 2 * on->axes, out = in;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, on->rank, &in);
        out = in;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &in, &out, &is_weighted);
    }
    // The second half is for weights.
    int *ranks = allocate(2 * ((size_t)in + (size_t)out) * sizeof *ranks);
    if (!ranks)
        return (struct neighbors){0, 0, NULL};
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors(comm, in, ranks, ranks + in + out, out, ranks + in, ranks + in + out + in);
        return (struct neighbors){in, out, ranks};
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(comm, on->rank, in, ranks);
    for (int axis = 0, *pair = ranks; axis < on->axes; axis++, pair += 2)
        PMPI_Cart_shift(comm, axis, 1, pair, pair + 1);
    for (int i = 0; i < in; i++)
        ranks[in + i] = ranks[i];
    return (struct neighbors){in, out, ranks};
}

static uint64_t block(const struct call *call, struct blocks blocks, int i) {
    word type = call->args[blocks.type];
    return size_of(blocks.has_counts ? count_in(call, blocks.count, i) : count_at(call, blocks.count),
                   blocks.has_types ? ((const MPI_Datatype *)type)[i] : (MPI_Datatype)type);
}

static int exchange(struct call *call, struct blocks sent, struct blocks received) {
    int result = forward(call);
    if (result != MPI_SUCCESS)
        return result;
    MPI_Comm comm = (MPI_Comm)call->args[place_of_communicator(call)];
    const struct communicator *on = communicator_of(comm);
    if (!on) {
        leave_out(call);
        return result;
    }
    struct neighbors all = neighbors_of(comm, on);
    struct event *events = allocate(((size_t)all.sources + (size_t)all.destinations) * sizeof *events);
    if (events) {
        int count = 0;
        for (int i = 0; i < all.destinations; i++) {
            int peer = all.ranks[all.sources + i];
            events[count++] = message(SEND, on, peer, NEIGHBOR_TAG, peer == MPI_PROC_NULL ? 0 : block(call, sent, i));
        }
        for (int i = 0; i < all.sources; i++) {
            // On a grid, what was sent downwards comes from above. That keeps receives in the order of their sends.
            int from = on->axes > 0 ? i ^ 1 : i;
            if (all.ranks[from] != MPI_PROC_NULL)
                events[count++] = message(RECEIVE, on, all.ranks[from], NEIGHBOR_TAG, block(call, received, from));
        }
        issue(call, (struct effects){events, all.destinations, count, NULL}, NULL);
    }
    free(events);
    free(all.ranks);
    return result;
}

int on_neighbors(struct call *call) {
    return exchange(call, (struct blocks){1, 2, false, false}, (struct blocks){4, 5, false, false});
}

int on_neighbor_allgatherv(struct call *call) {
    return exchange(call, (struct blocks){1, 2, false, false}, (struct blocks){4, 6, true, false});
}

int on_neighbor_alltoallv(struct call *call) {
    return exchange(call, (struct blocks){1, 3, true, false}, (struct blocks){5, 7, true, false});
}

int on_neighbor_alltoallw(struct call *call) {
    return exchange(call, (struct blocks){1, 3, true, true}, (struct blocks){5, 7, true, true});
}
