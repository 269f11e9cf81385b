/* 1,000 cycles of opening and closing leave no memory, thread or descriptor behind. */

#include <dirent.h>

#include "sanitizer.h"
#include "support.h"

enum { CYCLES = 1000 };

static int entries_in(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    CHECK(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* The kernel lists a thread for a moment after it is joined. */
static bool has_threads(void *count) { return entries_in("/proc/self/task") == *(int *)count; }

static void cycle(bool wait_for_sync) {
    liveconf_store *store = open_with(options_for("config"));
    liveconf_watcher *watcher = watcher_of(store);
    OK(liveconf_watcher_fd(watcher, &(int){0}));
    if (wait_for_sync) OK(liveconf_store_wait_for_sync(store, PATIENCE_MS));
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_store_free(store);
    CHECK(!wait_for_sync || rule_in(snapshot, "a"));
    liveconf_snapshot_free(snapshot);
    liveconf_watcher_free(watcher);
}

int main(void) {
    int threads = entries_in("/proc/self/task"), descriptors = entries_in("/proc/self/fd");
    save(RULE("a", "1"));
    /* The first makes what lasts as long as the process. */
    cycle(true);
    size_t bytes = __sanitizer_get_current_allocated_bytes();

    for (int count = 0; count < CYCLES; count++) cycle(count % 2);

    CHECK(entries_in("/proc/self/fd") == descriptors);
    wait_until(has_threads, &threads);
    /* LeakSanitizer misses what a global still reaches. A leak would be a byte or more a cycle. */
    CHECK(__sanitizer_get_current_allocated_bytes() < bytes + CYCLES);
}
