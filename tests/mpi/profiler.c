// Another tool on MPI's profiling interface.
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    sends++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Finalize(void) {
    printf("profiled %d\n", sends);
    return PMPI_Finalize();
}
