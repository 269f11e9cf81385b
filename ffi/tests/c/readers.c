/* Eight threads read during 1,000 reloads. Each reload gives all three rules the same new spec. */

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "support.h"

enum { READERS = 8, RELOADS = 1000 };

static liveconf_store *store;
static pthread_barrier_t all_reading;

static int64_t shared_spec(void) {
    liveconf_snapshot *snapshot = snapshot_of(store);
    int64_t spec = spec_of(rule_in(snapshot, "b"));
    CHECK(liveconf_snapshot_revision(snapshot) == (uint64_t)spec + 1);
    liveconf_iter *iter;
    OK(liveconf_snapshot_list(snapshot, NULL, &iter));
    liveconf_snapshot_free(snapshot);

    /* Lets reloads pass while this thread holds the old state. */
    sched_yield();
    for (int rule = 0; rule < 3; rule++) CHECK(spec_of(liveconf_iter_next(iter)) == spec);
    CHECK(!liveconf_iter_next(iter));
    liveconf_iter_free(iter);
    return spec;
}

static void *read_until_the_last(void *unused) {
    int64_t seen = shared_spec();
    pthread_barrier_wait(&all_reading);
    while (seen < RELOADS) {
        int64_t spec = shared_spec();
        CHECK(spec >= seen);
        seen = spec;
    }
    return unused;
}

static const char *rules_with(int spec) {
    static char yaml[256];
    sprintf(yaml, RULE("a", "%d") RULE("b", "%d") RULE("c", "%d"), spec, spec, spec);
    return yaml;
}

int main(void) {
    store = open_synced(rules_with(0));
    liveconf_watcher *watcher = watcher_of(store);
    pthread_t readers[READERS];
    CHECK(pthread_barrier_init(&all_reading, NULL, READERS + 1) == 0);
    for (int index = 0; index < READERS; index++) {
        CHECK(pthread_create(&readers[index], NULL, read_until_the_last, NULL) == 0);
    }
    pthread_barrier_wait(&all_reading);

    for (int spec = 1; spec <= RELOADS; spec++) {
        save(rules_with(spec));
        liveconf_update *update = next_update(watcher);
        CHECK(liveconf_update_count(update) == 3);
        liveconf_update_free(update);
    }
    for (int index = 0; index < READERS; index++) CHECK(pthread_join(readers[index], NULL) == 0);
    liveconf_watcher_free(watcher);
    liveconf_store_free(store);
}
