// The rows of a triangle of side n, in equal blocks, so that later ranks have more to do. Rank 0 also sets up alone.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    double rows = 1.0 * n / ranks, tolerance = 1e-6;
    if (rank == 0)
        work(1000.0 * n);
    MPI_Bcast(&tolerance, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int step = 0; step < steps; step++) {
        work(20 * rows * rows * (rank + 0.5));
        sum_one();
    }
    return finish();
}
