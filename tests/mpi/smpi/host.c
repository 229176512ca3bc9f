// Stands in for the recorder's preloaded library under SimGrid's SMPI, where all ranks are one process.
//
// It is linked into the program with the rest of the recorder. SMPI loads a copy of that for each rank, and its
// `clock_gettime` is simulated time.
#include "recorder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

recorder_entry superstep_record;

static void report(const char *problem, const char *detail) {
    (void)fprintf(stderr, "the recorder gave up: %s %s\n", problem, detail);
    abort();
}

static struct host host = {.report = report};

static int intercept(struct call *call, const char *name, void **next) {
    if (!host.folder)
        host.folder = getenv("RECORDING");
    if (!*next)
        *next = dlsym(RTLD_DEFAULT, name);
    call->next = *next;
    return host.folder ? superstep_record(&host, call) : invoke(call);
}

#define ARGUMENT(i) a##i
#define CALL(name, n, handler, form, is_large)                                                                         \
    int define_##name(EACH_##n(PARAMETER, void)) __asm__(#name);                                                       \
    int define_##name(EACH_##n(PARAMETER, void)) {                                                                     \
        static void *next;                                                                                             \
        word args[] = {EACH_##n(ARGUMENT, 0)};                                                                         \
        struct call call = {ID_##name, n, args, .caller = (uintptr_t)__builtin_return_address(0),                      \
                            .frame = (uintptr_t)__builtin_frame_address(0)};                                           \
        return intercept(&call, "P" #name, &next);                                                                     \
    }
#include "calls.def"

// SMPI lacks these three.

int PMPI_Comm_get_parent(MPI_Comm *parent) {
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int PMPI_Topo_test(MPI_Comm comm, int *topology) {
    (void)comm;
    *topology = MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int PMPI_Get_elements_x(MPI_Status *status, MPI_Datatype type, MPI_Count *elements) {
    int count, result = PMPI_Get_count(status, type, &count);
    *elements = count;
    return result;
}

// The one module is this rank's copy of the program. Other frames are SimGrid's.
int locate(uintptr_t *address) {
    Dl_info own, other;
    if (!dladdr(&host, &own) || !dladdr((void *)*address, &other) || other.dli_fbase != own.dli_fbase)
        return -1;
    *address -= (uintptr_t)own.dli_fbase;
    return 0;
}

void note_executable(void) {}

void describe_modules(void) {
    note(",\"modules\":[{\"build_id\":\"\",\"name\":\"app\",\"path\":");
    note_string(getenv("PROGRAM"));
    note("}]");
}
