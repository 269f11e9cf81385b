/*
 * probe://, a backend that shows what the host told it, and does what files cannot.
 *
 * The kind "silent" never syncs, and "missing" is absent. Any other has "b" and then "a".
 * The action "transcript" gives what the backend has been told, and "echo" gives its input.
 */

#include <liveconf_plugin.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(literal) ((liveconf_abi_str){literal, sizeof literal - 1})

typedef struct {
    const liveconf_abi_host_v1 *host;
    uint64_t store;
    char transcript[1024];
} probe;

static bool is(liveconf_abi_str text, const char *expected) {
    return text.len == strlen(expected) && memcmp(text.data, expected, text.len) == 0;
}

static void note(probe *self, liveconf_abi_str name, liveconf_abi_str value) {
    size_t used = strlen(self->transcript);
    if (value.len == 0) return;
    snprintf(self->transcript + used, sizeof self->transcript - used, "%.*s=%.*s ", (int)name.len,
             name.data, (int)value.len, value.data);
}

static void note_pairs(probe *self, const liveconf_abi_pair *pairs, size_t count) {
    for (size_t index = 0; index < count; index++)
        note(self, pairs[index].name, pairs[index].value);
}

static int32_t probe_open(const liveconf_abi_config *config, void **out, liveconf_abi_reply error) {
    (void)error;
    probe *self = *out = calloc(1, sizeof *self);
    self->host = &config->host->v1;
    self->store = config->store;
    if (config->flags & LIVECONF_ABI_CONFIG_ONCE) note(self, TEXT("once"), TEXT("yes"));
    note_pairs(self, config->options, config->option_count);
    for (size_t index = 0; index < config->credential_count; index++) {
        note(self, config->credentials[index].name, config->credentials[index].value);
    }
    self->host->log(self->store, LIVECONF_ABI_LOG_ERROR, TEXT("probe error"));
    self->host->log(self->store, LIVECONF_ABI_LOG_DEBUG, TEXT("probe opened"));
    return LIVECONF_ABI_OK;
}

static void note_subscription(probe *self, const liveconf_abi_subscription *wanted) {
    note(self, TEXT("kind"), wanted->kind);
    note(self, TEXT("group"), wanted->group);
    note(self, TEXT("version"), wanted->version);
    note(self, TEXT("ns"), wanted->ns);
    note(self, TEXT("name"), wanted->name);
    note(self, TEXT("prefix"), wanted->name_prefix);
    note(self, TEXT("labels"), wanted->labels);
    note_pairs(self, wanted->params, wanted->param_count);
    if (wanted->flags & LIVECONF_ABI_SUBSCRIPTION_CRITICAL)
        note(self, TEXT("critical"), TEXT("yes"));
}

static void answer(const probe *self, const liveconf_abi_subscription *wanted) {
    const liveconf_abi_host_v1 *host = self->host;
    liveconf_abi_batch *batch = host->begin(self->store);
    if (is(wanted->kind, "missing")) {
        liveconf_abi_fault absent = {LIVECONF_ABI_FAULT_ABSENT, 0, TEXT("probe"),
                                     TEXT("undefined")};
        host->raise(batch, wanted->id, &absent);
    } else if (!is(wanted->kind, "silent")) {
        liveconf_abi_item item = {
            .key = {.kind = wanted->kind, .name = TEXT("b")},
            .revision = TEXT("7"),
            .flags = LIVECONF_ABI_ITEM_SENSITIVE,
            .created = 1000,
            .expires = 2000,
        };
        host->replace(batch, wanted->id, LIVECONF_ABI_REPLACE_ORDERED);
        host->put(batch, wanted->id, &item);
        item.key.name = TEXT("a");
        host->put(batch, wanted->id, &item);
        host->synced(batch, wanted->id);
    }
    host->commit(batch);
}

static void probe_subscribe(void *self, const liveconf_abi_subscription *wanted, size_t count) {
    for (size_t index = 0; index < count; index++) {
        note_subscription(self, &wanted[index]);
        answer(self, &wanted[index]);
    }
}

/* Logs as late as a backend can, to catch a logger that is freed too soon. */
static void probe_close(void *backend) {
    probe *self = backend;
    self->host->log(self->store, LIVECONF_ABI_LOG_INFO, TEXT("probe closed"));
    free(self);
}

static int32_t probe_call(void *backend, liveconf_abi_str action, liveconf_abi_str input,
                          liveconf_abi_reply reply) {
    const probe *self = backend;
    if (is(action, "transcript")) {
        reply.write(reply.context, (liveconf_abi_str){self->transcript, strlen(self->transcript)});
    } else if (is(action, "echo")) {
        reply.write(reply.context, input);
    } else {
        reply.write(reply.context, TEXT("no such action"));
        return LIVECONF_ABI_FAILED;
    }
    return LIVECONF_ABI_OK;
}

LIVECONF_PLUGIN_ENTRY(probe) {
    static const liveconf_abi_plugin table = {
        .header = LIVECONF_PLUGIN_HEADER,
        .v1 = {.open = probe_open, .subscribe = probe_subscribe, .close = probe_close},
        .v2 = {.call = probe_call},
    };
    return &table;
}
