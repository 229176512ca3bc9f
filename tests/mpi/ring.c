// `ring STEPS [TWIST]` sends 100 bytes to the right in each step, by two paths in turn. A twist is for the last rank.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3 };

static int rank, ranks;
static long steps;
static volatile int evens, odds;

__attribute__((noinline)) static void shift(int tag) {
    char out[100] = "", in[100];
    MPI_Request requests[2];
    MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + ranks - 1) % ranks, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, sizeof out, MPI_CHAR, (rank + 1) % ranks, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// The two have frames of one size, so only the return addresses tell their stacks apart.
__attribute__((noinline)) static void even_step(int tag) {
    shift(tag);
    evens++;
}

__attribute__((noinline)) static void odd_step(int tag) {
    shift(tag);
    odds++;
}

static void *run(void *tag) {
    for (long step = 0; step < steps; step++)
        (step % 2 ? odd_step : even_step)(*(int *)tag);
    return NULL;
}

static void run_in_threads(void) {
    pthread_t threads[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        pthread_create(&threads[i], NULL, run, &tags[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int argc, char **argv) {
    const char *twist = argc > 2 ? argv[2] : "";
    int has_threads = strcmp(twist, "threads") == 0, provided, tag = 0;
    steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank < ranks - 1)
        twist = "";

    if (strcmp(twist, "limit") == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    if (has_threads)
        run_in_threads();
    else
        run(&tag);

    if (strcmp(twist, "fork") == 0 && fork() == 0)
        exit(0);
    if (strcmp(twist, "fork") == 0)
        wait(NULL);
    if (strcmp(twist, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(twist, "kill") == 0)
        (void)raise(SIGKILL);
    if (strcmp(twist, "memory") == 0)
        printf("%ld\n", peak_kilobytes());
    else if (rank == 0)
        printf("done\n");
    MPI_Finalize();
    return strcmp(twist, "fail") == 0 ? 5 : 0;
}
