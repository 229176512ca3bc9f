// Sweeps through n^3 cells from a corner of a grid of columns, one plane at a time.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    struct grid grid = grid_of(2);
    int rows = n / grid.shape[0], columns = n / grid.shape[1];
    double *edge = doubles(5 * n);
    for (int step = 0; step < steps; step++) {
        for (int plane = 0; plane < n; plane++) {
            MPI_Recv(edge, 5 * columns, MPI_DOUBLE, grid.below[0], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(edge, 5 * rows, MPI_DOUBLE, grid.below[1], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            work(1000.0 * rows * columns);
            MPI_Send(edge, 5 * columns, MPI_DOUBLE, grid.above[0], 0, MPI_COMM_WORLD);
            MPI_Send(edge, 5 * rows, MPI_DOUBLE, grid.above[1], 0, MPI_COMM_WORLD);
        }
        sum_one();
    }
    return finish();
}
