/* Each pointer of each function as null, and each text as invalid UTF-8. */

#include <string.h>

#include "support.h"

#define BAD "\xff"
#define NO_BYTES ((liveconf_str){NULL, 1})

/* Leaves another error behind, so that the next call has to record its own. */
static void forget_error(void) {
    liveconf_str unused;
    FAILS(liveconf_json_get(str("{}"), "a", &unused), LIVECONF_NOT_FOUND, "no field");
}

#define YIELDS(condition, error) \
    (forget_error(), CHECK((condition) && failed_with(LIVECONF_BAD_ARGUMENT, error)))
#define IS_NULL(name, call) YIELDS((call) == LIVECONF_BAD_ARGUMENT, name " is null")
#define NOT_UTF8(name, call) YIELDS((call) == LIVECONF_BAD_ARGUMENT, name " is not UTF-8")

/* Makes the call with `text` null, and then invalid. */
#define BAD_TEXT(name, call)     \
    do {                         \
        const char *text = NULL; \
        IS_NULL(name, call);     \
        text = BAD;              \
        NOT_UTF8(name, call);    \
    } while (0)

/* For a function that takes an object and an output. */
#define NEEDS_BOTH(function, object, out) \
    (IS_NULL(#object, function(NULL, out)), IS_NULL("out", function(object, NULL)))

/* For one with an argument between them. */
#define NEEDS_ENDS(function, object, between, out)   \
    (IS_NULL(#object, function(NULL, between, out)), \
     IS_NULL("out", function(object, between, NULL)))

#define TAKES_TEXT(function, name)           \
    IS_NULL("options", function(NULL, "a")); \
    BAD_TEXT(name, function(options, text))

#define READS_JSON(function, out)                    \
    IS_NULL("json", function(NO_BYTES, "", out));    \
    NOT_UTF8("json", function(str(BAD), "", out));   \
    BAD_TEXT("path", function(str("1"), text, out)); \
    IS_NULL("out", function(str("1"), "", NULL))

/* No callback may run. */
static bool validate(void *context, const liveconf_resource *rule, char *reason, size_t capacity) {
    (void)context, (void)rule, (void)reason, (void)capacity;
    __builtin_trap();
}

static void log_line(void *context, liveconf_log_level level, liveconf_str message) {
    (void)context, (void)level, (void)message;
    __builtin_trap();
}

static void visit_backend(void *context, liveconf_str name, liveconf_str location) {
    (void)context, (void)name, (void)location;
    __builtin_trap();
}

static bool visit_member(void *context, liveconf_str key, liveconf_str value) {
    (void)context, (void)key, (void)value;
    __builtin_trap();
}

static void misuse_options(void) {
    liveconf_options *options = options_for("config");
    BAD_TEXT("url", liveconf_options_new(text, &options));
    IS_NULL("out", liveconf_options_new("config", NULL));
    TAKES_TEXT(liveconf_options_add_kind, "kind");
    TAKES_TEXT(liveconf_options_add_critical_kind, "kind");
    TAKES_TEXT(liveconf_options_set_group, "group");
    TAKES_TEXT(liveconf_options_set_api_version, "api_version");
    IS_NULL("options", liveconf_options_select(NULL, NULL, 0));
    IS_NULL("selectors", liveconf_options_select(options, NULL, 1));
    NOT_UTF8("selector.ns", liveconf_options_select(options, &(liveconf_selector){.ns = BAD}, 1));
    IS_NULL("options", liveconf_options_set_once(NULL));
    IS_NULL("options", liveconf_options_add_option(NULL, "a", "b"));
    BAD_TEXT("name", liveconf_options_add_option(options, text, "b"));
    BAD_TEXT("value", liveconf_options_add_option(options, "a", text));
    IS_NULL("options", liveconf_options_add_credential(NULL, "a", str("b")));
    BAD_TEXT("name", liveconf_options_add_credential(options, text, str("b")));
    IS_NULL("value", liveconf_options_add_credential(options, "a", NO_BYTES));
    IS_NULL("options", liveconf_options_add_credential_file(NULL, "a", "b"));
    BAD_TEXT("name", liveconf_options_add_credential_file(options, text, "b"));
    IS_NULL("path", liveconf_options_add_credential_file(options, "a", NULL));
    IS_NULL("options", liveconf_options_add_protobuf(NULL, "a", str(""), NULL));
    BAD_TEXT("kind", liveconf_options_add_protobuf(options, text, str(""), NULL));
    IS_NULL("descriptor_set", liveconf_options_add_protobuf(options, "a", NO_BYTES, NULL));
    NOT_UTF8("message", liveconf_options_add_protobuf(options, "a", str(""), BAD));
    IS_NULL("options", liveconf_options_add_protobuf_file(NULL, "a", "b", NULL));
    BAD_TEXT("kind", liveconf_options_add_protobuf_file(options, text, "b", NULL));
    IS_NULL("path", liveconf_options_add_protobuf_file(options, "a", NULL, NULL));
    NOT_UTF8("message", liveconf_options_add_protobuf_file(options, "a", "b", BAD));
    IS_NULL("options", liveconf_options_add_schema_file(NULL, NULL, "b"));
    NOT_UTF8("kind", liveconf_options_add_schema_file(options, BAD, "b"));
    IS_NULL("path", liveconf_options_add_schema_file(options, NULL, NULL));
    IS_NULL("options", liveconf_options_set_strict(NULL));
    IS_NULL("options", liveconf_options_add_validator(NULL, validate, NULL));
    IS_NULL("validate", liveconf_options_add_validator(options, NULL, NULL));
    IS_NULL("options", liveconf_options_set_logger(NULL, log_line, NULL));
    IS_NULL("log", liveconf_options_set_logger(options, NULL, NULL));

    liveconf_store *store;
    NEEDS_ENDS(liveconf_store_open, options, NULL, &store);
    /* The failed calls changed nothing. */
    liveconf_store_free(open_with(options));
}

static void misuse_a_registry(void) {
    liveconf_registry *registry;
    OK(liveconf_registry_new(&registry));
    IS_NULL("out", liveconf_registry_new(NULL));
    IS_NULL("registry", liveconf_registry_add_plugin_dir(NULL, "a"));
    IS_NULL("folder", liveconf_registry_add_plugin_dir(registry, NULL));
    OK(liveconf_registry_add_plugin_dir(registry, BAD));
    IS_NULL("registry", liveconf_registry_each_backend(NULL, visit_backend, NULL));
    IS_NULL("visit", liveconf_registry_each_backend(registry, NULL, NULL));
    liveconf_registry_free(registry);
}

static void misuse_selectors(const liveconf_store *store) {
    uint64_t id;
    liveconf_selector selector = {0};
    NEEDS_ENDS(liveconf_store_subscribe, store, &selector, &id);
    IS_NULL("selector", liveconf_store_subscribe(store, NULL, &id));
    const char **fields[] = {&selector.kind, &selector.group,       &selector.version, &selector.ns,
                             &selector.name, &selector.name_prefix, &selector.labels};
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
        *fields[index] = BAD;
        NOT_UTF8("", liveconf_store_subscribe(store, &selector, &id));
        *fields[index] = NULL;
    }
    selector.param_count = 1;
    IS_NULL("selector.params", liveconf_store_subscribe(store, &selector, &id));
    liveconf_param param;
    selector.params = &param;
    BAD_TEXT("name", (param = (liveconf_param){text, "b"},
                      liveconf_store_subscribe(store, &selector, &id)));
    BAD_TEXT("value", (param = (liveconf_param){"a", text},
                       liveconf_store_subscribe(store, &selector, &id)));
}

static void misuse_a_store(const liveconf_store *store) {
    liveconf_snapshot *snapshot = NULL;
    liveconf_watcher *watcher = NULL;
    liveconf_text answer = {0};
    IS_NULL("store", liveconf_store_wait_for_sync(NULL, 0));
    NEEDS_BOTH(liveconf_store_snapshot, store, &snapshot);
    IS_NULL("store", liveconf_store_unsubscribe(NULL, 1));
    IS_NULL("store", liveconf_store_call(NULL, "a", str(""), &answer));
    BAD_TEXT("action", liveconf_store_call(store, text, str(""), &answer));
    IS_NULL("input", liveconf_store_call(store, "a", NO_BYTES, &answer));
    IS_NULL("out", liveconf_store_call(store, "a", str(""), NULL));
    IS_NULL("store", liveconf_store_stop(NULL));
    NEEDS_ENDS(liveconf_store_watch, store, &snapshot, &watcher);
    NEEDS_BOTH(liveconf_store_watch_health, store, &watcher);
    CHECK(!snapshot && !watcher && !answer.data);
}

static void misuse_gets(const liveconf_snapshot *snapshot) {
    YIELDS(!liveconf_snapshot_get(NULL, "a", "b", "c"), "snapshot is null");
    YIELDS(!liveconf_snapshot_get_key(NULL, &(liveconf_key){0}), "snapshot is null");
    YIELDS(!liveconf_snapshot_get_key(snapshot, NULL), "key is null");
    for (int spoiled = 0; spoiled < 6; spoiled++) {
        liveconf_str parts[] = {str("rule"), str("default"), str("a")};
        parts[spoiled / 2].data = spoiled % 2 ? BAD "      " : NULL;
        const char *error = spoiled % 2 ? "is not UTF-8" : "is null";
        liveconf_key key = {parts[0], parts[1], parts[2]};
        YIELDS(!liveconf_snapshot_get(snapshot, key.kind.data, key.ns.data, key.name.data), error);
        YIELDS(!liveconf_snapshot_get_key(snapshot, &key), error);
    }
    const liveconf_resource *found;
    NEEDS_ENDS(liveconf_snapshot_find, snapshot, "a", &found);
    BAD_TEXT("key", liveconf_snapshot_find(snapshot, text, &found));
}

static void misuse_lists(const liveconf_snapshot *snapshot) {
    liveconf_iter *iter;
    liveconf_entry entry;
    OK(liveconf_snapshot_list(snapshot, NULL, &iter));
    YIELDS(liveconf_snapshot_revision(NULL) == 0, "snapshot is null");
    YIELDS(liveconf_snapshot_count(NULL) == 0, "snapshot is null");
    NEEDS_ENDS(liveconf_snapshot_list, snapshot, NULL, &iter);
    NOT_UTF8("selector.ns",
             liveconf_snapshot_list(snapshot, &(liveconf_selector){.ns = BAD}, &iter));
    NEEDS_ENDS(liveconf_snapshot_list_subscription, snapshot, 1, &iter);
    YIELDS(!liveconf_iter_next(NULL), "iter is null");
    YIELDS(liveconf_iter_fill(NULL, &entry, 1) == 0, "iter is null");
    YIELDS(liveconf_iter_fill(iter, NULL, 1) == 0, "out is null");
    CHECK(lists(iter, "a "));
}

static void misuse_health(const liveconf_snapshot *snapshot) {
    liveconf_health health;
    liveconf_faults *faults;
    liveconf_fault fault;
    OK(liveconf_snapshot_faults(snapshot, &faults));
    YIELDS(liveconf_snapshot_health(NULL) == LIVECONF_HEALTH_SYNCING, "snapshot is null");
    NEEDS_ENDS(liveconf_snapshot_subscription_health, snapshot, 1, &health);
    NEEDS_BOTH(liveconf_snapshot_faults, snapshot, &faults);
    YIELDS(liveconf_faults_count(NULL) == 0, "faults is null");
    NEEDS_ENDS(liveconf_faults_get, faults, 0, &fault);
    liveconf_faults_free(faults);
}

static void misuse_a_resource(const liveconf_resource *resource) {
    liveconf_str value;
    liveconf_text json;
    liveconf_resource *clone;
    YIELDS(spells(liveconf_resource_key(NULL).name, ""), "resource is null");
    YIELDS(spells(liveconf_resource_body(NULL), ""), "resource is null");
    YIELDS(spells(liveconf_resource_metadata(NULL).origin, ""), "resource is null");
    NEEDS_ENDS(liveconf_resource_label, resource, "a", &value);
    BAD_TEXT("name", liveconf_resource_label(resource, text, &value));
    NEEDS_ENDS(liveconf_resource_annotation, resource, "a", &value);
    BAD_TEXT("name", liveconf_resource_annotation(resource, text, &value));
    YIELDS(liveconf_resource_labels(NULL, NULL, 0) == 0, "resource is null");
    YIELDS(liveconf_resource_labels(resource, NULL, 1) == 0, "out is null");
    YIELDS(liveconf_resource_annotations(NULL, NULL, 0) == 0, "resource is null");
    YIELDS(liveconf_resource_annotations(resource, NULL, 1) == 0, "out is null");
    NEEDS_BOTH(liveconf_resource_protobuf, resource, &value);
    NEEDS_BOTH(liveconf_resource_to_json, resource, &json);
    NEEDS_BOTH(liveconf_resource_clone, resource, &clone);
}

static void misuse_json(void) {
    READS_JSON(liveconf_json_get, &(liveconf_str){0});
    READS_JSON(liveconf_json_string, &(liveconf_text){0});
    READS_JSON(liveconf_json_int64, &(int64_t){0});
    READS_JSON(liveconf_json_uint64, &(uint64_t){0});
    READS_JSON(liveconf_json_double, &(double){0});
    READS_JSON(liveconf_json_bool, &(bool){0});
    READS_JSON(liveconf_json_count, &(size_t){0});
    IS_NULL("json", liveconf_json_each(NO_BYTES, "", visit_member, NULL));
    NOT_UTF8("json", liveconf_json_each(str(BAD), "", visit_member, NULL));
    BAD_TEXT("path", liveconf_json_each(str("[1]"), text, visit_member, NULL));
    IS_NULL("visit", liveconf_json_each(str("[1]"), "", NULL, NULL));
}

/* One update must be waiting, and no failed call may take it. */
static void misuse_a_watcher(const liveconf_watcher *watcher) {
    liveconf_update *update;
    liveconf_snapshot *snapshot;
    liveconf_faults *faults;
    NEEDS_ENDS(liveconf_watcher_next, watcher, 0, &update);
    NEEDS_BOTH(liveconf_watcher_fd, watcher, &(int){0});
    update = next_update(watcher);
    YIELDS(liveconf_update_revision(NULL) == 0, "update is null");
    YIELDS(liveconf_update_count(NULL) == 0, "update is null");
    YIELDS(!liveconf_update_change(NULL, 0).after, "update is null");
    YIELDS(!liveconf_update_health_changed(NULL), "update is null");
    NEEDS_BOTH(liveconf_update_snapshot, update, &snapshot);
    NEEDS_BOTH(liveconf_update_raised, update, &faults);
    NEEDS_BOTH(liveconf_update_cleared, update, &faults);
    NEEDS_BOTH(liveconf_update_clone, update, &update);
    liveconf_update_free(update);
}

static void freeing_null_is_no_error(void) {
    forget_error();
    liveconf_text_free((liveconf_text){NULL, 0});
    liveconf_options_free(NULL);
    liveconf_registry_free(NULL);
    liveconf_store_free(NULL);
    liveconf_snapshot_free(NULL);
    liveconf_iter_free(NULL);
    liveconf_resource_free(NULL);
    liveconf_faults_free(NULL);
    liveconf_watcher_free(NULL);
    liveconf_update_free(NULL);
    CHECK(liveconf_last_status() == LIVECONF_NOT_FOUND &&
          strstr(liveconf_last_error(), "no field"));
}

int main(void) {
    liveconf_store *store = open_synced(RULE("a", "1"));
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_watcher *watcher = watcher_of(store);
    misuse_options();
    misuse_a_registry();
    misuse_selectors(store);
    misuse_a_store(store);
    misuse_gets(snapshot);
    misuse_lists(snapshot);
    misuse_health(snapshot);
    misuse_a_resource(rule_in(snapshot, "a"));
    misuse_json();
    liveconf_store_free(store);
    misuse_a_watcher(watcher);
    freeing_null_is_no_error();
    liveconf_watcher_free(watcher);
    liveconf_snapshot_free(snapshot);
}
