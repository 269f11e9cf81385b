/* Loads a source once, as load.rs does. Its arguments are the URL and, optionally, a kind. */

#include <stdio.h>

#include <liveconf.h>

int main(int count, char **arguments) {
    liveconf_options *options;
    liveconf_store *store;
    liveconf_snapshot *snapshot;
    if (count < 2 || liveconf_options_new(arguments[1], &options) != LIVECONF_OK ||
        (count > 2 && liveconf_options_add_kind(options, arguments[2]) != LIVECONF_OK) ||
        liveconf_options_set_once(options) != LIVECONF_OK ||
        liveconf_store_open(options, NULL, &store) != LIVECONF_OK ||
        liveconf_store_wait_for_sync(store, 120000) != LIVECONF_OK ||
        liveconf_store_snapshot(store, &snapshot) != LIVECONF_OK) {
        fprintf(stderr, "%s\n", liveconf_last_error());
        return 1;
    }
    return liveconf_snapshot_count(snapshot) == 0;
}
