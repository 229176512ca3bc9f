// The executable and the libraries that stacks pass through.
#include "recorder.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum { ID_BYTES = 32 };

struct module {
    struct module *next;
    uintptr_t base;
    char build_id[2 * ID_BYTES + 1];
    char path[PATH_MAX];
    // As it was asked for, which for a library has no minor version.
    char name[NAME_MAX + 1];
};

struct search {
    uintptr_t address;
    int place;
};

static struct module *modules;

// The one in memory is that of the code that ran, whatever becomes of the file.
static void read_build_id(const struct dl_phdr_info *info, char *hex) {
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        size_t pad = segment->p_align == 8 ? 7 : 3;
        const unsigned char *notes = (const unsigned char *)(info->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *header = (const ElfW(Nhdr) *)(notes + at);
            size_t contents = (at + sizeof *header + header->n_namesz + pad) & ~pad;
            at = (contents + header->n_descsz + pad) & ~pad;
            if (at > segment->p_memsz || header->n_type != NT_GNU_BUILD_ID || memcmp(header + 1, "GNU", 4) != 0)
                continue;
            for (size_t i = 0; i < header->n_descsz && i < ID_BYTES; i++)
                (void)snprintf(hex + 2 * i, 3, "%02x", notes[contents + i]);
        }
    }
}

static struct module *describe(const struct dl_phdr_info *info) {
    struct module *module = allocate(sizeof *module);
    if (!module)
        return NULL;
    module->base = info->dlpi_addr;
    read_build_id(info, module->build_id);
    if (!realpath(info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe", module->path))
        module->path[0] = '\0';
    const char *name = info->dlpi_name[0] ? info->dlpi_name : module->path, *slash = strrchr(name, '/');
    (void)snprintf(module->name, sizeof module->name, "%.*s", NAME_MAX, slash ? slash + 1 : name);
    return module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    uintptr_t offset = search->address - info->dlpi_addr;
    bool holds = false;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
        holds |= segment->p_type == PT_LOAD && offset - segment->p_vaddr <= segment->p_memsz;
    if (!holds)
        return 0;
    int place = 0;
    struct module **link = &modules;
    for (; *link && (*link)->base != info->dlpi_addr; link = &(*link)->next)
        place++;
    if (!*link)
        *link = describe(info);
    *search = (struct search){offset, *link ? place : -1};
    return 1;
}

int locate(uintptr_t *address) {
    struct search search = {*address, -1};
    dl_iterate_phdr(visit, &search);
    *address = search.address;
    return search.place;
}

void note_executable(void) {
    uintptr_t entry = getauxval(AT_ENTRY);
    locate(&entry);
}

void describe_modules(void) {
    note(",\"modules\":[");
    for (const struct module *module = modules; module; module = module->next) {
        note("{\"build_id\":\"%s\",\"name\":", module->build_id);
        note_string(module->name);
        note(",\"path\":");
        note_string(module->path);
        note("}%s", module->next ? "," : "");
    }
    note("]");
}
