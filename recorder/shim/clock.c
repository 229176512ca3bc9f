// Splits a rank's time into that inside MPI, where any of its threads is, and that outside.
#include "recorder.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// Nanoseconds.
enum {
    // Polls that follow each other more closely than this are a wait, with no work between.
    POLL_GAP = 1000,
    // The processor clock is a system call. For less than this, a thread is taken to have kept its core.
    SHORT_SPAN = 20000,
};

static bool uses_processor_time, last_poll_failed;
static int threads_inside;
static uint64_t started, counted_until, compute, inside, reading_cost;
// When the thread last read both clocks.
static __thread uint64_t wall_then, processor_then;

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t less(uint64_t from, uint64_t amount) {
    return from > amount ? from - amount : 0;
}

static long ranks_on_node(void) {
    // Slurm's is a list, which starts with the count on the first node.
    const char *names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return 1;
}

// The cores' worth of time that a container allows, or 0 for no limit.
static double core_quota(void) {
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file);
    (void)fclose(file);
    long quota = rest ? strtol(line, &rest, 10) : 0;
    return quota > 0 ? (double)quota / (double)strtol(rest, NULL, 10) : 0;
}

bool ranks_share_cores(void) {
    // A rank may be bound to one core. Its launcher, which is its parent or leads its session, has them all.
    pid_t processes[] = {0, getppid(), getsid(0) == getsid(getppid()) ? getpgid(getppid()) : 0};
    cpu_set_t cores, allowed;
    CPU_ZERO(&cores);
    for (size_t i = 0; i < sizeof processes / sizeof *processes; i++)
        if (sched_getaffinity(processes[i], sizeof allowed, &allowed) == 0)
            CPU_OR(&cores, &cores, &allowed);
    long ranks = ranks_on_node();
    double quota = core_quota();
    return (CPU_COUNT(&cores) > 0 && ranks > CPU_COUNT(&cores)) || (quota > 0 && (double)ranks > quota);
}

// How long the thread has been without a core since it last asked.
static uint64_t time_lost(uint64_t wall) {
    if (!uses_processor_time || wall - wall_then < SHORT_SPAN)
        return 0;
    uint64_t processor = now(CLOCK_THREAD_CPUTIME_ID);
    // Reading that clock is a chance for the kernel to switch, so the wall clock is read after it.
    uint64_t after = now(CLOCK_MONOTONIC);
    uint64_t lost = wall_then ? less(after - wall_then, processor - processor_then) : 0;
    wall_then = after;
    processor_then = processor;
    return lost;
}

void start_clock(bool use_processor_time) {
    uses_processor_time = use_processor_time;
    reading_cost = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t before = now(CLOCK_MONOTONIC), cost = now(CLOCK_MONOTONIC) - before;
        reading_cost = cost < reading_cost ? cost : reading_cost;
    }
    time_lost(now(CLOCK_MONOTONIC));
    started = counted_until = now(CLOCK_MONOTONIC);
    inside = 0;
}

void enter_mpi(bool is_poll) {
    if (threads_inside++ > 0)
        return;
    uint64_t wall = now(CLOCK_MONOTONIC), gap = wall - counted_until;
    uint64_t lost = time_lost(wall);
    // The time that it took to ask is not the program's.
    uint64_t asking = less(wall_then, wall);
    uint64_t work = less(gap, less(lost, less(asking, SHORT_SPAN)) + reading_cost);
    if (is_poll && last_poll_failed && work < POLL_GAP)
        inside += gap;
    else
        compute += work;
    last_poll_failed = false;
    counted_until = wall;
}

void count_time_inside(void) {
    uint64_t wall = now(CLOCK_MONOTONIC);
    inside += wall - counted_until;
    counted_until = wall;
}

void poll_failed(void) {
    last_poll_failed = true;
}

void leave_mpi(void) {
    threads_inside--;
    time_lost(counted_until > wall_then ? counted_until : wall_then);
    count_time_inside();
}

void take_times(uint64_t *outside_mpi, uint64_t *inside_mpi) {
    *outside_mpi = compute;
    *inside_mpi = inside;
    compute = inside = 0;
}

void describe_clock(void) {
    note(",\"clock\":\"%s\",\"nanoseconds\":%" PRIu64, uses_processor_time ? "processor" : "wall",
         counted_until - started);
}
