// A rank's two files: RANK.events while it runs, and RANK.json at its end. No failure here reaches the program.
#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// No event or single note is longer.
enum { LONGEST = 256 };

bool is_recording;
static struct host *host;
static char events_path[PATH_MAX], notes_path[PATH_MAX];
static const char *path = events_path;
static char buffer[1 << 18];
static size_t used, written;

void give_up(int error) {
    if (!is_recording)
        return;
    is_recording = false;
    // The program may need the space.
    unlink(events_path);
    unlink(notes_path);
    // The number is in the name, since a full disk takes no contents.
    char problem[32];
    (void)snprintf(problem, sizeof problem, "errno-%d", error);
    host->report(problem, "");
}

// The file is open only here, so a program that closes or reuses descriptors cannot meet it.
static int append(void) {
    // Writing past the limit would raise SIGXFSZ.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && written + used > limit.rlim_cur)
        return EFBIG;
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    int error = 0;
    for (size_t done = 0; done < used && !error;) {
        ssize_t count = write(file, buffer + done, used - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            error = count ? errno : ENOSPC;
    }
    return close(file) != 0 && !error && errno != EINTR ? errno : error;
}

static void flush(void) {
    int error = is_recording ? append() : 0;
    if (error)
        give_up(error);
    written += used;
    used = 0;
}

static void make_room(void) {
    if (used + LONGEST > sizeof buffer)
        flush();
}

void open_output(struct host *to, int rank) {
    host = to;
    (void)snprintf(events_path, sizeof events_path, "%s/%d.events", host->folder, rank);
    (void)snprintf(notes_path, sizeof notes_path, "%s/%d.json", host->folder, rank);
    int file = open(events_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST) {
        host->report("second-job", "");
        return;
    }
    is_recording = true;
    if (file < 0)
        give_up(errno);
    else
        close(file);
}

static void put(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer[used++] = (char)(number | 0x80);
    buffer[used++] = (char)number;
}

void emit(struct call *call, const struct event *event) {
    static const int fields[] = {[SEND] = 4, [RECEIVE] = 4, [COLLECTIVE] = 4, [COMPLETION] = 1};
    uint32_t site = site_of(call);
    uint64_t compute, inside;
    take_times(&compute, &inside);
    make_room();
    put(event->kind);
    put(site);
    for (int i = 0; i < fields[event->kind]; i++)
        put(event->fields[i]);
    put(compute);
    put(inside);
}

void begin_notes(void) {
    flush();
    path = notes_path;
    written = 0;
}

void note(const char *format, ...) {
    make_room();
    va_list values;
    va_start(values, format);
    used += (size_t)vsnprintf(buffer + used, LONGEST, format, values);
    va_end(values);
}

void note_string(const char *text) {
    note("\"");
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        note(*byte < ' ' || *byte == '"' || *byte == '\\' ? "\\u%04x" : "%c", *byte);
    note("\"");
}

void close_output(void) {
    flush();
    is_recording = false;
}
