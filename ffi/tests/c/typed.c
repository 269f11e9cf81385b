/* Protobuf-typed specs and schemas. */

#include "support.h"

#define PROTO "syntax = 'proto3'; package t; message Limit { int32 max_rate = 1; }"

/* A FileDescriptorSet of one file, "a", that holds `message Rule { optional int32 n = 2; }`. */
static const char descriptor_set[] = "\x0a\x16\x0a\x01" "a" "\x22\x11\x0a\x04" "Rule"
                                     "\x12\x09\x0a\x01" "n" "\x18\x02\x20\x01\x28\x05";

static bool has_wire_bytes(const liveconf_store *store, const char *expected) {
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_str bytes;
    OK(liveconf_resource_protobuf(rule_in(snapshot, "a"), &bytes));
    bool same = spells(bytes, expected);
    liveconf_snapshot_free(snapshot);
    return same;
}

static void a_descriptor_set_gives_wire_bytes(void) {
    save(RULE("a", "{\"n\": 7}"));
    liveconf_options *options = options_for("config");
    liveconf_str set = {descriptor_set, sizeof descriptor_set - 1};
    FAILS(liveconf_options_add_protobuf(options, "rule", set, "t.rule"), LIVECONF_BAD_ARGUMENT,
          "did you mean Rule?");
    FAILS(liveconf_options_add_protobuf(options, "rule", str("junk"), NULL), LIVECONF_BAD_ARGUMENT,
          "not a valid descriptor set");
    OK(liveconf_options_add_protobuf(options, "rule", set, NULL));
    liveconf_store *store = open_with(options);
    OK(liveconf_store_wait_for_sync(store, PATIENCE_MS));
    CHECK(has_wire_bytes(store, "\x10\x07"));
    liveconf_store_free(store);
}

static void an_unknown_field_refuses_only_when_strict(void) {
    write_file("limit.proto", PROTO);
    save(RULE("a", "{maxRate: 5, burst: 9}"));
    for (int strict = 0; strict < 2; strict++) {
        liveconf_options *options = options_for("config");
        OK(liveconf_options_add_protobuf_file(options, "rule", "limit.proto", "t.Limit"));
        if (strict) OK(liveconf_options_set_strict(options));
        liveconf_store *store = open_with(options);
        liveconf_status status = liveconf_store_wait_for_sync(store, PATIENCE_MS);
        if (strict) FAILS(status, LIVECONF_INCOMPLETE, "spec.burst: unknown field");
        if (!strict) CHECK(status == LIVECONF_OK && has_wire_bytes(store, "\x08\x05"));
        liveconf_store_free(store);
    }
}

static void a_json_schema_validates_and_gives_no_protobuf(void) {
    write_file("schema.yaml", "{type: integer, maximum: 5}");
    save(RULE("a", "1") RULE("b", "6"));
    liveconf_options *options = options_for("config");
    FAILS(liveconf_options_add_schema_file(options, NULL, "lost"), LIVECONF_BAD_ARGUMENT, "lost: ");
    OK(liveconf_options_add_schema_file(options, "rule", "schema.yaml"));
    liveconf_store *store = open_with(options);
    FAILS(liveconf_store_wait_for_sync(store, PATIENCE_MS), LIVECONF_INCOMPLETE,
          "rules.yaml:4: b.rule.default: spec: ");
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_str bytes;
    FAILS(liveconf_resource_protobuf(rule_in(snapshot, "a"), &bytes), LIVECONF_NOT_FOUND,
          "no protobuf message");
    liveconf_snapshot_free(snapshot);
    liveconf_store_free(store);
}

int main(void) {
    a_descriptor_set_gives_wire_bytes();
    an_unknown_field_refuses_only_when_strict();
    a_json_schema_validates_and_gives_no_protobuf();
}
