/* Preloaded into the command, to stand for a system that is broken in the way that SHIM names. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

static int is(const char *fault) { return strcmp(getenv("SHIM"), fault) == 0; }

ssize_t getrandom(void *bytes, size_t len, unsigned flags) {
    if (!is("zeros")) return syscall(SYS_getrandom, bytes, len, flags);
    memset(bytes, 0, len);
    return len;
}

/* FAT shows the mode that it was mounted with, whatever is asked for. */
int fchmod(int file, mode_t mode) {
    return syscall(SYS_fchmod, file, is("fat") ? 0755 : is("private-fat") ? 0600 : mode);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && is("tomorrow")) time->tv_sec += 24 * 3600;
    return status;
}
