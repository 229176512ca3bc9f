// Every collective on three ranks: blocking, then non-blocking, then blocking and in place. Counts are of ints.
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

#define WORLD MPI_COMM_WORLD
#define RUN(blocking, started, ...)                                                                                    \
    (pass == 1 ? (started(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE)) : blocking(__VA_ARGS__))

enum { ROOT = 1 };
static int out[100], in[100], rank;
static MPI_Request request;

static void all(int pass) {
    const int counts[] = {1, 2, 6}, places[] = {0, 10, 20}, bytes[] = {0, 40, 80};
    const int pairs[] = {rank + 1, rank + 2, rank + 3};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT};
    // In place, the count beside the buffer means nothing, so it is made wrong.
    int everywhere = pass == 2, here = everywhere && rank == ROOT;
    void *any = everywhere ? MPI_IN_PLACE : out, *root = here ? MPI_IN_PLACE : out;
    RUN(MPI_Barrier, MPI_Ibarrier, WORLD);
    RUN(MPI_Bcast, MPI_Ibcast, out, 2, MPI_INT, ROOT, WORLD);
    RUN(MPI_Reduce, MPI_Ireduce, root, in, 3, MPI_INT, MPI_SUM, ROOT, WORLD);
    RUN(MPI_Allreduce, MPI_Iallreduce, any, in, 4, MPI_INT, MPI_SUM, WORLD);
    RUN(MPI_Scan, MPI_Iscan, any, in, 5, MPI_INT, MPI_SUM, WORLD);
    RUN(MPI_Exscan, MPI_Iexscan, any, in, 6, MPI_INT, MPI_SUM, WORLD);
    RUN(MPI_Gather, MPI_Igather, root, here ? 0 : 7, MPI_INT, in, rank == ROOT ? 7 : 0, MPI_INT, ROOT, WORLD);
    RUN(MPI_Gatherv, MPI_Igatherv, root, here ? 0 : counts[rank], MPI_INT, in, rank == ROOT ? counts : 0, places,
        MPI_INT, ROOT, WORLD);
    RUN(MPI_Scatter, MPI_Iscatter, in, rank == ROOT ? 8 : 0, MPI_INT, root, here ? 0 : 8, MPI_INT, ROOT, WORLD);
    RUN(MPI_Scatterv, MPI_Iscatterv, in, rank == ROOT ? counts : 0, places, MPI_INT, root, here ? 0 : counts[rank],
        MPI_INT, ROOT, WORLD);
    RUN(MPI_Allgather, MPI_Iallgather, any, everywhere ? 0 : 9, MPI_INT, in, 9, MPI_INT, WORLD);
    RUN(MPI_Allgatherv, MPI_Iallgatherv, any, everywhere ? 0 : counts[rank], MPI_INT, in, counts, places, MPI_INT,
        WORLD);
    RUN(MPI_Alltoall, MPI_Ialltoall, any, everywhere ? 0 : 10, MPI_INT, in, 10, MPI_INT, WORLD);
    RUN(MPI_Alltoallv, MPI_Ialltoallv, any, everywhere ? 0 : pairs, places, MPI_INT, in, pairs, places, MPI_INT, WORLD);
    RUN(MPI_Alltoallw, MPI_Ialltoallw, any, everywhere ? 0 : pairs, bytes, ints, in, pairs, bytes, ints, WORLD);
    RUN(MPI_Reduce_scatter, MPI_Ireduce_scatter, any, in, counts, MPI_INT, MPI_SUM, WORLD);
    RUN(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, any, in, 11, MPI_INT, MPI_SUM, WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int pass = 0; pass < 3; pass++)
        all(pass);

    MPI_Allreduce_init(out, in, 12, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int pass = 0; pass < 2; pass++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    return MPI_Finalize();
}
