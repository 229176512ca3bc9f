// A stencil on n^3 cells a rank, whose inner cells are done while the faces travel.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    struct grid grid = grid_of(3);
    double *faces = doubles(12 * n * n), inner = (n - 2.0) * (n - 2.0) * (n - 2.0);
    for (int step = 0; step < steps; step++) {
        MPI_Request requests[12];
        for (int axis = 0; axis < 3; axis++)
            swap(&grid, axis, faces + 4 * n * n * axis, n * n, requests + 4 * axis);
        work(2 * inner);
        MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
        work(2 * (1.0 * n * n * n - inner));
    }
    return finish();
}
