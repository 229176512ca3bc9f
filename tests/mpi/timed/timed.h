// What the timed programs share. Each takes a size and a number of steps, and rank 0 prints the seconds that it took.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks, n, steps;
static double started;

#ifdef SMPI_H
// Simulated, so that it is the same on any computer. The ranks' buffers share their memory.
#define work(flop) smpi_execute_flops(flop)
#define doubles(count) SMPI_SHARED_MALLOC((size_t)(count) * sizeof(double))
#else
#define doubles(count) calloc((size_t)(count), sizeof(double))
static inline void work(double flop) {
    static volatile double value = 1;
    double x = value;
    for (long left = (long)flop; left > 0; left -= 2)
        x = 0.5 * x + 1;
    value = x;
}
#endif

static inline void start(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    n = atoi(argv[1]);
    steps = atoi(argv[2]);
    started = MPI_Wtime();
}

static inline int finish(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.9f\n", MPI_Wtime() - started);
    return MPI_Finalize();
}

// An open grid of all ranks, with the last axis running fastest.
struct grid {
    int shape[3], below[3], above[3];
};

static inline struct grid grid_of(int axes) {
    struct grid grid = {0};
    MPI_Dims_create(ranks, axes, grid.shape);
    for (int axis = axes - 1, stride = 1; axis >= 0; stride *= grid.shape[axis--]) {
        int place = rank / stride % grid.shape[axis];
        grid.below[axis] = place > 0 ? rank - stride : MPI_PROC_NULL;
        grid.above[axis] = place < grid.shape[axis] - 1 ? rank + stride : MPI_PROC_NULL;
    }
    return grid;
}

// Starts four requests that swap `count` doubles each way along an axis. `faces` has room for four times as many.
static inline void swap(const struct grid *grid, int axis, double *faces, int count, MPI_Request *requests) {
    for (int side = 0; side < 2; side++, faces += 2 * count) {
        int peer = side ? grid->above[axis] : grid->below[axis];
        MPI_Irecv(faces, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, requests++);
        MPI_Isend(faces + count, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, requests++);
    }
}

static inline void sum_one(void) {
    double own = 1, all;
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
