/* Preloaded into the command, to move its clock by the seconds in the file that CLOCK names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (clock != CLOCK_REALTIME) return status;
    char seconds[32] = {0};
    int file = open(getenv("CLOCK"), O_RDONLY);
    if (read(file, seconds, sizeof seconds - 1) > 0) time->tv_sec += atol(seconds);
    close(file);
    return status;
}
