// Sums a vector of n doubles over a power of two of ranks, by hand. The network limits it, and more ranks take longer.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    double *own = doubles(n), *other = doubles(n);
    for (int step = 0; step < steps; step++) {
        work(200.0 * n / ranks);
        for (int bit = 1; bit < ranks; bit *= 2) {
            MPI_Sendrecv(own, n, MPI_DOUBLE, rank ^ bit, 0, other, n, MPI_DOUBLE, rank ^ bit, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            work(n);
        }
    }
    return finish();
}
