/*
 * env://PREFIX serves the environment variables that start with PREFIX, as the kind "variable".
 * env://PREFIX?sensitive marks them as secrets.
 *
 *     cc -shared -fPIC -Iinclude examples/c-plugin/env.c -o libliveconf_plugin_env.so
 *     liveconf list --plugin-dir . env://LANG -o yaml
 *     liveconf plugin test ./libliveconf_plugin_env.so env://LANG
 *
 * The environment is read once for each subscription, so this backend needs no thread.
 */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <liveconf_plugin.h>

#define KIND "variable"

extern char **environ;

typedef struct {
    const liveconf_abi_host_v1 *host;
    uint64_t store;
    uint32_t item_flags;
    char prefix[];
} env_backend;

static liveconf_abi_str text(const char *string) {
    return (liveconf_abi_str){string, strlen(string)};
}

/* The host's strings have no terminating NUL. */
static bool equals(liveconf_abi_str given, const char *string) {
    if (given.len != strlen(string)) return false;
    return given.len == 0 || memcmp(given.data, string, given.len) == 0;
}

static bool is_utf8(liveconf_abi_str string) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *next = (const unsigned char *)string.data, *end = next + string.len;
    while (next < end) {
        uint32_t code = *next++;
        if (code < 0x80) continue;
        int following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
        if (code < 0xC0 || code > 0xF4 || end - next < following) return false;
        code &= 0x3Fu >> following;
        for (int i = 0; i < following; i++) {
            if ((*next & 0xC0) != 0x80) return false;
            code = code << 6 | (*next++ & 0x3Fu);
        }
        bool surrogate = code >= 0xD800 && code <= 0xDFFF;
        if (code < least[following] || code > 0x10FFFF || surrogate) return false;
    }
    return true;
}

/* Each writer returns the end of what it wrote, which is at most six bytes for each one read. */
static char *write_escaped(char *out, liveconf_abi_str value) {
    for (size_t i = 0; i < value.len; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        if (byte < 0x20 || byte == '"' || byte == '\\') {
            out += sprintf(out, "\\u%04x", byte);
        } else {
            *out++ = value.data[i];
        }
    }
    return out;
}

static char *write_base64(char *out, liveconf_abi_str value) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t start = 0; start < value.len; start += 3) {
        size_t left = value.len - start;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++) {
            group = group << 8 | (i < left ? (unsigned char)value.data[start + i] : 0);
        }
        for (size_t i = 0; i < 4; i++) {
            *out++ = i <= left ? digits[group >> (18 - 6 * i) & 63] : '=';
        }
    }
    return out;
}

/* The caller frees the body. It is null if memory ran out. */
static char *make_body(liveconf_abi_str value) {
    char *body = malloc(sizeof "{\"spec\":{\"base64\":\"\"}}" + 6 * value.len);
    if (!body) return NULL;
    bool is_text = is_utf8(value);
    char *end = body + sprintf(body, "{\"spec\":{\"%s\":\"", is_text ? "value" : "base64");
    strcpy(is_text ? write_escaped(end, value) : write_base64(end, value), "\"}}");
    return body;
}

static void put_variable(env_backend *env, liveconf_abi_batch *batch, uint64_t id,
                         const char *entry) {
    size_t name_len = strcspn(entry, "=");
    liveconf_abi_key key = {.kind = text(KIND), .name = {entry, name_len}};
    if (name_len == 0 || entry[name_len] != '=' || !is_utf8(key.name)) {
        env->host->log(env->store, LIVECONF_ABI_LOG_WARN, text("skipped a badly named variable"));
        return;
    }
    char *body = make_body(text(entry + name_len + 1));
    if (body) {
        liveconf_abi_item item = {.key = key, .body = text(body), .flags = env->item_flags};
        env->host->put(batch, id, &item);
        free(body); /* The host has made its own copy. */
    } else {
        /* Leaving the variable out would say that it does not exist. */
        liveconf_abi_fault fault = {.code = LIVECONF_ABI_FAULT_UNAVAILABLE,
                                    .place = key.name,
                                    .cause = text("out of memory")};
        env->host->reject(batch, id, &key, &fault);
    }
}

static void env_subscribe(void *backend, const liveconf_abi_subscription *subscriptions,
                          size_t count) {
    env_backend *env = backend;
    liveconf_abi_batch *batch = env->host->begin(env->store);
    for (const liveconf_abi_subscription *it = subscriptions; it < subscriptions + count; it++) {
        /* An empty kind means every kind. The host applies the rest of the selector. */
        if (!equals(it->kind, "") && !equals(it->kind, KIND)) {
            liveconf_abi_fault fault = {.code = LIVECONF_ABI_FAULT_ABSENT,
                                        .place = it->kind,
                                        .cause = text("the only kind is " KIND)};
            env->host->raise(batch, it->id, &fault);
            continue;
        }
        env->host->replace(batch, it->id, 0);
        for (char **entry = environ; entry && *entry; entry++) {
            bool wanted = strcspn(*entry, "=") >= strlen(env->prefix) &&
                          !strncmp(*entry, env->prefix, strlen(env->prefix));
            if (wanted) put_variable(env, batch, it->id, *entry);
        }
        env->host->synced(batch, it->id);
    }
    env->host->commit(batch);
}

static int32_t fail(liveconf_abi_reply error, const char *reason) {
    error.write(error.context, text(reason));
    return LIVECONF_ABI_FAILED;
}

static int32_t env_open(const liveconf_abi_config *config, void **backend,
                        liveconf_abi_reply error) {
    /* The URL always starts with a scheme and "://". */
    const char *end = config->url.data + config->url.len;
    const char *prefix = (const char *)memchr(config->url.data, ':', config->url.len) + 3;
    const char *query = prefix;
    while (query < end && *query != '?') query++;
    bool sensitive = equals((liveconf_abi_str){query, (size_t)(end - query)}, "?sensitive");
    if ((query < end && !sensitive) || config->option_count > 0) {
        return fail(error, "expected env://PREFIX or env://PREFIX?sensitive, and no option");
    }

    /* Of the configuration, only the host's table outlives this call; the rest is copied. */
    env_backend *env = calloc(1, sizeof *env + (size_t)(query - prefix) + 1);
    if (!env) return fail(error, "out of memory");
    env->host = &config->host->v1;
    env->store = config->store;
    env->item_flags = sensitive ? LIVECONF_ABI_ITEM_SENSITIVE : 0;
    memcpy(env->prefix, prefix, (size_t)(query - prefix));
    *backend = env;
    return LIVECONF_ABI_OK;
}

LIVECONF_PLUGIN_ENTRY(env) {
    /* With nothing sent after a first load, there is nothing for unsubscribe to stop. */
    static const liveconf_abi_plugin table = {
        .header = LIVECONF_PLUGIN_HEADER,
        .v1 = {.open = env_open, .subscribe = env_subscribe, .close = free},
    };
    return &table;
}
