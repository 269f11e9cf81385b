// liveconf for C++17: a header-only wrapper of liveconf.h, which documents each call in full.
//
// Errors. Whatever fails throws liveconf::Error. What may simply be absent is a std::optional.
//
// Ownership. Store, Snapshot, Update and the other owners move but do not copy, and outlive their
// store. Resource and Json are views, like std::string_view, into the owner that they came from.
// A temporary owner gives no views, and every range keeps alive what it goes through.
//
// Threads. Any number of threads may call an object's const methods at once.

#ifndef LIVECONF_HPP
#define LIVECONF_HPP

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "liveconf.h"

namespace liveconf {

/// The one exception type. Its message is a line that holds no secret.
class Error : public std::runtime_error {
public:
    Error(liveconf_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}

    liveconf_status status() const noexcept { return status_; }

private:
    liveconf_status status_;
};

/// Any std::chrono duration, rounded up to milliseconds. A negative one does not wait.
class Timeout {
public:
    template <class Rep, class Period>
    constexpr Timeout(std::chrono::duration<Rep, Period> duration) {
        // A double holds any duration without overflow.
        const std::chrono::duration<double, std::milli> wanted = duration;
        if (wanted.count() >= static_cast<double>(std::numeric_limits<std::int64_t>::max())) {
            milliseconds_ = LIVECONF_FOREVER;
        } else if (wanted.count() > 0) {
            milliseconds_ = std::chrono::ceil<std::chrono::milliseconds>(wanted).count();
        }
    }

    constexpr std::int64_t milliseconds() const noexcept { return milliseconds_; }

private:
    std::int64_t milliseconds_ = 0;
};

/// Waits without limit.
inline constexpr Timeout forever = std::chrono::hours::max();

/// The library's version, such as "1.2.3".
inline std::string_view version() noexcept { return liveconf_version(); }

namespace detail {

inline void check(liveconf_status status) {
    if (status != LIVECONF_OK) throw Error(status, liveconf_last_error());
}

/// Calls a function whose last parameter is its output.
template <class Output, class Function, class... Arguments>
Output output(Function function, const Arguments &...arguments) {
    Output out{};
    check(function(arguments..., &out));
    return out;
}

/// As output(), where one status means only that there is nothing.
template <class Output, class Function, class... Arguments>
std::optional<Output> output_unless(liveconf_status nothing, Function function,
                                    const Arguments &...arguments) {
    Output out{};
    const liveconf_status status = function(arguments..., &out);
    if (status == nothing) return std::nullopt;
    check(status);
    return out;
}

inline std::string_view view(liveconf_str text) noexcept { return {text.data, text.len}; }

inline liveconf_str lend(std::string_view text) noexcept { return {text.data(), text.size()}; }

inline std::string take(liveconf_text text) {
    const std::unique_ptr<liveconf_text, void (*)(liveconf_text *)> owner(
        &text, [](liveconf_text *owned) { liveconf_text_free(*owned); });
    return {text.data, text.len};
}

/// C would see only the part before a NUL.
inline const char *c_str(const std::string &text) {
    if (text.find('\0') != text.npos) throw Error(LIVECONF_BAD_ARGUMENT, "a string holds a NUL");
    return text.c_str();
}

/// A copy that ends in a NUL, for the length of one call.
class Terminated {
public:
    explicit Terminated(std::string_view text) : text_(text) {}
    operator const char *() const { return c_str(text_); }

private:
    std::string text_;
};

/// Gathers the pairs that a C callback is given. An exception waits until C has returned.
template <class Value>
class Gatherer {
public:
    static bool add(void *context, liveconf_str name, liveconf_str value) noexcept {
        auto &self = *static_cast<Gatherer *>(context);
        try {
            self.pairs_.emplace_back(view(name), view(value));
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        return !self.failure_;
    }

    std::vector<std::pair<std::string, Value>> finish(liveconf_status status) {
        if (failure_) std::rethrow_exception(failure_);
        check(status);
        return std::move(pairs_);
    }

private:
    std::vector<std::pair<std::string, Value>> pairs_;
    std::exception_ptr failure_;
};

/// The sole owner of a C object.
template <class Raw, void (*Free)(Raw *)>
class Owner {
public:
    /// Takes over an object from the C API.
    explicit Owner(Raw *raw) noexcept : raw_(raw) {}

    /// Lends the object to the C API. It is null after a move.
    const Raw *raw() const &noexcept { return raw_.get(); }
    Raw *raw() &noexcept { return raw_.get(); }
    void raw() const && = delete;

protected:
    void reset() noexcept { raw_.reset(); }

private:
    struct Deleter {
        void operator()(Raw *raw) const noexcept { Free(raw); }
    };
    std::unique_ptr<Raw, Deleter> raw_;
};

/// A single pass over whatever has a next() that gives an optional.
template <class Source, class Value>
class Cursor {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Value;
    using difference_type = std::ptrdiff_t;
    using pointer = const Value *;
    using reference = const Value &;

    Cursor() = default;
    explicit Cursor(Source &source) : source_(&source), value_(source.next()) {}

    reference operator*() const noexcept { return *value_; }
    pointer operator->() const noexcept { return &*value_; }
    Cursor &operator++() {
        value_ = source_->next();
        return *this;
    }
    Cursor operator++(int) {
        Cursor before = std::move(*this);
        ++*this;
        return before;
    }
    bool operator==(const Cursor &other) const noexcept { return !value_ == !other.value_; }
    bool operator!=(const Cursor &other) const noexcept { return !(*this == other); }

private:
    Source *source_ = nullptr;
    std::optional<Value> value_;
};

} // namespace detail

/// A view of JSON text. Paths look like `spec.hosts[0]` or `data["app.ini"]`.
class Json {
public:
    explicit Json(std::string_view text) noexcept : text_(text) {}
    template <class Allocator>
    explicit Json(std::basic_string<char, std::char_traits<char>, Allocator> &&) = delete;

    std::string_view text() const noexcept { return text_; }

    /// The value at a path, which must be there.
    Json at(std::string_view path) const {
        return Json(detail::view(read<liveconf_str>(liveconf_json_get, path)));
    }

    /// The value at a path, if there is one.
    std::optional<Json> find(std::string_view path) const {
        const auto found = detail::output_unless<liveconf_str>(
            LIVECONF_NOT_FOUND, liveconf_json_get, detail::lend(text_), detail::Terminated(path));
        return found ? std::optional(Json(detail::view(*found))) : std::nullopt;
    }

    /// The std::string, bool, double or integer at a path. An integer must fit in T.
    template <class T>
    T get(std::string_view path = {}) const {
        if constexpr (std::is_same_v<T, std::string>) {
            return detail::take(read<liveconf_text>(liveconf_json_string, path));
        } else if constexpr (std::is_same_v<T, bool>) {
            return read<bool>(liveconf_json_bool, path);
        } else if constexpr (std::is_same_v<T, double>) {
            return read<double>(liveconf_json_double, path);
        } else if constexpr (std::is_signed_v<T>) {
            return narrow<T>(read<std::int64_t>(liveconf_json_int64, path), path);
        } else {
            return narrow<T>(read<std::uint64_t>(liveconf_json_uint64, path), path);
        }
    }

    /// As get(), with a value for when the path leads nowhere. Another type is still an error.
    template <class T>
    T get_or(std::string_view path, T fallback) const {
        return find(path) ? get<T>(path) : std::move(fallback);
    }

    /// The size of the array or object at a path.
    std::size_t count(std::string_view path = {}) const {
        return read<std::size_t>(liveconf_json_count, path);
    }

    /// The elements of the array at a path.
    std::vector<Json> elements(std::string_view path = {}) const {
        std::vector<Json> elements;
        for (const auto &child : children(path, '[', "is not an array")) {
            elements.push_back(child.second);
        }
        return elements;
    }

    /// The keys and values of the object at a path.
    std::vector<std::pair<std::string, Json>> members(std::string_view path = {}) const {
        return children(path, '{', "is not an object");
    }

private:
    template <class Output, class Function>
    Output read(Function function, std::string_view path) const {
        return detail::output<Output>(function, detail::lend(text_), detail::Terminated(path));
    }

    static Error wrong_type(std::string_view path, const char *problem) {
        return {LIVECONF_WRONG_TYPE,
                std::string(path.empty() ? "the value" : path) + ' ' + problem};
    }

    template <class T, class Wide>
    static T narrow(Wide value, std::string_view path) {
        static_assert(std::is_integral_v<T>, "T must be std::string, bool, double or an integer");
        if (static_cast<T>(value) != value) throw wrong_type(path, "is out of range");
        return static_cast<T>(value);
    }

    std::vector<std::pair<std::string, Json>> children(std::string_view path, char opening,
                                                       const char *problem) const {
        const std::string_view value = at(path).text_;
        const std::size_t start = value.find_first_not_of(" \t\r\n");
        if (start == value.npos || value[start] != opening) throw wrong_type(path, problem);
        detail::Gatherer<Json> children;
        return children.finish(
            liveconf_json_each(detail::lend(value), "", children.add, &children));
    }

    std::string_view text_;
};

/// A view of what identifies a resource.
struct Key {
    std::string_view kind;
    std::string_view ns; ///< Empty outside any namespace.
    std::string_view name;

    /// "name.kind.namespace", or "name.kind".
    std::string str() const {
        std::string text(name);
        text.append(".").append(kind);
        if (!ns.empty()) text.append(".").append(ns);
        return text;
    }
};

/// What is known about a resource besides its key, labels, annotations and body.
struct Metadata {
    using Time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;

    std::string_view api_version;
    Json other;                ///< Such as "uid".
    std::string_view revision; ///< The source's own version.
    std::string_view origin;   ///< The file or address that it came from.
    std::uint32_t line;        ///< Within `origin`, from 1; 0 if there is none.
    bool sensitive;            ///< Whether its values must stay out of logs and errors.
    std::optional<Time> created;
    std::optional<Time> expires;
    std::array<std::uint8_t, 32> digest; ///< The SHA-256 of its content.
};

/// A view of an immutable document. To outlive its owner, make a KeptResource of it.
class Resource {
public:
    using Pairs = std::vector<std::pair<std::string_view, std::string_view>>;

    explicit Resource(const liveconf_resource *raw) noexcept : entry_{raw, {nullptr, 0}} {}
    explicit Resource(const liveconf_entry &entry) noexcept : entry_(entry) {}

    /// Nothing for null.
    static std::optional<Resource> of(const liveconf_resource *raw) noexcept {
        return raw ? std::optional(Resource(raw)) : std::nullopt;
    }

    const liveconf_resource *raw() const noexcept { return entry_.resource; }

    Key key() const noexcept {
        const liveconf_key key = liveconf_resource_key(raw());
        return {detail::view(key.kind), detail::view(key.ns), detail::view(key.name)};
    }

    /// "spec" and every other top-level field. It is not a copy.
    Json body() const noexcept {
        return Json(detail::view(entry_.body.data ? entry_.body : liveconf_resource_body(raw())));
    }

    /// The spec in the protobuf wire format, if its kind has a message. It is not a copy.
    std::optional<std::string_view> protobuf() const {
        const auto bytes = detail::output_unless<liveconf_str>(LIVECONF_NOT_FOUND,
                                                               liveconf_resource_protobuf, raw());
        if (!bytes) return std::nullopt;
        return detail::view(*bytes);
    }

    Metadata metadata() const noexcept {
        const liveconf_metadata raw_metadata = liveconf_resource_metadata(raw());
        const auto time = [](std::int64_t nanoseconds) -> std::optional<Metadata::Time> {
            if (nanoseconds == 0) return std::nullopt;
            return Metadata::Time(std::chrono::nanoseconds(nanoseconds));
        };
        Metadata metadata{detail::view(raw_metadata.api_version),
                          Json(detail::view(raw_metadata.other)),
                          detail::view(raw_metadata.revision),
                          detail::view(raw_metadata.origin),
                          raw_metadata.line,
                          raw_metadata.sensitive,
                          time(raw_metadata.created),
                          time(raw_metadata.expires),
                          {}};
        std::copy_n(raw_metadata.digest, metadata.digest.size(), metadata.digest.begin());
        return metadata;
    }

    std::optional<std::string_view> label(std::string_view name) const {
        return value(liveconf_resource_label, name);
    }
    std::optional<std::string_view> annotation(std::string_view name) const {
        return value(liveconf_resource_annotation, name);
    }

    /// Sorted by name.
    Pairs labels() const { return pairs(liveconf_resource_labels); }
    Pairs annotations() const { return pairs(liveconf_resource_annotations); }

    /// The whole document as one line.
    std::string to_json() const {
        return detail::take(detail::output<liveconf_text>(liveconf_resource_to_json, raw()));
    }

private:
    template <class Function>
    std::optional<std::string_view> value(Function function, std::string_view name) const {
        const auto found = detail::output_unless<liveconf_str>(LIVECONF_NOT_FOUND, function, raw(),
                                                               detail::Terminated(name));
        return found ? std::optional(detail::view(*found)) : std::nullopt;
    }

    template <class Function>
    Pairs pairs(Function function) const {
        std::vector<liveconf_pair> found(function(raw(), nullptr, 0));
        function(raw(), found.data(), found.size());
        Pairs pairs;
        for (const liveconf_pair &pair : found) {
            pairs.emplace_back(detail::view(pair.name), detail::view(pair.value));
        }
        return pairs;
    }

    /// The body is null unless a listing brought it along.
    liveconf_entry entry_;
};

/// Keeps one resource alive. Its text is shared, not copied.
class KeptResource : public detail::Owner<liveconf_resource, liveconf_resource_free> {
public:
    using Owner::Owner;
    explicit KeptResource(Resource resource)
        : Owner(detail::output<liveconf_resource *>(liveconf_resource_clone, resource.raw())) {}

    Resource view() const &noexcept { return Resource(raw()); }
    void view() const && = delete;
};

/// Describes a set of resources. An empty field does not narrow it.
struct Selector {
    Selector() = default;
    explicit Selector(std::string_view of_kind, std::string_view in_namespace = {})
        : kind(of_kind), ns(in_namespace) {}

    std::string kind, group, version, ns, name, name_prefix;
    /// In Kubernetes syntax, such as "app=web,tier in (a,b)".
    std::string labels;
    /// For a subscription: settings for the source.
    std::vector<std::pair<std::string, std::string>> params;
    /// For a subscription: stay unsynced while the source does not define the kind.
    bool critical = false;
};

/// Something that is wrong, until its cause is mended.
struct Fault {
    liveconf_fault_code code;
    std::uint32_t line; ///< Within `place`, from 1; 0 if there is none.
    std::string place;
    std::string cause;
    std::string message; ///< All of it, as "place:line: cause".
};

namespace detail {

/// A selector as C sees it, for the length of one call.
class LentSelector {
public:
    explicit LentSelector(const Selector &from) {
        for (const auto &[name, value] : from.params)
            params_.push_back({c_str(name), c_str(value)});
        raw_ = {c_str(from.kind),   c_str(from.group), c_str(from.version),
                c_str(from.ns),     c_str(from.name),  c_str(from.name_prefix),
                c_str(from.labels), params_.data(),    params_.size(),
                from.critical};
    }
    LentSelector(const LentSelector &) = delete;

    operator const liveconf_selector *() const noexcept { return &raw_; }

private:
    std::vector<liveconf_param> params_;
    liveconf_selector raw_{};
};

template <class Function, class Raw>
std::vector<Fault> faults(Function function, const Raw *source) {
    const Owner<liveconf_faults, liveconf_faults_free> list(
        output<liveconf_faults *>(function, source));
    std::vector<Fault> faults;
    for (std::size_t index = 0; index < liveconf_faults_count(list.raw()); ++index) {
        const auto fault = output<liveconf_fault>(liveconf_faults_get, list.raw(), index);
        faults.push_back({fault.code, fault.line, std::string(view(fault.place)),
                          std::string(view(fault.cause)), std::string(view(fault.message))});
    }
    return faults;
}

} // namespace detail

/// One pass over resources. It keeps them valid, even if their snapshot is gone.
class Listing : public detail::Owner<liveconf_iter, liveconf_iter_free> {
public:
    using Owner::Owner;
    using iterator = detail::Cursor<Listing, Resource>;

    /// Nothing after the last.
    std::optional<Resource> next() &noexcept {
        if (taken_ == filled_) {
            filled_ = liveconf_iter_fill(raw(), batch_.data(), batch_.size());
            taken_ = 0;
            if (filled_ == 0) return std::nullopt;
        }
        return Resource(batch_[taken_++]);
    }

    iterator begin() & { return iterator(*this); }
    iterator end() &noexcept { return {}; }

private:
    std::array<liveconf_entry, 64> batch_{};
    std::size_t filled_ = 0;
    std::size_t taken_ = 0;
};

/// The store at one moment. It never changes.
class Snapshot : public detail::Owner<liveconf_snapshot, liveconf_snapshot_free> {
public:
    using Owner::Owner;

    std::uint64_t revision() const noexcept { return liveconf_snapshot_revision(raw()); }
    std::size_t size() const noexcept { return liveconf_snapshot_count(raw()); }

    /// One resource. This does not allocate.
    std::optional<Resource> get(std::string_view kind, std::string_view ns,
                                std::string_view name) const &noexcept {
        const liveconf_key key{detail::lend(kind), detail::lend(ns), detail::lend(name)};
        return Resource::of(liveconf_snapshot_get_key(raw(), &key));
    }
    void get(std::string_view, std::string_view, std::string_view) const && = delete;

    /// The resource whose key is written "name.kind.namespace" or "name.kind".
    std::optional<Resource> find(std::string_view key) const & {
        const auto found = detail::output_unless<const liveconf_resource *>(
            LIVECONF_NOT_FOUND, liveconf_snapshot_find, raw(), detail::Terminated(key));
        return Resource::of(found.value_or(nullptr));
    }
    void find(std::string_view) const && = delete;

    /// Every resource, sorted by key.
    Listing list() const { return listing(liveconf_snapshot_list, nullptr); }

    /// The resources that a selector covers, sorted by key.
    Listing list(const Selector &selector) const {
        return listing(liveconf_snapshot_list, detail::LentSelector(selector));
    }

    /// One subscription's own set, in the source's order if it gave one.
    Listing list_subscription(std::uint64_t subscription) const {
        return listing(liveconf_snapshot_list_subscription, subscription);
    }

    liveconf_health health() const noexcept { return liveconf_snapshot_health(raw()); }

    liveconf_health subscription_health(std::uint64_t subscription) const {
        return detail::output<liveconf_health>(liveconf_snapshot_subscription_health, raw(),
                                               subscription);
    }

    std::vector<Fault> faults() const { return detail::faults(liveconf_snapshot_faults, raw()); }

private:
    template <class Function, class Which>
    Listing listing(Function function, const Which &which) const {
        return Listing(detail::output<liveconf_iter *>(function, raw(), which));
    }
};

/// A view of what happened to one key. An add has no `before`, and a delete has no `after`.
struct Change {
    std::optional<Resource> before;
    std::optional<Resource> after;

    Key key() const noexcept { return (after ? after : before)->key(); }
};

/// One pass over an update's changes, sorted by key. It keeps them valid without the update.
class Changes : public detail::Owner<liveconf_update, liveconf_update_free> {
public:
    using Owner::Owner;
    using iterator = detail::Cursor<Changes, Change>;

    /// How many there are in all.
    std::size_t size() const noexcept { return liveconf_update_count(raw()); }

    /// Nothing after the last.
    std::optional<Change> next() &noexcept {
        if (taken_ >= size()) return std::nullopt;
        const liveconf_change change = liveconf_update_change(raw(), taken_++);
        return Change{Resource::of(change.before), Resource::of(change.after)};
    }

    iterator begin() & { return iterator(*this); }
    iterator end() &noexcept { return {}; }

private:
    std::size_t taken_ = 0;
};

/// One step from a snapshot to a later one: changes of content, of health, or of both.
class Update : public detail::Owner<liveconf_update, liveconf_update_free> {
public:
    using Owner::Owner;

    std::uint64_t revision() const noexcept { return liveconf_update_revision(raw()); }

    /// The store after the update.
    Snapshot snapshot() const {
        return Snapshot(detail::output<liveconf_snapshot *>(liveconf_update_snapshot, raw()));
    }

    /// Empty if only health changed.
    Changes changes() const {
        return Changes(detail::output<liveconf_update *>(liveconf_update_clone, raw()));
    }

    bool health_changed() const noexcept { return liveconf_update_health_changed(raw()); }
    std::vector<Fault> raised() const { return detail::faults(liveconf_update_raised, raw()); }
    std::vector<Fault> cleared() const { return detail::faults(liveconf_update_cleared, raw()); }
};

/// Receives a store's updates in order. As a range, it waits for each and ends with the store.
class Watcher : public detail::Owner<liveconf_watcher, liveconf_watcher_free> {
public:
    using Owner::Owner;
    using iterator = detail::Cursor<const Watcher, Update>;

    /// Waits for an update. Gives nothing after a stopped store's last.
    std::optional<Update> next() const { return next_unless(LIVECONF_STOPPED, forever); }

    /// Gives nothing at the timeout, and throws LIVECONF_STOPPED after a stopped store's last.
    std::optional<Update> next_for(Timeout timeout) const {
        return next_unless(LIVECONF_TIMEOUT, timeout);
    }

    /// For poll or epoll: readable while next() would not wait. Do not read from it or close it.
    int fd() const & { return detail::output<int>(liveconf_watcher_fd, raw()); }
    void fd() const && = delete;

    iterator begin() const & { return iterator(*this); }
    void begin() const && = delete;
    iterator end() const noexcept { return {}; }

private:
    std::optional<Update> next_unless(liveconf_status nothing, Timeout timeout) const {
        const auto update = detail::output_unless<liveconf_update *>(nothing, liveconf_watcher_next,
                                                                     raw(), timeout.milliseconds());
        return update ? std::optional(Update(*update)) : std::nullopt;
    }
};

/// Finds the backend for a URL. You need one only to add folders or list backends.
class Registry : public detail::Owner<liveconf_registry, liveconf_registry_free> {
public:
    using Owner::Owner;
    Registry() : Owner(detail::output<liveconf_registry *>(liveconf_registry_new)) {}

    Registry &plugin_dir(std::string_view folder) & {
        detail::check(liveconf_registry_add_plugin_dir(raw(), detail::Terminated(folder)));
        return *this;
    }

    /// Each backend's name, and the path of its library or "linked in".
    std::vector<std::pair<std::string, std::string>> backends() const {
        using Gatherer = detail::Gatherer<std::string>;
        const auto add = [](void *context, liveconf_str name, liveconf_str location) noexcept {
            Gatherer::add(context, name, location);
        };
        Gatherer backends;
        return backends.finish(liveconf_registry_each_backend(raw(), add, &backends));
    }
};

/// What to open, and how. With no kind and no selector, a store asks for every kind.
class Options : public detail::Owner<liveconf_options, liveconf_options_free> {
public:
    /// Gives nothing to accept a resource. To refuse it, gives the reason or throws.
    using Validator = std::function<std::optional<std::string>(Resource)>;
    /// What it throws is dropped.
    using Logger = std::function<void(liveconf_log_level, std::string_view)>;

    /// A bare path means "fs://".
    explicit Options(std::string_view url)
        : Owner(detail::output<liveconf_options *>(liveconf_options_new, Text(url))) {}

    Options &kind(std::string_view name) & { return set(liveconf_options_add_kind, Text(name)); }

    /// Also stays unsynced while the source does not define the kind.
    Options &critical_kind(std::string_view name) & {
        return set(liveconf_options_add_critical_kind, Text(name));
    }

    Options &select(const Selector &selector) & {
        return set(liveconf_options_select, detail::LentSelector(selector), 1u);
    }

    /// Asks for nothing by default, for a store that subscribes later.
    Options &select_nothing() & { return set(liveconf_options_select, nullptr, 0u); }

    Options &group(std::string_view name) & { return set(liveconf_options_set_group, Text(name)); }

    Options &api_version(std::string_view name) & {
        return set(liveconf_options_set_api_version, Text(name));
    }

    /// Says that only the first load will be read.
    Options &once() & { return set(liveconf_options_set_once); }

    /// Gives the backend a setting, as a URL parameter would.
    Options &option(std::string_view name, std::string_view value) & {
        return set(liveconf_options_add_option, Text(name), Text(value));
    }

    Options &credential(std::string_view name, std::string_view bytes) & {
        return set(liveconf_options_add_credential, Text(name), detail::lend(bytes));
    }

    Options &credential_file(std::string_view name, std::string_view path) & {
        return set(liveconf_options_add_credential_file, Text(name), Text(path));
    }

    /// Mirrors a kind and converts each spec to a message of a serialized FileDescriptorSet. With
    /// no `message`, that is the one named like the kind, or the only one.
    Options &protobuf(std::string_view kind, std::string_view descriptor_set,
                      std::string_view message = {}) & {
        return set(liveconf_options_add_protobuf, Text(kind), detail::lend(descriptor_set),
                   Text(message));
    }

    /// As protobuf(), from a .proto file or a descriptor set.
    Options &protobuf_file(std::string_view kind, std::string_view path,
                           std::string_view message = {}) & {
        return set(liveconf_options_add_protobuf_file, Text(kind), Text(path), Text(message));
    }

    /// Holds `kind`, or else the kinds that the file names, to a CRD, JSON Schema or message.
    Options &schema_file(std::string_view path, std::string_view kind = {}) & {
        return set(liveconf_options_add_schema_file, Text(kind), Text(path));
    }

    /// Makes an unknown field refuse its resource. Otherwise it is a warning.
    Options &strict() & { return set(liveconf_options_set_strict); }

    /// Checks each new version of a resource. A refused one is a fault, and the last valid stays.
    ///
    /// It runs on any thread, one at a time, and must not subscribe, unsubscribe or stop.
    Options &validator(Validator validate) & {
        return set(liveconf_options_add_validator, &run_validator, keep(std::move(validate)));
    }

    /// Receives the store's log, faults included, under the same rules as a validator.
    Options &logger(Logger log) & {
        return set(liveconf_options_set_logger, &run_logger, keep(std::move(log)));
    }

private:
    friend class Store;
    using Text = detail::Terminated;

    template <class Function, class... Arguments>
    Options &set(Function function, const Arguments &...arguments) {
        detail::check(function(raw(), arguments...));
        return *this;
    }

    template <class Callback>
    void *keep(Callback callback) {
        if (!callback) throw Error(LIVECONF_BAD_ARGUMENT, "the callback is empty");
        return callbacks_.emplace_back(std::make_shared<Callback>(std::move(callback))).get();
    }

    static bool run_validator(void *context, const liveconf_resource *resource, char *reason,
                              std::size_t capacity) noexcept {
        const auto refuse = [=](std::string_view why) {
            reason[why.copy(reason, capacity - 1)] = '\0';
            return false;
        };
        try {
            const auto why = (*static_cast<Validator *>(context))(Resource(resource));
            return why ? refuse(*why) : true;
        } catch (const std::exception &error) {
            return refuse(error.what());
        } catch (...) {
            return refuse("the validator threw an exception");
        }
    }

    static void run_logger(void *context, liveconf_log_level level, liveconf_str line) noexcept {
        try {
            (*static_cast<Logger *>(context))(level, detail::view(line));
        } catch (...) {
            // The log is the only place where this could be reported.
        }
    }

    std::vector<std::shared_ptr<void>> callbacks_;
};

/// A state, and a watcher of everything after it, with no gap between them.
struct Watch {
    Snapshot start;
    Watcher watcher;
};

/// A live mirror of one source. It keeps its options' callbacks alive, and stops when destroyed.
class Store : public detail::Owner<liveconf_store, liveconf_store_free> {
public:
    /// Opens the backend and subscribes. It does not wait for data.
    explicit Store(const Options &options) : Store(options, nullptr) {}
    Store(const Options &options, const Registry &registry) : Store(options, registry.raw()) {}

    // The C store must end before the callbacks that it calls. Assignment does the base first.
    ~Store() { reset(); }
    Store(Store &&) = default;
    Store &operator=(Store &&) = default;

    /// Waits for the first load. After LIVECONF_TIMEOUT or LIVECONF_INCOMPLETE, a later call can
    /// succeed.
    void wait_for_sync(Timeout timeout) const {
        detail::check(liveconf_store_wait_for_sync(raw(), timeout.milliseconds()));
    }

    /// The present state. Takes no lock.
    Snapshot snapshot() const {
        return Snapshot(detail::output<liveconf_snapshot *>(liveconf_store_snapshot, raw()));
    }

    Watch watch() const {
        liveconf_snapshot *start = nullptr;
        liveconf_watcher *watcher = nullptr;
        detail::check(liveconf_store_watch(raw(), &start, &watcher));
        return {Snapshot(start), Watcher(watcher)};
    }

    /// A watcher of only the updates that affect health. Read the present health after this call.
    Watcher watch_health() const {
        return Watcher(detail::output<liveconf_watcher *>(liveconf_store_watch_health, raw()));
    }

    /// Starts to mirror more resources, and gives the subscription's id.
    std::uint64_t subscribe(const Selector &selector) const {
        return detail::output<std::uint64_t>(liveconf_store_subscribe, raw(),
                                             detail::LentSelector(selector));
    }

    void unsubscribe(std::uint64_t subscription) const {
        detail::check(liveconf_store_unsubscribe(raw(), subscription));
    }

    /// Runs an action that only this source has, such as a write, and gives its answer.
    std::string call(std::string_view action, std::string_view input) const {
        return detail::take(detail::output<liveconf_text>(
            liveconf_store_call, raw(), detail::Terminated(action), detail::lend(input)));
    }

    /// Closes the backend and wakes whoever waits. The last data stays readable.
    void stop() const { detail::check(liveconf_store_stop(raw())); }

private:
    Store(const Options &options, const liveconf_registry *registry)
        : Owner(detail::output<liveconf_store *>(liveconf_store_open, options.raw(), registry)),
          callbacks_(options.callbacks_) {}

    std::vector<std::shared_ptr<void>> callbacks_;
};

} // namespace liveconf

#endif // LIVECONF_HPP
