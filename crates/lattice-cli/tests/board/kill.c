/* Preloaded into the command. Once the file `armed` exists, it kills the process at the durable
   write that KILL_AT numbers. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int writes;

static int sync_or_die(long call, int file) {
    if (access("armed", F_OK) == 0 && __sync_add_and_fetch(&writes, 1) == atoi(getenv("KILL_AT"))) {
        unlink("armed");
        kill(getpid(), SIGKILL);
    }
    return syscall(call, file);
}

int fsync(int file) { return sync_or_die(SYS_fsync, file); }

int fdatasync(int file) { return sync_or_die(SYS_fdatasync, file); }
