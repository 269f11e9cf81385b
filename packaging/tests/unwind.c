/* Exits 0 if panics unwind and are caught both in libliveconf.a and in another Rust library. */
#define _GNU_SOURCE
#include <liveconf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool neighbour_catches_a_panic(void);

static _Thread_local bool clock_is_broken;

/* Takes the place of the C library's. Rust panics when it cannot read the clock. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    return clock_is_broken ? -1 : (int)syscall(SYS_clock_gettime, clock, now);
}

int main(int argc, char **argv) {
    liveconf_options *options;
    liveconf_store *store;
    if (argc != 2 || liveconf_options_new(argv[1], &options) != LIVECONF_OK ||
        liveconf_store_open(options, NULL, &store) != LIVECONF_OK) {
        fprintf(stderr, "cannot open a store: %s\n", liveconf_last_error());
        return 1;
    }

    clock_is_broken = true;
    liveconf_status status = liveconf_store_wait_for_sync(store, 30000);
    clock_is_broken = false;
    if (status != LIVECONF_PANIC) {
        fprintf(stderr, "expected a panic, got status %d\n", status);
        return 1;
    }

    liveconf_store_free(store);
    liveconf_options_free(options);
    return !neighbour_catches_a_panic();
}
