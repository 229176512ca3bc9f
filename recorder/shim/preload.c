// The library in LD_PRELOAD. MPI_LIBRARY is the soname of the MPI that the recorder links to.
#include "call.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define TEXT(token) #token
#define EXPANDED_TEXT(macro) TEXT(macro)

static char folder[PATH_MAX];
static recorder_entry *recorder;
// MPI's calls to itself, and those of another profiler, are not the program's.
static __thread bool is_inside __attribute__((tls_model("initial-exec")));

static void report(const char *problem, const char *detail) {
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, problem);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && strlen(detail) <= limit.rlim_cur)
        (void)dprintf(file, "%s", detail);
    close(file);
}

static struct host host = {.folder = folder, .report = report};

static const char *file_of(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : "";
}

static void *find_in_loaded(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = dlsym(handle, name);
    dlclose(handle);
    return found;
}

static void *find_next(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    // RTLD_NEXT does not see an MPI that came with a plug-in, such as a module of Python.
    for (const struct link_map *map = _r_debug.r_map; map && !found; map = map->l_next)
        if (map->l_name[0] && strcmp(map->l_name, file_of(folder)) != 0)
            found = find_in_loaded(map->l_name, name);
    return found;
}

static void stop_recording(void) {
    recorder = NULL;
}

static void load_recorder(void) {
    // The recording goes beside this library, so LD_PRELOAD is all that a launcher must pass on.
    if (!realpath(file_of(folder), folder))
        return;
    *strrchr(folder, '/') = '\0';

    void *init = find_next("PMPI_Init");
    if (!init || init != find_in_loaded(EXPANDED_TEXT(MPI_LIBRARY), "PMPI_Init")) {
        report("other-mpi", file_of(init ? init : find_next("MPI_Init")));
        return;
    }
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/recorder.so", folder);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        report("not-loaded", dlerror());
        return;
    }
    recorder = (recorder_entry *)dlsym(library, "superstep_record");
    pthread_atfork(NULL, NULL, stop_recording);
}

static int intercept(struct call *call, const char *name, void **next) {
    call->next = __atomic_load_n(next, __ATOMIC_RELAXED);
    if (!call->next) {
        call->next = find_next(name);
        if (!call->next)
            return MPI_ERR_INTERN;
        __atomic_store_n(next, call->next, __ATOMIC_RELAXED);
    }
    if (is_inside)
        return invoke(call);
    if (call->id == ID_MPI_Init || call->id == ID_MPI_Init_thread) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, load_recorder);
    }
    is_inside = true;
    int result = recorder ? recorder(&host, call) : invoke(call);
    is_inside = false;
    return result;
}

#define ARGUMENT(i) a##i
// The label gives it MPI's name without clashing with the prototype in mpi.h.
#define DEFINE(symbol, call_id, n)                                                                                     \
    EXPORTED int define_##symbol(EACH_##n(PARAMETER, void)) __asm__(#symbol);                                          \
    int define_##symbol(EACH_##n(PARAMETER, void)) {                                                                   \
        static void *next;                                                                                             \
        word args[] = {EACH_##n(ARGUMENT, 0)};                                                                         \
        struct call call = {.id = (call_id), .arity = (n), .args = args};                                              \
        call.caller = (uintptr_t)__builtin_return_address(0);                                                          \
        call.frame = (uintptr_t)__builtin_frame_address(0);                                                            \
        return intercept(&call, #symbol, &next);                                                                       \
    }

// Most Fortran interfaces call the PMPI name.
#define CALL(name, arity, handler, form, is_large) DEFINE(name, ID_##name, arity) DEFINE(P##name, ID_##name, arity)
#include "calls.def"
