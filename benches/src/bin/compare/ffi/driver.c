/*
 * The tasks through the C API, step for step as rust_side.rs does them.
 *
 * It mirrors the folder in its argument, and reads a "KIND NAMESPACE NAME" line for each resource.
 * Then it answers each "TASK TIMES" line with "NANOSECONDS SUM".
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <liveconf.h>

#define NEED(condition) ((condition) ? (void)0 : fail(#condition))
#define OK(call) NEED((call) == LIVECONF_OK)

enum { PATIENCE_MS = 120000, BATCH = 64 };

static liveconf_store *store;
static liveconf_watcher *measured, *pacing;
static liveconf_key *keys;
static size_t key_count;

static void fail(const char *what) {
    fprintf(stderr, "driver: failed: %s (%s)\n", what, liveconf_last_error());
    exit(1);
}

static uint64_t touch(liveconf_str body) {
    return body.len + (unsigned char)body.data[body.len - 1];
}

static liveconf_snapshot *take_snapshot(void) {
    liveconf_snapshot *snapshot;
    OK(liveconf_store_snapshot(store, &snapshot));
    return snapshot;
}

static liveconf_iter *list_all(void) {
    liveconf_snapshot *snapshot = take_snapshot();
    liveconf_iter *iter;
    OK(liveconf_snapshot_list(snapshot, NULL, &iter));
    liveconf_snapshot_free(snapshot);
    return iter;
}

static inline uint64_t get_all(bool terminated) {
    liveconf_snapshot *snapshot = take_snapshot();
    uint64_t sum = 0;
    for (const liveconf_key *key = keys, *end = keys + key_count; key < end; key++) {
        const liveconf_resource *found =
            terminated
                ? liveconf_snapshot_get(snapshot, key->kind.data, key->ns.data, key->name.data)
                : liveconf_snapshot_get_key(snapshot, key);
        NEED(found);
        sum += touch(liveconf_resource_body(found));
    }
    liveconf_snapshot_free(snapshot);
    return sum;
}

static uint64_t get(void) { return get_all(false); }

static uint64_t get_terminated(void) { return get_all(true); }

static uint64_t iterate(void) {
    liveconf_iter *iter = list_all();
    liveconf_entry entries[BATCH];
    uint64_t sum = 0;
    for (size_t count; (count = liveconf_iter_fill(iter, entries, BATCH));) {
        for (size_t index = 0; index < count; index++) sum += touch(entries[index].body);
    }
    liveconf_iter_free(iter);
    return sum;
}

static uint64_t iterate_singly(void) {
    liveconf_iter *iter = list_all();
    uint64_t sum = 0;
    for (const liveconf_resource *next; (next = liveconf_iter_next(iter));) {
        sum += touch(liveconf_resource_body(next));
    }
    liveconf_iter_free(iter);
    return sum;
}

static uint64_t deliver(void) {
    liveconf_update *update;
    uint64_t sum = 0;
    OK(liveconf_watcher_next(measured, 0, &update));
    for (size_t index = 0, count = liveconf_update_count(update); index < count; index++) {
        sum += touch(liveconf_resource_body(liveconf_update_change(update, index).after));
    }
    liveconf_update_free(update);
    return sum;
}

static uint64_t await_update(void) {
    liveconf_update *update;
    OK(liveconf_watcher_next(pacing, PATIENCE_MS, &update));
    uint64_t revision = liveconf_update_revision(update);
    liveconf_update_free(update);
    return revision;
}

static uint64_t poll_in_vain(void) {
    liveconf_update *update;
    return liveconf_watcher_next(measured, 0, &update) == LIVECONF_TIMEOUT;
}

/* The change's body must be at the same address in the update, a snapshot and an iterator. */
static uint64_t check_addresses(void) {
    liveconf_update *update;
    OK(liveconf_watcher_next(measured, 0, &update));
    const liveconf_resource *changed = liveconf_update_change(update, 0).after;
    NEED(changed);
    const char *body = liveconf_resource_body(changed).data;

    liveconf_snapshot *snapshot = take_snapshot();
    liveconf_key key = liveconf_resource_key(changed);
    NEED(liveconf_resource_body(liveconf_snapshot_get_key(snapshot, &key)).data == body);

    liveconf_iter *iter = list_all();
    uint64_t sightings = 0;
    for (liveconf_entry entry; liveconf_iter_fill(iter, &entry, 1);) {
        sightings += entry.body.data == body;
    }
    NEED(sightings == 1);
    liveconf_iter_free(iter);
    liveconf_snapshot_free(snapshot);
    liveconf_update_free(update);
    return sightings;
}

static void open_store(const char *url) {
    liveconf_options *options;
    OK(liveconf_options_new(url, &options));
    OK(liveconf_store_open(options, NULL, &store));
    liveconf_options_free(options);
    OK(liveconf_store_wait_for_sync(store, PATIENCE_MS));
    OK(liveconf_store_watch(store, NULL, &measured));
    OK(liveconf_store_watch(store, NULL, &pacing));
}

static liveconf_str read_word(void) {
    char word[256];
    NEED(scanf("%255s", word) == 1);
    return (liveconf_str){strdup(word), strlen(word)};
}

static void read_keys(void) {
    liveconf_snapshot *snapshot = take_snapshot();
    key_count = liveconf_snapshot_count(snapshot);
    liveconf_snapshot_free(snapshot);
    NEED(keys = calloc(key_count, sizeof *keys));
    for (size_t index = 0; index < key_count; index++) {
        keys[index].kind = read_word();
        keys[index].ns = read_word();
        keys[index].name = read_word();
    }
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void run(const char *task, size_t times) {
    static const struct {
        const char *name;
        uint64_t (*work)(void);
    } tasks[] = {
        {"Get", get},           {"GetTerminated", get_terminated},
        {"Iterate", iterate},   {"IterateSingly", iterate_singly},
        {"Deliver", deliver},   {"Await", await_update},
        {"Poll", poll_in_vain}, {"CheckAddresses", check_addresses},
    };
    size_t index = 0;
    while (strcmp(tasks[index].name, task) != 0) NEED(++index < sizeof tasks / sizeof *tasks);

    uint64_t sum = 0, started = nanoseconds();
    while (times--) sum += tasks[index].work();
    printf("%" PRIu64 " %" PRIu64 "\n", nanoseconds() - started, sum);
    fflush(stdout);
}

int main(int argc, char **argv) {
    NEED(argc == 2);
    open_store(argv[1]);
    read_keys();
    char task[32];
    for (size_t times; scanf("%31s %zu", task, &times) == 2;) run(task, times);
    liveconf_store_free(store);
}
