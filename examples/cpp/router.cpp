// Routes requests, a path on each line of stdin, by rules that reload as their source changes.
//
//     c++ -std=c++17 -pthread router.cpp $(pkg-config --cflags --libs liveconf) -o router
//     ./router routes.yaml
//
// Type /api/users, edit routes.yaml, and type it again. A bad edit is reported and changes nothing.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <future>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <liveconf.hpp>

namespace {

constexpr int worker_count = 4;

void print(std::FILE *stream, std::string_view line) {
    std::fprintf(stream, "%.*s\n", static_cast<int>(line.size()), line.data());
    std::fflush(stream);
}

struct Route {
    std::string prefix;
    std::vector<std::string> backends;
};

// Throws if the rule is not valid, so it is the validator too.
Route parse_route(liveconf::Resource rule) {
    Route route{rule.body().get<std::string>("spec.prefix"), {}};
    if (route.prefix.rfind('/', 0) != 0) throw std::runtime_error("spec.prefix must start with /");
    for (const liveconf::Json &backend : rule.body().elements("spec.backends")) {
        const auto port = backend.get<std::uint16_t>("port");
        route.backends.push_back(backend.get<std::string>("host") + ':' + std::to_string(port));
    }
    if (route.backends.empty()) throw std::runtime_error("spec.backends is empty");
    return route;
}

// One thread reloads it while others route. Each request sees one whole table.
class Router {
public:
    void reload(const liveconf::Snapshot &rules) {
        auto table = std::make_shared<Table>();
        for (liveconf::Resource rule : rules.list()) table->push_back(parse_route(rule));
        std::stable_sort(table->begin(), table->end(), [](const Route &a, const Route &b) {
            return a.prefix.size() > b.prefix.size();
        });
        const std::lock_guard lock(swapping_);
        table_ = std::move(table);
    }

    std::string route(const std::string &path) {
        const std::shared_ptr<const Table> table = current();
        for (const Route &route : *table) {
            if (path.rfind(route.prefix, 0) != 0) continue;
            return route.backends[turn_++ % route.backends.size()];
        }
        return "no route";
    }

private:
    using Table = std::vector<Route>;

    std::shared_ptr<const Table> current() {
        const std::lock_guard lock(swapping_);
        return table_;
    }

    std::mutex swapping_;
    std::shared_ptr<const Table> table_;
    std::atomic<std::size_t> turn_{0};
};

std::optional<std::string> next_request() {
    static std::mutex reading;
    const std::lock_guard lock(reading);
    std::string path;
    return std::getline(std::cin, path) ? std::optional(path) : std::nullopt;
}

// Returns at the end of the input.
void serve(Router &router) {
    std::vector<std::future<void>> workers;
    for (int count = 0; count < worker_count; ++count) {
        workers.push_back(std::async(std::launch::async, [&router] {
            while (const auto path = next_request()) {
                print(stdout, *path + " -> " + router.route(*path));
            }
        }));
    }
    for (auto &worker : workers) worker.get();
}

void follow(const liveconf::Watcher &watcher, Router &router) {
    for (const liveconf::Update &update : watcher) {
        if (update.changes().size() == 0) continue;
        router.reload(update.snapshot());
        print(stderr, "reloaded at revision " + std::to_string(update.revision()));
    }
}

void run(std::string_view url) {
    liveconf::Options options(url);
    options.critical_kind("route");
    options.validator([](liveconf::Resource rule) {
        parse_route(rule);
        return std::nullopt;
    });
    options.logger([](liveconf_log_level level, std::string_view line) {
        if (level <= LIVECONF_LOG_INFO) print(stderr, line);
    });

    Router router;
    // Outlives the store, whose end is what ends this thread, even if serve() throws.
    std::future<void> reloader;
    const liveconf::Store store(options);
    // A bad rule at the start has no last good version, so this throws.
    store.wait_for_sync(std::chrono::seconds(30));

    auto [start, watcher] = store.watch();
    router.reload(start);
    reloader = std::async(std::launch::async,
                          [&router, updates = std::move(watcher)] { follow(updates, router); });
    serve(router);
    store.stop();
    reloader.get();
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 2) {
        print(stderr, "usage: router URL");
        return 2;
    }
    try {
        run(argv[1]);
    } catch (const std::exception &error) {
        print(stderr, std::string("router: ") + error.what());
        return 1;
    }
}
