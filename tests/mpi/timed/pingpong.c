// The latency between two ranks at each power of two up to n bytes, in the layout of OSU's benchmark.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    double *buffer = doubles(n / 8 + 1);
    if (rank == 0)
        printf("# OSU MPI Latency Test\n# Size Latency (us)\n");
    for (int bytes = 1; bytes <= n; bytes *= 2) {
        MPI_Barrier(MPI_COMM_WORLD);
        started = MPI_Wtime();
        for (int trip = 0; trip < 2 * steps; trip++) {
            if (trip % 2 == rank)
                MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        if (rank == 0)
            printf("%d %.3f\n", bytes, 1e6 * (MPI_Wtime() - started) / (2 * steps));
    }
    return MPI_Finalize();
}
