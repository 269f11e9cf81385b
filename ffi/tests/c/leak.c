/* Leaks snapshots on purpose, to show that the leak check sees inside the library. */

#include "support.h"

int main(void) {
    liveconf_store *store = open_synced(RULE("a", "1"));
    /* Several, since a stale copy of a pointer may hide one. */
    for (int count = 0; count < 10; count++) snapshot_of(store);
    liveconf_store_free(store);
}
