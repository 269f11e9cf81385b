/* Registries, options, subscriptions, actions and callbacks. */

#include <stdio.h>
#include <string.h>

#include "support.h"

static bool was_told(const liveconf_store *store, const char *expected) {
    liveconf_text transcript;
    OK(liveconf_store_call(store, "transcript", (liveconf_str){NULL, 0}, &transcript));
    bool same = strcmp(transcript.data, expected) == 0;
    if (!same) fprintf(stderr, "the backend was told: %s\n", transcript.data);
    liveconf_text_free(transcript);
    return same;
}

static void count_backend(void *found, liveconf_str name, liveconf_str location) {
    *(int *)found += spells(name, "fs") && spells(location, "linked in");
    *(int *)found += spells(name, "probe") && strstr(location.data, "libliveconf_plugin_probe.so");
}

static void a_registry_lists_linked_and_added_backends(void) {
    liveconf_registry *registry;
    int found = 0;
    OK(liveconf_registry_new(&registry));
    OK(liveconf_registry_add_plugin_dir(registry, probe_folder()));
    OK(liveconf_registry_each_backend(registry, count_backend, &found));
    CHECK(found == 2);
    liveconf_registry_free(registry);
}

static void opening_fails_with(liveconf_options *options, liveconf_status status,
                               const char *words) {
    liveconf_store *store = NULL;
    FAILS(liveconf_store_open(options, NULL, &store), status, words);
    CHECK(!store);
    liveconf_options_free(options);
}

static void a_failed_open_says_why(void) {
    opening_fails_with(options_for("probe://"), LIVECONF_NO_BACKEND, "no backend for probe://");
    opening_fails_with(options_for("nowhere"), LIVECONF_FAILED, "nowhere");
    liveconf_options *options = options_for("config");
    OK(liveconf_options_add_credential_file(options, "token", "lost"));
    opening_fails_with(options, LIVECONF_FAILED, "the credential token");
}

static void options_reach_the_backend(void) {
    save("from-a-file");
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_set_once(options));
    OK(liveconf_options_add_option(options, "dc", "west"));
    OK(liveconf_options_add_credential(options, "token", (liveconf_str){"\xff!cut", 2}));
    OK(liveconf_options_add_credential_file(options, "key", "config/rules.yaml"));
    OK(liveconf_options_set_group(options, "g"));
    OK(liveconf_options_set_api_version(options, "v1"));
    OK(liveconf_options_add_critical_kind(options, "vital"));
    OK(liveconf_options_add_kind(options, "plain"));
    liveconf_store *store = open_with(options);
    CHECK(was_told(store, "once=yes dc=west token=\xff! key=from-a-file "
                          "kind=vital group=g version=v1 critical=yes "
                          "kind=plain group=g version=v1 "));
    liveconf_store_free(store);
}

static void selectors_reach_the_backend(void) {
    liveconf_param param = {"dc", "east"};
    liveconf_selector selectors[] = {{"k", "g", "v", "s", "n", "p", "app", &param, 1, true},
                                     {.kind = "other"}};
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_select(options, selectors, 2));
    liveconf_store *store = open_with(options);
    CHECK(was_told(store, "kind=k group=g version=v ns=s name=n prefix=p labels=app dc=east "
                          "critical=yes kind=other "));
    liveconf_store_free(store);
}

static liveconf_store *open_idle_probe(void) {
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_select(options, NULL, 0));
    return open_with(options);
}

static void a_subscription_has_its_own_order_and_health(void) {
    liveconf_store *store = open_idle_probe();
    uint64_t items, missing;
    OK(liveconf_store_subscribe(store, &(liveconf_selector){.kind = "item"}, &items));
    OK(liveconf_store_subscribe(store, &(liveconf_selector){.kind = "missing"}, &missing));
    OK(liveconf_store_wait_for_sync(store, LIVECONF_FOREVER));

    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_iter *iter;
    liveconf_health health;
    OK(liveconf_snapshot_list_subscription(snapshot, items, &iter));
    CHECK(lists(iter, "b a "));
    OK(liveconf_snapshot_subscription_health(snapshot, missing, &health));
    CHECK(health == LIVECONF_HEALTH_ABSENT);
    liveconf_metadata metadata =
        liveconf_resource_metadata(liveconf_snapshot_get(snapshot, "item", "", "a"));
    CHECK(spells(metadata.revision, "7") && metadata.sensitive);
    CHECK(metadata.created == 1000 && metadata.expires == 2000);
    liveconf_snapshot_free(snapshot);

    OK(liveconf_store_unsubscribe(store, items));
    snapshot = snapshot_of(store);
    CHECK(liveconf_snapshot_count(snapshot) == 0);
    FAILS(liveconf_snapshot_list_subscription(snapshot, items, &iter), LIVECONF_NOT_FOUND,
          "no subscription");
    liveconf_snapshot_free(snapshot);
    liveconf_store_free(store);
}

static void a_wait_that_times_out_names_what_is_missing(void) {
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_add_kind(options, "silent"));
    liveconf_store *store = open_with(options);
    FAILS(liveconf_store_wait_for_sync(store, 1), LIVECONF_TIMEOUT, "silent");
    liveconf_store_free(store);
}

static void an_action_carries_any_bytes_until_the_store_stops(void) {
    liveconf_store *store = open_idle_probe();
    liveconf_text answer;
    OK(liveconf_store_call(store, "echo", (liveconf_str){"a\0\xff", 3}, &answer));
    CHECK(answer.len == 3 && memcmp(answer.data, "a\0\xff", 4) == 0);
    liveconf_text_free(answer);
    FAILS(liveconf_store_call(store, "fly", str(""), &answer), LIVECONF_FAILED, "no such action");
    OK(liveconf_store_stop(store));
    OK(liveconf_store_stop(store));
    FAILS(liveconf_store_call(store, "echo", str(""), &answer), LIVECONF_STOPPED, "stopped");
    liveconf_store_free(store);
}

static void append_line(void *log, liveconf_log_level level, liveconf_str message) {
    CHECK(strlen(message.data) == message.len);
    sprintf(strchr(log, '\0'), "%d %s\n", (int)level, message.data);
}

static void a_logger_gets_each_level_until_the_end(void) {
    char log[256] = "";
    liveconf_options *options = options_for("probe://");
    OK(liveconf_options_add_kind(options, "missing"));
    OK(liveconf_options_set_logger(options, append_line, log));
    liveconf_store_free(open_with(options));
    CHECK(strcmp(log, "1 probe error\n4 probe opened\n2 probe: undefined\n3 probe closed\n") == 0);
}

/* Above the limit it gives a reason, at -1 none, and at -2 one with no end. */
static bool validate(void *limit, const liveconf_resource *rule, char *reason, size_t capacity) {
    int64_t spec = spec_of(rule);
    if (spec > *(int *)limit) snprintf(reason, capacity, "over %d", *(int *)limit);
    if (spec == -2) memset(reason, 'x', capacity);
    return spec >= 0 && spec <= *(int *)limit;
}

static void is_refused(const liveconf_watcher *watcher, const char *yaml, const char *reason) {
    save(yaml);
    liveconf_update *update = next_update(watcher);
    liveconf_faults *raised;
    liveconf_fault fault;
    OK(liveconf_update_raised(update, &raised));
    OK(liveconf_faults_get(raised, 0, &fault));
    CHECK(strstr(fault.cause.data, reason) && liveconf_update_count(update) == 0);
    liveconf_faults_free(raised);
    liveconf_update_free(update);
}

static void a_refused_version_leaves_the_last_valid_one(void) {
    int limit = 9;
    save(RULE("a", "1"));
    liveconf_options *options = options_for("config");
    OK(liveconf_options_add_validator(options, validate, &limit));
    liveconf_store *store = open_with(options);
    OK(liveconf_store_wait_for_sync(store, PATIENCE_MS));
    liveconf_watcher *watcher = watcher_of(store);

    is_refused(watcher, RULE("a", "10"), "over 9");
    is_refused(watcher, RULE("a", "-1"), "refused by the validator");
    is_refused(watcher, RULE("a", "-2"), "xxxx");
    liveconf_snapshot *snapshot = snapshot_of(store);
    CHECK(spec_of(rule_in(snapshot, "a")) == 1);
    liveconf_snapshot_free(snapshot);
    liveconf_watcher_free(watcher);
    liveconf_store_free(store);
}

int main(void) {
    CHECK(strcmp(liveconf_version(), VERSION) == 0);
    CHECK(liveconf_last_status() == LIVECONF_OK && strcmp(liveconf_last_error(), "") == 0);
    a_registry_lists_linked_and_added_backends();
    a_failed_open_says_why();
    options_reach_the_backend();
    selectors_reach_the_backend();
    a_subscription_has_its_own_order_and_health();
    a_wait_that_times_out_names_what_is_missing();
    an_action_carries_any_bytes_until_the_store_stops();
    a_logger_gets_each_level_until_the_end();
    a_refused_version_leaves_the_last_valid_one();
}
