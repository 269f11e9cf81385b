// Every part of liveconf.hpp at work.

#include <liveconf.hpp>
#include <poll.h>

#include <thread>

#include "../c/support.h"

using namespace std::chrono_literals;
using liveconf::Json;
using liveconf::Options;
using liveconf::Resource;
using liveconf::Selector;
using liveconf::Store;

#define THROWS(expression, status, words) CHECK(throws([&] { expression; }, status, words))

namespace {

constexpr std::chrono::milliseconds patience(PATIENCE_MS);

bool has(std::string_view text, std::string_view words) { return text.find(words) != text.npos; }

bool throws(const std::function<void()> &work, liveconf_status status, std::string_view words) {
    try {
        work();
    } catch (const liveconf::Error &error) {
        return error.status() == status && has(error.what(), words);
    }
    return false;
}

Store synced(const char *yaml, const Options &options = Options("config")) {
    save(yaml);
    Store store(options);
    store.wait_for_sync(patience);
    return store;
}

Store probe(const Options &options) {
    liveconf::Registry registry;
    return Store(options, registry.plugin_dir(probe_folder()));
}

std::string keys(liveconf::Listing listing) {
    std::string all;
    for (Resource resource : listing) all += resource.key().str() + ' ';
    return all;
}

void resources_are_read_after_the_store_is_gone() {
    const auto snapshot = synced("{apiVersion: v1, kind: rule, spec: 1, metadata: {name: a, uid: u,"
                                 " labels: {x: p, z: q}, annotations: {by: me}}}\n" RULE("b", "2"))
                              .snapshot();
    CHECK(snapshot.size() == 2 && snapshot.revision() == 1);
    CHECK(snapshot.health() == LIVECONF_HEALTH_LIVE && snapshot.faults().empty());
    CHECK(!snapshot.get("rule", {}, "a") && !snapshot.find("c.rule.default"));
    const Resource a = snapshot.get("rule", "default", std::string_view("abc", 1)).value();
    CHECK(snapshot.find("a.rule.default").value().raw() == a.raw());
    CHECK(a.body().text() == R"({"spec":1})" && has(a.to_json(), R"("name":"a")"));
    CHECK(a.label("x") == "p" && !a.label("by") && a.annotation("by") == "me");
    CHECK((a.labels() == Resource::Pairs{{"x", "p"}, {"z", "q"}}));
    CHECK((a.annotations() == Resource::Pairs{{"by", "me"}}));

    const liveconf::Metadata metadata = a.metadata();
    CHECK(metadata.api_version == "v1" && metadata.other.get<std::string>("uid") == "u");
    CHECK(metadata.origin == "config/rules.yaml" && metadata.line == 1 && !metadata.expires);
    CHECK(metadata.digest != snapshot.find("b.rule.default")->metadata().digest);

    Selector selector("rule", "default");
    selector.labels = "!x";
    CHECK(keys(snapshot.list(selector)) == "b.rule.default ");
    selector.labels = "x in (";
    THROWS(snapshot.list(selector), LIVECONF_BAD_ARGUMENT, "label selector");
}

void a_long_listing_outlives_its_temporaries() {
    std::string yaml;
    for (int spec = 100; spec < 228; ++spec) {
        const std::string number = std::to_string(spec);
        yaml += "--- {kind: rule, metadata: {name: r" + number + "}, spec: " + number + "}\n";
    }
    int expected = 100;
    std::optional<liveconf::KeptResource> last;
    for (Resource rule : synced(yaml.c_str()).snapshot().list()) {
        CHECK(rule.body().get<int>("spec") == expected++);
        last.emplace(rule);
        CHECK(last->view().body().text().data() == rule.body().text().data());
    }
    CHECK(expected == 228 && last->view().key().name == "r227");
}

void json_is_read_by_type() {
    const Json json(R"( {"list":[1,-2,300],"map":{"a\n":true,"b":0.5},"text":"a\u0000b"})");
    CHECK(json.get<std::string>("text") == std::string_view("a\0b", 3));
    CHECK(json.at("map").get<double>("b") == 0.5 && json.count("list") == 3);
    CHECK(json.get_or("list[0]", 7) == 1 && json.get_or("list[3]", 7) == 7);
    CHECK(json.get<std::uint16_t>("list[2]") == 300 && !json.find("nothing"));

    int sum = 0;
    for (Json element : json.at("list").elements()) sum += element.get<int>();
    const auto members = json.members("map");
    CHECK(sum == 299 && json.members().size() == 3);
    CHECK(members.at(0).first == "a\n" && members.at(0).second.get<bool>());

    THROWS(json.at("nothing"), LIVECONF_NOT_FOUND, "no field nothing");
    THROWS(json.get<std::int8_t>("list[2]"), LIVECONF_WRONG_TYPE, "list[2] is out of range");
    THROWS(json.get<unsigned>("list[1]"), LIVECONF_WRONG_TYPE, "unsigned");
    THROWS(json.get_or("text", 7), LIVECONF_WRONG_TYPE, "text");
    THROWS(json.elements("map"), LIVECONF_WRONG_TYPE, "map is not an array");
    THROWS(json.members("list"), LIVECONF_WRONG_TYPE, "list is not an object");
    THROWS(json.at(std::string_view("map\0x", 5)), LIVECONF_BAD_ARGUMENT, "NUL");
}

void changes_outlive_their_update() {
    const Store store = synced(RULE("a", "1"));
    const auto [start, watcher] = store.watch();
    CHECK(start.size() == 1 && !watcher.next_for(1us) && !watcher.next_for(-1s));
    save(RULE("a", "2") RULE("b", "3"));
    pollfd ready{watcher.fd(), POLLIN, 0};
    CHECK(poll(&ready, 1, PATIENCE_MS) == 1);

    std::string seen;
    for (const liveconf::Change &change : watcher.next_for(0s).value().changes()) {
        seen.append(change.key().name).append(change.before ? change.before->body().text() : "-");
        seen.append(change.after.value().body().text());
    }
    CHECK(seen == R"(a{"spec":1}{"spec":2}b-{"spec":3})");
}

void a_loop_over_a_watcher_ends_when_the_store_stops() {
    const Store store = synced(RULE("a", "1"));
    const liveconf::Watcher watcher = store.watch_health();
    auto health = LIVECONF_HEALTH_LIVE;
    std::thread reader([&] {
        for (const liveconf::Update &update : watcher) health = update.snapshot().health();
    });
    store.stop();
    reader.join();
    CHECK(health == LIVECONF_HEALTH_STOPPED && !watcher.next());
    THROWS(watcher.next_for(patience), LIVECONF_STOPPED, "stopped");
    THROWS(store.wait_for_sync(liveconf::forever), LIVECONF_STOPPED, "stopped");
}

Options validated() {
    Options options("config");
    options.validator([refusal = std::string(5000, 'x')](Resource rule) {
        const int spec = rule.body().get<int>("spec");
        if (spec == 0) throw spec;
        return spec < 0 ? std::optional(refusal) : std::nullopt;
    });
    options.logger([](liveconf_log_level, std::string_view) { throw std::runtime_error("full"); });
    return options;
}

void a_validator_outlives_its_options_and_refuses_in_three_ways() {
    const Store store = synced(RULE("a", "1"), validated());
    const liveconf::Watcher watcher = store.watch().watcher;
    for (const auto &[yaml, reason] :
         {std::pair(RULE("a", "-1"), "xxxx"), std::pair(RULE("a", "no"), "spec is not a signed"),
          std::pair(RULE("a", "0"), "threw an exception")}) {
        save(yaml);
        const liveconf::Update update = watcher.next_for(patience).value();
        const liveconf::Fault fault = update.raised().at(0);
        CHECK(update.health_changed() && update.changes().size() == 0);
        CHECK(fault.code == LIVECONF_FAULT_INVALID && fault.place == "config/rules.yaml");
        CHECK(has(fault.cause, reason) && has(fault.message, ':' + std::to_string(fault.line)));
        CHECK(update.snapshot().faults().at(0).message == fault.message);
    }
    save(RULE("a", "2"));
    const liveconf::Update update = watcher.next_for(patience).value();
    CHECK(update.cleared().size() == 1 && update.revision() == 2);
}

void a_logger_lasts_exactly_as_long_as_its_stores() {
    const auto closes = std::make_shared<int>(0);
    const auto open = [&] {
        Options options("probe://");
        options.select_nothing().logger([closes](liveconf_log_level, std::string_view line) {
            *closes += line == "probe closed";
        });
        return probe(options);
    };
    {
        Store store = open();
        store = open();
        CHECK(*closes == 1 && closes.use_count() == 2);
        const Store moved = std::move(store);
        THROWS(store.snapshot(), LIVECONF_BAD_ARGUMENT, "store is null");
    }
    CHECK(*closes == 2 && closes.use_count() == 1);
}

void options_reach_the_backend() {
    Selector selector("k", "s");
    selector.group = "G";
    selector.version = "V";
    selector.name = "n";
    selector.name_prefix = "p";
    selector.labels = "app";
    selector.params = {{"dc", "east"}};
    selector.critical = true;
    save("filed");
    Options options("probe://");
    options.once().option("dc", "west").group("g").api_version("v");
    options.credential("token", "t").credential_file("key", "config/rules.yaml");
    options.select(selector).critical_kind("vital").kind("silent");
    THROWS(options.validator(nullptr), LIVECONF_BAD_ARGUMENT, "empty");
    THROWS(Store{options}, LIVECONF_NO_BACKEND, "probe");

    const Store store = probe(options);
    CHECK(store.call("transcript", {}) ==
          "once=yes dc=west token=t key=filed "
          "kind=k group=G version=V ns=s name=n prefix=p labels=app dc=east critical=yes "
          "kind=vital group=g version=v critical=yes kind=silent group=g version=v ");
    THROWS(store.wait_for_sync(1ms), LIVECONF_TIMEOUT, "silent");
}

void subscriptions_come_and_go() {
    Options options("probe://");
    const Store store = probe(options.select_nothing());
    const std::uint64_t items = store.subscribe(Selector("item"));
    const auto snapshot = store.snapshot();
    CHECK(keys(snapshot.list_subscription(items)) == "b.item a.item ");
    CHECK(snapshot.subscription_health(items) == LIVECONF_HEALTH_LIVE);
    const liveconf::Metadata metadata = snapshot.find("a.item")->metadata();
    CHECK(metadata.sensitive && metadata.revision == "7");
    CHECK(metadata.expires.value() - metadata.created.value() == 1us);

    const liveconf::Watcher watcher = store.watch().watcher;
    store.unsubscribe(items);
    auto changes = watcher.next().value().changes();
    const liveconf::Change first = changes.next().value();
    CHECK(changes.size() == 2 && !first.after && first.key().name == "a");
}

void specs_are_typed_and_held_to_schemas() {
    write_file("t.proto", "syntax = 'proto3'; message Rule { int32 rate = 1; }");
    write_file("schema.json", R"({"properties": {"rate": {"maximum": 5}}})");
    Options options("config");
    THROWS(options.protobuf("rule", "junk"), LIVECONF_BAD_ARGUMENT, "descriptor set");
    options.protobuf_file("rule", "t.proto").schema_file("schema.json").strict();

    const auto typed = synced(RULE("a", "{rate: 5}"), options).snapshot();
    CHECK(typed.find("a.rule.default")->protobuf() == "\x08\x05");
    THROWS(synced(RULE("a", "{rate: 6}"), options), LIVECONF_INCOMPLETE, "spec.rate");
    THROWS(synced(RULE("a", "{rat: 5}"), options), LIVECONF_INCOMPLETE, "unknown field");
    const auto plain = synced(RULE("a", "{rate: 5}")).snapshot();
    CHECK(!plain.find("a.rule.default")->protobuf());
}

void a_registry_lists_its_backends() {
    const auto backends = liveconf::Registry().backends();
    const std::pair<std::string, std::string> fs("fs", "linked in");
    CHECK(std::count(backends.begin(), backends.end(), fs) == 1);
}

} // namespace

int main() {
    CHECK(liveconf::version() == VERSION);
    resources_are_read_after_the_store_is_gone();
    a_long_listing_outlives_its_temporaries();
    json_is_read_by_type();
    changes_outlive_their_update();
    a_loop_over_a_watcher_ends_when_the_store_stops();
    a_validator_outlives_its_options_and_refuses_in_three_ways();
    a_logger_lasts_exactly_as_long_as_its_stores();
    options_reach_the_backend();
    subscriptions_come_and_go();
    specs_are_typed_and_held_to_schemas();
    a_registry_lists_its_backends();
}
