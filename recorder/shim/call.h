// What passes between the two libraries.
//
// The first, of `preload.c` and `launch.c`, is loaded into every process of the job. It links to no MPI, and hands
// arguments on as machine words, so it is harmless in a shell and under any MPI. At MPI_Init it loads the recorder,
// which is all the other files, but only if the program's MPI is the one that they were compiled for.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

// Every argument of an intercepted call is an integer or a pointer, and so has one register or stack slot.
typedef intptr_t word;
_Static_assert(sizeof(word) == 8, "recording needs a 64-bit system");

enum call_id {
#define CALL(name, arity, handler, form, is_large) ID_##name,
#include "calls.def"
    CALL_IDS
};

struct call {
    enum call_id id;
    int arity;
    word *args;
    // The definition that the program would have reached without us.
    void *next;
    // The return address, and how deep the stack was.
    uintptr_t caller;
    uintptr_t frame;
    // One more than its site, once that is known.
    uint32_t site;
};

// What the preloaded library offers.
struct host {
    const char *folder;
    // Leaves a file of this name, to tell `superstep record` why there is no recording.
    void (*report)(const char *problem, const char *detail);
};

typedef int recorder_entry(struct host *host, struct call *call);

// EACH_3(f, none) is `f(0), f(1), f(2)`.
#define EACH_0(f, none) none
#define EACH_1(f, none) f(0)
#define EACH_2(f, none) EACH_1(f, none), f(1)
#define EACH_3(f, none) EACH_2(f, none), f(2)
#define EACH_4(f, none) EACH_3(f, none), f(3)
#define EACH_5(f, none) EACH_4(f, none), f(4)
#define EACH_6(f, none) EACH_5(f, none), f(5)
#define EACH_7(f, none) EACH_6(f, none), f(6)
#define EACH_8(f, none) EACH_7(f, none), f(7)
#define EACH_9(f, none) EACH_8(f, none), f(8)
#define EACH_10(f, none) EACH_9(f, none), f(9)
#define EACH_11(f, none) EACH_10(f, none), f(10)
#define EACH_12(f, none) EACH_11(f, none), f(11)
#define EACH_13(f, none) EACH_12(f, none), f(12)

#define PARAMETER(i) word a##i
#define STORED(i) call->args[i]
#define INVOKE(n)                                                                                                      \
    case n:                                                                                                            \
        return ((int (*)(EACH_##n(PARAMETER, void)))call->next)(EACH_##n(STORED, ))

static inline int invoke(const struct call *call) {
    switch (call->arity) {
        INVOKE(0);
        INVOKE(1);
        INVOKE(2);
        INVOKE(3);
        INVOKE(4);
        INVOKE(5);
        INVOKE(6);
        INVOKE(7);
        INVOKE(8);
        INVOKE(9);
        INVOKE(10);
        INVOKE(11);
        INVOKE(12);
        INVOKE(13);
    default:
        return MPI_ERR_INTERN;
    }
}
