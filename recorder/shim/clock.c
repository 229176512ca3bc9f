// Splits a rank's time into that inside MPI, where any of its threads is, and that outside.
#include "recorder.h"

#include <inttypes.h>
#include <time.h>

// Nanoseconds.
enum {
    // Polls that follow each other more closely than this are a wait, with no work between.
    POLL_GAP = 1000,
    // The processor clock is a system call. For less than this, a thread is taken to have kept its core.
    SHORT_SPAN = 20000,
};

static bool uses_processor_time, last_poll_failed;
static int threads_inside;
static uint64_t started, counted_until, compute, inside, wall_cost, processor_cost;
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

struct reading {
    uint64_t wall;
    // How much of the time since the thread's last reading was not the program's: spent without a core, or on clocks.
    uint64_t lost;
};

static struct reading read_clocks(void) {
    uint64_t wall = now(CLOCK_MONOTONIC);
    if (!uses_processor_time || wall - wall_then < SHORT_SPAN)
        return (struct reading){wall, wall_cost};
    uint64_t processor = now(CLOCK_THREAD_CPUTIME_ID);
    // The kernel may have switched in that call.
    wall = now(CLOCK_MONOTONIC);
    uint64_t waited = wall_then ? less(wall - wall_then, processor - processor_then) : 0;
    wall_then = wall;
    processor_then = processor;
    return (struct reading){wall, waited + wall_cost + processor_cost};
}

static uint64_t cost_of(clockid_t clock) {
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t before = now(clock), cost = now(clock) - before;
        least = cost < least ? cost : least;
    }
    return least;
}

void start_clock(bool use_processor_time) {
    uses_processor_time = use_processor_time;
    wall_cost = cost_of(CLOCK_MONOTONIC);
    processor_cost = cost_of(CLOCK_THREAD_CPUTIME_ID);
    started = counted_until = read_clocks().wall;
    inside = 0;
}

void enter_mpi(bool is_poll) {
    struct reading reading = read_clocks();
    if (threads_inside++ > 0)
        return;
    uint64_t gap = reading.wall - counted_until, work = less(gap, reading.lost);
    if (is_poll && last_poll_failed && work < POLL_GAP)
        inside += gap;
    else
        compute += work;
    last_poll_failed = false;
    counted_until = reading.wall;
}

static void count_inside_until(uint64_t wall) {
    inside += wall - counted_until;
    counted_until = wall;
}

void count_time_inside(void) {
    count_inside_until(now(CLOCK_MONOTONIC));
}

void poll_failed(void) {
    last_poll_failed = true;
}

void leave_mpi(void) {
    threads_inside--;
    count_inside_until(read_clocks().wall);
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
