/* Stopping or freeing a store wakes the threads that wait on it. */

#define _GNU_SOURCE

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    const liveconf_store *store;
    const liveconf_watcher *watcher;
    pthread_t thread;
    atomic_int id;
} waiter;

static void *wait_for_sync(void *argument) {
    waiter *self = argument;
    self->id = gettid();
    FAILS(liveconf_store_wait_for_sync(self->store, LIVECONF_FOREVER), LIVECONF_STOPPED, "stopped");
    return NULL;
}

static void *wait_for_updates(void *argument) {
    waiter *self = argument;
    liveconf_update *update;
    self->id = gettid();
    while (liveconf_watcher_next(self->watcher, LIVECONF_FOREVER, &update) == LIVECONF_OK) {
        liveconf_update_free(update);
    }
    CHECK(failed_with(LIVECONF_STOPPED, "stopped"));
    return NULL;
}

/* Between giving its id and its call, a waiter does nothing that sleeps. */
static bool is_asleep(void *argument) {
    const waiter *self = argument;
    char path[64], status[512];
    if (self->id == 0) return false;
    sprintf(path, "/proc/self/task/%d/stat", self->id);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(status, sizeof status, file) && fclose(file) == 0);
    return strstr(status, ") S ");
}

static void waiters_wake(bool by_freeing) {
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_add_kind(options, "silent"));
    liveconf_store *store = open_with(options);
    liveconf_watcher *watcher = watcher_of(store);

    waiter waiters[4];
    for (int index = 0; index < 4; index++) {
        waiter *next = &waiters[index];
        *next = (waiter){.store = store, .watcher = watcher};
        void *(*wait)(void *) = index % 2 ? wait_for_sync : wait_for_updates;
        CHECK(pthread_create(&next->thread, NULL, wait, next) == 0);
        wait_until(is_asleep, next);
    }
    if (by_freeing) {
        liveconf_store_free(store);
    } else {
        OK(liveconf_store_stop(store));
    }
    for (int index = 0; index < 4; index++) CHECK(pthread_join(waiters[index].thread, NULL) == 0);
    if (!by_freeing) liveconf_store_free(store);
    liveconf_watcher_free(watcher);
}

int main(void) {
    waiters_wake(false);
    waiters_wake(true);
    /* The last error is each thread's own. */
    CHECK(liveconf_last_status() == LIVECONF_OK);
}
