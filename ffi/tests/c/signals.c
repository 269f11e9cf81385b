/* The library leaves every signal as it was, and by itself prints nothing, even for a fault. */

#define _GNU_SOURCE

#include <signal.h>

#include "support.h"

static struct sigaction actions[NSIG];
static sigset_t mask;

static void signals_are_unchanged(void) {
    sigset_t present_mask;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &present_mask) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction present = {0};
        sigaction(number, NULL, &present);
        CHECK(present.sa_handler == actions[number].sa_handler);
        CHECK(present.sa_flags == actions[number].sa_flags);
        CHECK(sigismember(&present_mask, number) == sigismember(&mask, number));
    }
}

int main(void) {
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &actions[number]);
    /* A Rust program ignores this one before main. The library must not. */
    CHECK(actions[SIGPIPE].sa_handler == SIG_DFL);

    liveconf_store *store = open_synced(RULE("a", "1"));
    liveconf_watcher *watcher = watcher_of(store);
    save("{ not YAML");
    liveconf_update *update = next_update(watcher);
    CHECK(liveconf_update_health_changed(update));
    signals_are_unchanged();

    liveconf_update_free(update);
    liveconf_watcher_free(watcher);
    liveconf_store_free(store);
    signals_are_unchanged();
}
