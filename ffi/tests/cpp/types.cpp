// What the compiler must refuse. It is linked with wrapper.cpp, so a definition in the header that
// is not inline fails too.

#include <liveconf.hpp>

using namespace liveconf;
using namespace std::chrono_literals;

template <class T>
constexpr bool only_moves =
    std::is_nothrow_move_constructible_v<T> &&std::is_nothrow_move_assignable_v<T> &&
    !std::is_copy_constructible_v<T>;

static_assert(only_moves<Registry> && only_moves<Options> && only_moves<Store>);
static_assert(only_moves<Snapshot> && only_moves<Listing> && only_moves<KeptResource>);
static_assert(only_moves<Watcher> && only_moves<Update> && only_moves<Changes>);

#define NOT_ON_A_TEMPORARY(Owner, method, ...)                                          \
    constexpr auto Owner##_##method = [](auto &&owner)                                  \
        -> decltype(void(std::forward<decltype(owner)>(owner).method(__VA_ARGS__))) {}; \
    static_assert(std::is_invocable_v<decltype(Owner##_##method), Owner &>);            \
    static_assert(!std::is_invocable_v<decltype(Owner##_##method), Owner>)

NOT_ON_A_TEMPORARY(Snapshot, get, "kind", "ns", "name");
NOT_ON_A_TEMPORARY(Snapshot, find, "key");
NOT_ON_A_TEMPORARY(Snapshot, raw, );
NOT_ON_A_TEMPORARY(KeptResource, view, );
NOT_ON_A_TEMPORARY(Listing, begin, );
NOT_ON_A_TEMPORARY(Listing, next, );
NOT_ON_A_TEMPORARY(Changes, begin, );
NOT_ON_A_TEMPORARY(Changes, next, );
NOT_ON_A_TEMPORARY(Watcher, begin, );
NOT_ON_A_TEMPORARY(Watcher, fd, );
NOT_ON_A_TEMPORARY(Options, once, );

static_assert(std::is_constructible_v<Json, std::string &>);
static_assert(!std::is_constructible_v<Json, std::string>);

// Neither true nor false could be mistaken for acceptance.
static_assert(!std::is_convertible_v<bool (*)(Resource), Options::Validator>);

static_assert(Timeout(2s).milliseconds() == 2000 && Timeout(1ns).milliseconds() == 1);
static_assert(Timeout(-1ms).milliseconds() == 0 && Timeout(0.5s).milliseconds() == 500);
static_assert(forever.milliseconds() == LIVECONF_FOREVER);
