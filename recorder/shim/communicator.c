// Communicators as lists of the world's ranks. Those with the same ranks and grid are one, so a program that makes and
// frees them in a loop takes no more memory.
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

static struct communicator *known;
static const struct communicator *world;
// The attribute under which a communicator keeps its description.
static int key = MPI_KEYVAL_INVALID;

// Writes a group's ranks in the world, and frees it. False if it has others.
static bool translate(MPI_Group group, int size, int *members) {
    int *ranks = allocate((size_t)size * sizeof *ranks);
    bool is_in_world = ranks != NULL;
    if (ranks) {
        for (int i = 0; i < size; i++)
            ranks[i] = i;
        MPI_Group all;
        PMPI_Comm_group(MPI_COMM_WORLD, &all);
        int likeness;
        PMPI_Group_compare(group, all, &likeness);
        // Translation takes quadratic time in some libraries.
        if (likeness == MPI_IDENT)
            memcpy(members, ranks, (size_t)size * sizeof *ranks);
        else
            PMPI_Group_translate_ranks(group, size, ranks, all, members);
        PMPI_Group_free(&all);
    }
    for (int i = 0; is_in_world && i < size; i++)
        is_in_world = members[i] != MPI_UNDEFINED;
    free(ranks);
    PMPI_Group_free(&group);
    return is_in_world;
}

// Both sides of an inter-communicator list first the group whose leader is lower.
static bool list_both_groups(MPI_Comm comm, struct communicator *it) {
    int own = it->size - it->peers, *remote = it->members + own;
    MPI_Group group;
    PMPI_Comm_remote_group(comm, &group);
    if (!translate(group, it->peers, remote))
        return false;
    it->first_peer = remote[0] > it->members[0] ? own : 0;
    if (it->first_peer > 0)
        return true;
    memmove(it->members, remote, (size_t)it->peers * sizeof *remote);
    PMPI_Comm_group(comm, &group);
    return translate(group, own, it->members + it->peers);
}

static struct communicator *describe(MPI_Comm comm) {
    int is_inter, own, remote = 0, topology = MPI_UNDEFINED, axes = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_size(comm, &own);
    if (is_inter)
        PMPI_Comm_remote_size(comm, &remote);
    else
        PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        PMPI_Cartdim_get(comm, &axes);

    // MPI_Cart_get also wants room for coordinates.
    struct communicator *it = allocate(sizeof *it + ((size_t)own + (size_t)remote + 3 * (size_t)axes) * sizeof(int));
    if (!it)
        return NULL;
    *it = (struct communicator){.peers = is_inter ? remote : own, .axes = axes, .size = own + remote};
    PMPI_Comm_rank(comm, &it->rank);
    int *shape = it->members + it->size, *periods = shape + axes;
    if (axes > 0)
        PMPI_Cart_get(comm, axes, shape, periods, periods + axes);
    MPI_Group group;
    PMPI_Comm_group(comm, &group);
    if (translate(group, own, it->members) && (!is_inter || list_both_groups(comm, it)))
        return it;
    free(it);
    return NULL;
}

static struct communicator *intern(struct communicator *it) {
    struct communicator **link = &known;
    for (; *link; link = &(*link)->next, it->id++) {
        const struct communicator *old = *link;
        if (old->size == it->size && old->peers == it->peers && old->axes == it->axes &&
            memcmp(old->members, it->members, ((size_t)it->size + 2 * (size_t)it->axes) * sizeof(int)) == 0) {
            free(it);
            return *link;
        }
    }
    return *link = it;
}

const struct communicator *communicator_of(MPI_Comm comm) {
    if (world && comm == MPI_COMM_WORLD)
        return world;
    struct communicator *it = NULL;
    int is_set;
    PMPI_Comm_get_attr(comm, key, &it, &is_set);
    if (is_set)
        return it;
    it = describe(comm);
    it = it ? intern(it) : NULL;
    PMPI_Comm_set_attr(comm, key, it);
    return it;
}

void start_communicators(void) {
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    world = communicator_of(MPI_COMM_WORLD);
}

// A grid is noted even if nothing is sent on it, since the program may take its neighbours from there.
int on_new_grid(struct call *call) {
    int result = on_setup(call);
    const MPI_Comm *made = (const MPI_Comm *)call->args[call->arity - 1];
    if (result == MPI_SUCCESS && *made != MPI_COMM_NULL)
        communicator_of(*made);
    return result;
}

int place_of_communicator(const struct call *call) {
    return call->arity - (form_of(call) == PERSISTENT ? 3 : form_of(call) == STARTED ? 2 : 1);
}

struct event message(enum kind kind, const struct communicator *on, int peer, uint32_t tag, uint64_t bytes) {
    if (peer < 0 || peer >= on->peers)
        return (struct event){.kind = SEND_TO_NOBODY};
    return (struct event){kind, {(uint64_t)on->members[on->first_peer + peer], on->id, tag, bytes}};
}

// As runs of [first, step, count], so that the notes of a large job do not grow with its square.
static void describe_members(const int *members, int size) {
    for (int i = 0, count; i < size; i += count) {
        int step = i + 1 < size ? members[i + 1] - members[i] : 0;
        for (count = 1; i + count < size && members[i + count] - members[i + count - 1] == step;)
            count++;
        note("%s[%d,%d,%d]", i ? "," : "", members[i], step, count);
    }
}

void describe_communicators(void) {
    note(",\"communicators\":[");
    for (const struct communicator *it = known; it; it = it->next) {
        note("{\"runs\":[");
        describe_members(it->members, it->size);
        note("],\"axes\":[");
        const int *shape = it->members + it->size;
        for (int i = 0; i < it->axes; i++)
            note("%s[%d,%s]", i ? "," : "", shape[i], shape[it->axes + i] ? "true" : "false");
        note("]}%s", it->next ? "," : "");
    }
    note("]");
}
