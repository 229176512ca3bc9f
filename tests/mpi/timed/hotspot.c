// n^2 cells in all. In each step a quarter of the ranks, and never the same as before, take twice as long.
#include "timed.h"

int main(int argc, char **argv) {
    start(argc, argv);
    for (int step = 0; step < steps; step++) {
        work(((rank + step) % 4 ? 10.0 : 20.0) * n * n / ranks);
        sum_one();
    }
    return finish();
}
