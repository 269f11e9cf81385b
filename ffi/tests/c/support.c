#include "support.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check(bool passed, const char *what, const char *file, int line) {
    if (passed) return;
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, what, liveconf_last_error());
    _Exit(1);
}

bool failed_with(liveconf_status status, const char *words) {
    return liveconf_last_status() == status && strstr(liveconf_last_error(), words);
}

liveconf_str str(const char *text) { return (liveconf_str){text, strlen(text)}; }

bool equals(liveconf_str text, const char *expected) {
    return text.len == strlen(expected) && memcmp(text.data, expected, text.len) == 0;
}

bool spells(liveconf_str text, const char *expected) {
    return equals(text, expected) && text.data[text.len] == '\0';
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void save(const char *yaml) {
    write_file("saving", yaml);
    CHECK(rename("saving", "config/rules.yaml") == 0);
}

liveconf_options *options_for(const char *url) {
    liveconf_options *options;
    OK(liveconf_options_new(url, &options));
    return options;
}

const char *probe_folder(void) { return getenv("PROBE_FOLDER"); }

liveconf_store *open_with(liveconf_options *options) {
    liveconf_registry *registry;
    liveconf_store *store;
    OK(liveconf_registry_new(&registry));
    OK(liveconf_registry_add_plugin_dir(registry, probe_folder()));
    OK(liveconf_store_open(options, registry, &store));
    liveconf_registry_free(registry);
    liveconf_options_free(options);
    return store;
}

liveconf_store *open_synced(const char *yaml) {
    save(yaml);
    liveconf_store *store = open_with(options_for("config"));
    OK(liveconf_store_wait_for_sync(store, PATIENCE_MS));
    return store;
}

liveconf_snapshot *snapshot_of(const liveconf_store *store) {
    liveconf_snapshot *snapshot;
    OK(liveconf_store_snapshot(store, &snapshot));
    return snapshot;
}

liveconf_watcher *watcher_of(const liveconf_store *store) {
    liveconf_watcher *watcher;
    OK(liveconf_store_watch(store, NULL, &watcher));
    return watcher;
}

liveconf_update *next_update(const liveconf_watcher *watcher) {
    liveconf_update *update;
    OK(liveconf_watcher_next(watcher, PATIENCE_MS, &update));
    return update;
}

int64_t spec_of(const liveconf_resource *rule) {
    int64_t spec;
    OK(liveconf_json_int64(liveconf_resource_body(rule), "spec", &spec));
    return spec;
}

const liveconf_resource *rule_in(const liveconf_snapshot *snapshot, const char *name) {
    return liveconf_snapshot_get(snapshot, "rule", "default", name);
}

bool lists(liveconf_iter *iter, const char *names) {
    char found[256] = "";
    for (const liveconf_resource *resource; (resource = liveconf_iter_next(iter));) {
        strcat(strcat(found, liveconf_resource_key(resource).name.data), " ");
    }
    liveconf_iter_free(iter);
    return strcmp(found, names) == 0;
}

void wait_until(bool (*condition)(void *), void *argument) {
    for (int waited = 0; !condition(argument); waited++) {
        CHECK(waited < PATIENCE_MS);
        poll(NULL, 0, 1);
    }
}
