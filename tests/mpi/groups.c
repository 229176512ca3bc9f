// Communicators on four ranks, and the calls that are only counted.
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static int out[100], in[100], rank;

// Two by two, and only the first axis wraps. Each rank has three neighbours and one side with none.
static void on_a_grid(void) {
    MPI_Comm grid, unused;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, (int[]){4}, (int[]){1}, 0, &unused);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &grid);
    MPI_Neighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, grid);
    MPI_Ineighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, grid, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Each rank sends one int more than its number to its right.
static void on_a_graph(void) {
    MPI_Comm graph;
    int left = (rank + 3) % 4, right = (rank + 1) % 4, zero = 0, one = 1;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, &one, 1, &right, &one, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoallv(out, (int[]){rank + 1}, &zero, MPI_INT, in, (int[]){left + 1}, &zero, MPI_INT, graph);
}

// The halves are ranks 2 and 0, and 3 and 1. Each rank swaps 12 bytes with the one in its place in the other.
static void between_halves(void) {
    MPI_Comm half, both;
    int place;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Comm_rank(half, &place);
    MPI_Bcast(out, 1, MPI_INT, 1, half);
    MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &both);
    MPI_Sendrecv(out, 3, MPI_INT, place, 7, in, 3, MPI_INT, MPI_ANY_SOURCE, 7, both, MPI_STATUS_IGNORE);
    MPI_Barrier(both);
}

static void not_modelled(void) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 1, MPI_INT, (rank + 1) % 4, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "scratch", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)rank * 4, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    on_a_grid();
    on_a_graph();
    between_halves();
    not_modelled();
    MPI_Sendrecv(out, 25, MPI_INT, 0, 8, in, 25, MPI_INT, 0, 8, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
