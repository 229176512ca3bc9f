// Part of the preloaded library. Open MPI's launcher passes on only the variables that it is told to, and where it is
// inside a script, `superstep record` cannot add to its arguments. So it is told here, as it starts.
#include <dlfcn.h>
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI

#define LIST "OMPI_MCA_mca_base_env_list"
#define FILES "OMPI_MCA_mca_base_envar_file_prefix"

static bool is_among(const char *word, const char *const *list) {
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list != NULL;
}

static bool is_launcher(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *names[] = {"mpirun", "mpiexec", "orterun", "mpirun.openmpi", "mpiexec.openmpi", NULL};
    return is_among(slash ? slash + 1 : path, names);
}

static void append(const char *variable, const char *separator, const char *item) {
    const char *old = getenv(variable);
    char *joined;
    if (!old || !*old) {
        setenv(variable, item, 1);
    } else if (!strstr(old, item) && asprintf(&joined, "%s%s%s", old, separator, item) >= 0) {
        setenv(variable, joined, 1);
        free(joined);
    }
}

// Open MPI refuses its list together with `-x`, whether that is an argument or in a file.
__attribute__((constructor)) static void pass_on(int count, char **words) {
#ifndef __GLIBC__
    // Only glibc gives a constructor the arguments.
    count = 0;
#endif
    // A launcher that is a script comes after its interpreter.
    if (count < 2 || !(is_launcher(words[0]) || is_launcher(words[1])))
        return;
    // The list may be ours, from a script of the same name that has since added options.
    const char *list = getenv(LIST);
    if (list && strcmp(list, "LD_PRELOAD") == 0)
        unsetenv(LIST);
    const char *exporting[] = {"-x", "-tune", "--tune", "-app", "--app", NULL};
    bool exports = false;
    for (int i = 1; i + 1 < count; i++) {
        if (strcmp(words[i], "-x") == 0 && strncmp(words[i + 1], "LD_PRELOAD", 10) == 0)
            return;
        exports |= is_among(words[i], exporting);
    }
    Dl_info library;
    if (getenv(LIST) || !(exports || getenv(FILES))) {
        const char *separator = getenv(LIST "_delimiter");
        append(LIST, separator ? separator : ";", "LD_PRELOAD");
    } else if (dladdr((void *)pass_on, &library)) {
        char file[PATH_MAX];
        (void)snprintf(file, sizeof file, "%s.tune", library.dli_fname);
        append(FILES, ",", file);
    }
}

#endif
