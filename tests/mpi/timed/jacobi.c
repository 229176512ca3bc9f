// Jacobi sweeps of n by n cells in all, with a residual in each.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    struct grid grid = grid_of(2);
    int rows = n / grid.shape[0], columns = n / grid.shape[1];
    double *faces = doubles(8 * n);
    for (int step = 0; step < steps; step++) {
        MPI_Request requests[8];
        swap(&grid, 0, faces, columns, requests);
        swap(&grid, 1, faces + 4 * n, rows, requests + 4);
        MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
        work(6.0 * rows * columns);
        sum_one();
    }
    return finish();
}
