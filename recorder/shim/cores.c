// Whether a node has more ranks than cores. Each rank judges alone, from what its launcher tells it.
#include "recorder.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        (void)fclose(file);
}

// The cores' worth of time that a container allows, or 0 for no limit.
static double core_quota(void) {
    char line[64], *period;
    read_line("/sys/fs/cgroup/cpu.max", line, sizeof line);
    long quota = strtol(line, &period, 10);
    return quota > 0 ? (double)quota / (double)strtol(period, NULL, 10) : 0;
}

// A launcher starts each rank, or the script round it, as a group of processes. So it is the parent of the leader.
static pid_t launcher(void) {
    char path[32], line[256];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", getpgrp());
    read_line(path, line, sizeof line);
    // The parent follows the name and a letter, as in `(app) S 123`.
    const char *name_end = strrchr(line, ')');
    return name_end ? (pid_t)strtol(name_end + 3, NULL, 10) : 0;
}

bool ranks_share_cores(void) {
    // A rank may be bound to one core, while its launcher has them all.
    cpu_set_t cores, more;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return false;
    if (sched_getaffinity(launcher(), sizeof more, &more) == 0)
        CPU_OR(&cores, &cores, &more);
    long ranks = ranks_on_node();
    double quota = core_quota();
    return ranks > CPU_COUNT(&cores) || (quota > 0 && ranks > 1 && (double)ranks > quota);
}
