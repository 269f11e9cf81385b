/*
 * Prints a source's resources, and then each change, until SIGINT or SIGTERM.
 *
 *     cc watch.c $(pkg-config --cflags --libs liveconf) -o watch
 *     ./watch examples/config [KIND]...
 */

#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <liveconf.h>

static bool succeeded(liveconf_status status) {
    if (status != LIVECONF_OK) fprintf(stderr, "watch: %s\n", liveconf_last_error());
    return status == LIVECONF_OK;
}

/* Faults come here as they are raised and cleared. None ends the program: the store recovers. */
static void print_log(void *context, liveconf_log_level level, liveconf_str message) {
    (void)context;
    if (level <= LIVECONF_LOG_INFO) fprintf(stderr, "watch: %s\n", message.data);
}

static void print_event(const char *event, const liveconf_resource *resource) {
    liveconf_key key = liveconf_resource_key(resource);
    printf("%s %s.%s%s%s\n", event, key.name.data, key.kind.data, key.ns.len ? "." : "",
           key.ns.data);
}

static bool print_state(const liveconf_snapshot *snapshot) {
    liveconf_iter *resources;
    if (!succeeded(liveconf_snapshot_list(snapshot, NULL, &resources))) return false;
    for (const liveconf_resource *resource; (resource = liveconf_iter_next(resources));) {
        print_event("add", resource);
    }
    liveconf_iter_free(resources);
    return true;
}

static bool print_next_update(const liveconf_watcher *watcher) {
    liveconf_update *update;
    if (!succeeded(liveconf_watcher_next(watcher, 0, &update))) return false;
    for (size_t index = 0; index < liveconf_update_count(update); index++) {
        liveconf_change change = liveconf_update_change(update, index);
        if (change.after) {
            print_event(change.before ? "update" : "add", change.after);
        } else {
            print_event("delete", change.before);
        }
    }
    liveconf_update_free(update);
    return true;
}

/* Returns true when a signal ends it. */
static bool print_updates(const liveconf_watcher *watcher, int signals) {
    struct pollfd sources[] = {{.fd = signals, .events = POLLIN}, {.events = POLLIN}};
    if (!succeeded(liveconf_watcher_fd(watcher, &sources[1].fd))) return false;
    while (fflush(stdout) == 0) {
        if (poll(sources, 2, -1) < 0) {
            if (errno == EINTR) continue;
            break;
        }
        if (sources[0].revents) return true;
        if (!print_next_update(watcher)) return false;
    }
    perror("watch");
    return false;
}

/* Gives null on failure. */
static liveconf_store *open_store(const char *url, char **kinds) {
    liveconf_options *options = NULL;
    liveconf_store *store = NULL;
    liveconf_status status = liveconf_options_new(url, &options);
    if (status == LIVECONF_OK) status = liveconf_options_set_logger(options, print_log, NULL);
    while (status == LIVECONF_OK && *kinds) status = liveconf_options_add_kind(options, *kinds++);
    if (status == LIVECONF_OK) status = liveconf_store_open(options, NULL, &store);
    liveconf_options_free(options);
    return succeeded(status) ? store : NULL;
}

/* A blocked signal waits in the descriptor, so none can slip in just before poll(). */
static int open_signals(void) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    return sigprocmask(SIG_BLOCK, &ending, NULL) == 0 ? signalfd(-1, &ending, 0) : -1;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: watch URL [KIND]...\n", stderr);
        return 2;
    }
    /* Before the store opens, because its threads inherit the mask. */
    int signals = open_signals();
    if (signals < 0) {
        perror("watch");
        return 1;
    }

    /* There is no wait for sync: whatever has not loaded yet comes as adds. */
    liveconf_store *store = open_store(argv[1], argv + 2);
    liveconf_snapshot *start = NULL;
    liveconf_watcher *watcher = NULL;
    bool fine = store && succeeded(liveconf_store_watch(store, &start, &watcher));
    fine = fine && print_state(start);
    liveconf_snapshot_free(start);
    fine = fine && print_updates(watcher, signals);

    liveconf_watcher_free(watcher);
    liveconf_store_free(store);
    close(signals);
    return fine ? 0 : 1;
}
