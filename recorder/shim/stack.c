// Gives each distinct stack a number.
//
// Unwinding takes microseconds, so it is done once for each stack. A later call has the same stack if it is as deep
// and every return address is still where it was found.
#include "recorder.h"

#include <inttypes.h>
#include <string.h>
#include <unwind.h>

enum {
    // The 32 frames that are kept, and room for MPI's own.
    DEPTH = 40,
    BUCKETS = 1 << 12,
    // Recursion can make stacks without end. Past this many, a new one is only its innermost frames.
    MOST = 1 << 14,
    SHALLOW = 4,
};

struct site {
    struct site *next_in_bucket, *next;
    uint32_t id;
    int depth;
    struct {
        uintptr_t address, offset;
        int module;
    } frames[];
};

struct slot {
    const uintptr_t *place;
    uintptr_t address;
};

struct shortcut {
    struct shortcut *next;
    uintptr_t frame;
    uint32_t site;
    int depth;
    struct slot slots[];
};

struct walk {
    const struct call *call;
    int depth;
    struct slot slots[DEPTH];
};

static struct site *sites[BUCKETS], *first_site, **last_site = &first_site;
static struct shortcut *shortcuts[BUCKETS];
static uint32_t site_count, shortcut_count;

static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *data) {
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (!address)
        return _URC_END_OF_STACK;
    if (walk->depth > 0 || address == walk->call->caller)
        walk->slots[walk->depth++] = (struct slot){(const uintptr_t *)_Unwind_GetCFA(context) - 1, address};
    return walk->depth < DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool is_in_place(const struct slot *slots, int depth) {
#ifdef __x86_64__
    for (int i = 0; i < depth; i++)
        if (!slots[i].place || *slots[i].place != slots[i].address)
            return false;
    return true;
#else
    // Other processors keep a return address at no fixed place in its frame.
    (void)slots, (void)depth;
    return false;
#endif
}

static struct site **find_site(const struct slot *slots, int depth) {
    uint64_t hash = 0;
    for (int i = 0; i < depth; i++)
        hash = mix(hash, slots[i].address);
    struct site **link = &sites[hash % BUCKETS];
    for (; *link; link = &(*link)->next_in_bucket) {
        bool is_same = (*link)->depth == depth;
        for (int i = 0; is_same && i < depth; i++)
            is_same = (*link)->frames[i].address == slots[i].address;
        if (is_same)
            break;
    }
    return link;
}

static uint32_t number(const struct slot *slots, int depth) {
    struct site **link = find_site(slots, depth);
    if (!*link && site_count >= MOST && depth > SHALLOW) {
        depth = SHALLOW;
        link = find_site(slots, depth);
    }
    if (*link)
        return (*link)->id;
    struct site *site = allocate(sizeof *site + (size_t)depth * sizeof *site->frames);
    if (!site)
        return 0;
    site->id = site_count++;
    site->depth = depth;
    for (int i = 0; i < depth; i++) {
        site->frames[i].address = site->frames[i].offset = slots[i].address;
        site->frames[i].module = locate(&site->frames[i].offset);
    }
    *link = *last_site = site;
    last_site = &site->next;
    return site->id;
}

static uint32_t look_up(const struct call *call) {
    struct shortcut **bucket = &shortcuts[mix(call->frame, call->caller) % BUCKETS];
    for (const struct shortcut *known = *bucket; known; known = known->next)
        if (known->frame == call->frame && is_in_place(known->slots, known->depth))
            return known->site;

    struct walk walk = {.call = call};
    _Unwind_Backtrace(step, &walk);
    if (walk.depth == 0)
        walk.slots[walk.depth++] = (struct slot){NULL, call->caller};
    uint32_t site = number(walk.slots, walk.depth);
    if (shortcut_count >= MOST || !is_in_place(walk.slots, walk.depth))
        return site;
    size_t bytes = (size_t)walk.depth * sizeof *walk.slots;
    struct shortcut *shortcut = allocate(sizeof *shortcut + bytes);
    if (shortcut) {
        *shortcut = (struct shortcut){*bucket, call->frame, site, walk.depth};
        memcpy(shortcut->slots, walk.slots, bytes);
        *bucket = shortcut;
        shortcut_count++;
    }
    return site;
}

uint32_t site_of(struct call *call) {
    if (!call->site)
        call->site = look_up(call) + 1;
    return call->site - 1;
}

void describe_sites(void) {
    note(",\"sites\":[");
    for (const struct site *site = first_site; site; site = site->next) {
        note("[");
        const char *comma = "";
        for (int i = 0; i < site->depth; i++) {
            // Code that was compiled at run time is in no file.
            if (site->frames[i].module < 0)
                continue;
            note("%s[%d,%" PRIuPTR "]", comma, site->frames[i].module, site->frames[i].offset);
            comma = ",";
        }
        note("]%s", site->next ? "," : "");
    }
    note("]");
}
