/* What the C and C++ tests share. Each runs in a folder of its own that holds an empty config/. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <liveconf.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How long anything that should happen may take, on a loaded machine. */
#define PATIENCE_MS 60000

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == LIVECONF_OK)
/* The call gives this status, and an error that holds these words. */
#define FAILS(call, status, words) CHECK((call) == (status) && failed_with(status, words))

/* A YAML document of kind "rule", in the namespace "default". */
#define RULE(name, spec) "---\n{kind: rule, metadata: {name: " name "}, spec: " spec "}\n"

void check(bool passed, const char *what, const char *file, int line);
bool failed_with(liveconf_status status, const char *words);

liveconf_str str(const char *text);
bool equals(liveconf_str text, const char *expected);
/* As equals(), and a NUL follows. */
bool spells(liveconf_str text, const char *expected);

void write_file(const char *path, const char *text);
/* Replaces config/rules.yaml in one step. */
void save(const char *yaml);

liveconf_options *options_for(const char *url);
/* Frees the options. The probe plugin is within reach. */
liveconf_store *open_with(liveconf_options *options);
/* Saves the text, and gives a synced store of config/. */
liveconf_store *open_synced(const char *yaml);
/* The folder that holds the probe plugin. */
const char *probe_folder(void);

liveconf_snapshot *snapshot_of(const liveconf_store *store);
liveconf_watcher *watcher_of(const liveconf_store *store);
liveconf_update *next_update(const liveconf_watcher *watcher);
/* The spec of a rule, which must be an integer. */
int64_t spec_of(const liveconf_resource *rule);
const liveconf_resource *rule_in(const liveconf_snapshot *snapshot, const char *name);
/* Whether the iterator gives these names, each followed by a space. Frees it. */
bool lists(liveconf_iter *iter, const char *names);

/* Checks the condition every millisecond, and fails the test if it does not come true. */
void wait_until(bool (*condition)(void *), void *argument);

#ifdef __cplusplus
}
#endif

#endif
