// Transposes n by n complex numbers, with little work between, so that the network limits it.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int block = 2 * (n / ranks) * (n / ranks);
    double *rows = doubles((size_t)block * ranks), *columns = doubles((size_t)block * ranks);
    for (int step = 0; step < steps; step++) {
        work(2.0 * block * ranks);
        MPI_Alltoall(rows, block, MPI_DOUBLE, columns, block, MPI_DOUBLE, MPI_COMM_WORLD);
    }
    return finish();
}
