/* Watchers, updates, descriptors and health. */

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "sanitizer.h"
#include "support.h"

static void an_update_has_old_and_new_values_and_outlives_everything(void) {
    liveconf_store *store = open_synced(RULE("a", "1") RULE("b", "2"));
    liveconf_snapshot *start, *after;
    liveconf_watcher *watcher;
    OK(liveconf_store_watch(store, &start, &watcher));
    save(RULE("a", "3") RULE("b", "2") RULE("c", "4"));
    liveconf_update *original = next_update(watcher), *update;
    save(RULE("a", "3") RULE("c", "4"));
    liveconf_update *removal = next_update(watcher);
    OK(liveconf_update_clone(original, &update));
    liveconf_update_free(original);
    liveconf_watcher_free(watcher);
    liveconf_store_free(store);

    CHECK(liveconf_update_revision(update) == liveconf_snapshot_revision(start) + 1);
    CHECK(liveconf_update_count(update) == 2 && !liveconf_update_health_changed(update));
    liveconf_change a = liveconf_update_change(update, 0), c = liveconf_update_change(update, 1);
    liveconf_change b = liveconf_update_change(removal, 0);
    CHECK(spec_of(a.before) == 1 && spec_of(a.after) == 3);
    CHECK(spec_of(b.before) == 2 && !b.after);
    CHECK(!c.before && spec_of(c.after) == 4);
    liveconf_change beyond = liveconf_update_change(update, 2);
    CHECK(!beyond.before && !beyond.after && failed_with(LIVECONF_BAD_ARGUMENT, "past the end"));

    OK(liveconf_update_snapshot(update, &after));
    CHECK(liveconf_resource_body(a.before).data ==
          liveconf_resource_body(rule_in(start, "a")).data);
    CHECK(liveconf_resource_body(a.after).data == liveconf_resource_body(rule_in(after, "a")).data);
    liveconf_snapshot_free(start);
    liveconf_snapshot_free(after);
    liveconf_update_free(update);
    liveconf_update_free(removal);
}

static bool is_readable(int descriptor, int timeout_ms) {
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    return poll(&wanted, 1, timeout_ms) == 1 && wanted.revents == POLLIN;
}

static void the_descriptor_is_readable_while_there_is_something_to_take(void) {
    liveconf_store *store = open_synced(RULE("a", "1"));
    liveconf_watcher *watcher = watcher_of(store);
    liveconf_update *update;
    int descriptor;
    OK(liveconf_watcher_fd(watcher, &descriptor));
    CHECK(!is_readable(descriptor, 0) && (fcntl(descriptor, F_GETFD) & FD_CLOEXEC));
    FAILS(liveconf_watcher_next(watcher, 1, &update), LIVECONF_TIMEOUT, "no update");

    save(RULE("a", "2"));
    CHECK(is_readable(descriptor, PATIENCE_MS) && is_readable(descriptor, 0));
    OK(liveconf_watcher_next(watcher, 0, &update));
    liveconf_update_free(update);
    CHECK(!is_readable(descriptor, 0));

    liveconf_store_free(store);
    CHECK(is_readable(descriptor, 0));
    OK(liveconf_watcher_next(watcher, 0, &update));
    CHECK(liveconf_update_health_changed(update));
    liveconf_update_free(update);
    CHECK(is_readable(descriptor, 0));
    FAILS(liveconf_watcher_next(watcher, 0, &update), LIVECONF_STOPPED, "stopped");
    liveconf_watcher_free(watcher);
    CHECK(fcntl(descriptor, F_GETFD) == -1);
}

/* Frees the list. */
static void is_the_fault_at_line_2(liveconf_faults *faults) {
    liveconf_fault fault;
    CHECK(liveconf_faults_count(faults) == 1);
    OK(liveconf_faults_get(faults, 0, &fault));
    CHECK(fault.code == LIVECONF_FAULT_INVALID && fault.line == 2);
    CHECK(spells(fault.place, "config/rules.yaml") && strstr(fault.cause.data, "name"));
    CHECK(strstr(fault.message.data, "config/rules.yaml:2: ") == fault.message.data);
    FAILS(liveconf_faults_get(faults, 1, &fault), LIVECONF_BAD_ARGUMENT, "past the end");
    liveconf_faults_free(faults);
}

static bool has_health(const liveconf_store *store, liveconf_health expected) {
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_health health = liveconf_snapshot_health(snapshot);
    liveconf_snapshot_free(snapshot);
    return health == expected;
}

static void health_follows_a_file_as_it_breaks_and_mends(void) {
    const char *broken = "\nkind: rule\n" RULE("a", "1");
    save(broken);
    liveconf_store *store = open_with(options_for("config"));
    FAILS(liveconf_store_wait_for_sync(store, PATIENCE_MS), LIVECONF_INCOMPLETE, "rules.yaml:2");
    CHECK(has_health(store, LIVECONF_HEALTH_INCOMPLETE));
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_faults *faults;
    CHECK(rule_in(snapshot, "a"));
    OK(liveconf_snapshot_faults(snapshot, &faults));
    liveconf_snapshot_free(snapshot);
    is_the_fault_at_line_2(faults);

    liveconf_watcher *health;
    OK(liveconf_store_watch_health(store, &health));
    save(RULE("a", "1"));
    liveconf_update *update = next_update(health);
    OK(liveconf_update_cleared(update, &faults));
    liveconf_update_free(update);
    is_the_fault_at_line_2(faults);
    OK(liveconf_store_wait_for_sync(store, 0));

    /* The health watcher skips this change. */
    liveconf_watcher *everything = watcher_of(store);
    save(RULE("a", "2"));
    liveconf_update_free(next_update(everything));
    liveconf_watcher_free(everything);

    save(broken);
    update = next_update(health);
    OK(liveconf_update_raised(update, &faults));
    liveconf_update_free(update);
    is_the_fault_at_line_2(faults);
    CHECK(has_health(store, LIVECONF_HEALTH_STALE));
    OK(liveconf_store_stop(store));
    CHECK(has_health(store, LIVECONF_HEALTH_STOPPED));
    liveconf_watcher_free(health);
    liveconf_store_free(store);
}

static __thread int allocations;

static void count_allocation(const volatile void *block, size_t size) {
    (void)block, (void)size;
    allocations++;
}

static void ignore_release(const volatile void *block) { (void)block; }

static void gets_and_empty_polls_do_not_allocate(void) {
    liveconf_store *store = open_synced(RULE("a", "1"));
    liveconf_update *update;
    CHECK(__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_release));
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_watcher *watcher = watcher_of(store);
    CHECK(allocations > 0);

    allocations = 0;
    CHECK(rule_in(snapshot, "a") && !rule_in(snapshot, "b"));
    FAILS(liveconf_watcher_next(watcher, 0, &update), LIVECONF_TIMEOUT, "no update");
    CHECK(allocations == 0);
    liveconf_watcher_free(watcher);
    liveconf_snapshot_free(snapshot);
    liveconf_store_free(store);
}

int main(void) {
    an_update_has_old_and_new_values_and_outlives_everything();
    the_descriptor_is_readable_while_there_is_something_to_take();
    health_follows_a_file_as_it_breaks_and_mends();
    gets_and_empty_polls_do_not_allocate();
}
