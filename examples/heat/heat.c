// Heat in an n x n plate that burns more fiercely towards one edge: heat N STEPS
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct block {
    MPI_Comm grid;
    MPI_Datatype column;
    int rows, columns, first_row;
    double *now, *next;
};

// With a ghost cell on every side.
static size_t at(const struct block *block, int row, int column) {
    return (size_t)row * (size_t)(block->columns + 2) + (size_t)column;
}

static void exchange(struct block *block) {
    int up, down, left, right;
    MPI_Cart_shift(block->grid, 0, 1, &up, &down);
    MPI_Cart_shift(block->grid, 1, 1, &left, &right);
    double *cells = block->now;
    int rows = block->rows, columns = block->columns;
    MPI_Sendrecv(&cells[at(block, 1, 1)], columns, MPI_DOUBLE, up, 0, &cells[at(block, rows + 1, 1)], columns,
                 MPI_DOUBLE, down, 0, block->grid, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&cells[at(block, rows, 1)], columns, MPI_DOUBLE, down, 0, &cells[at(block, 0, 1)], columns, MPI_DOUBLE,
                 up, 0, block->grid, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&cells[at(block, 1, 1)], 1, block->column, left, 0, &cells[at(block, 1, columns + 1)], 1,
                 block->column, right, 0, block->grid, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&cells[at(block, 1, columns)], 1, block->column, right, 0, &cells[at(block, 1, 0)], 1, block->column,
                 left, 0, block->grid, MPI_STATUS_IGNORE);
}

// It gives the heat in the block.
static double advance(struct block *block, int n) {
    double heat = 0;
    for (int row = 1; row <= block->rows; row++) {
        int substeps = 4 + 16 * (block->first_row + row) / n;
        for (int column = 1; column <= block->columns; column++) {
            const double *cell = &block->now[at(block, row, column)];
            double value = (cell[-1] + cell[1] + cell[-block->columns - 2] + cell[block->columns + 2]) / 4;
            for (int substep = 0; substep < substeps; substep++)
                value += 1e-3 * sqrt(1 + value);
            heat += block->next[at(block, row, column)] = value;
        }
    }
    double *old = block->now;
    block->now = block->next;
    block->next = old;
    return heat;
}

static double total(double own, MPI_Comm grid) {
    double sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, grid);
    return sum;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 240, steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 20;
    int rank, ranks, shape[2] = {0, 0}, wraps[2] = {0, 0}, place[2];
    struct block block;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, wraps, 0, &block.grid);
    MPI_Comm_rank(block.grid, &rank);
    MPI_Cart_coords(block.grid, rank, 2, place);
    block.first_row = n * place[0] / shape[0];
    block.rows = n * (place[0] + 1) / shape[0] - block.first_row;
    block.columns = n * (place[1] + 1) / shape[1] - n * place[1] / shape[1];
    MPI_Type_vector(block.rows, 1, block.columns + 2, MPI_DOUBLE, &block.column);
    MPI_Type_commit(&block.column);
    block.now = calloc(at(&block, block.rows + 2, 0), sizeof(double));
    block.next = calloc(at(&block, block.rows + 2, 0), sizeof(double));
    if (!block.now || !block.next)
        abort();

    double heat = 0;
    for (int step = 0; step < steps; step++) {
        exchange(&block);
        heat = total(advance(&block, n), block.grid);
    }
    if (rank == 0)
        printf("heat %g\n", heat);
    free(block.now);
    free(block.next);
    return MPI_Finalize();
}
