/* Snapshots, resources and fields. All of it is read after the store is freed. */

#include <string.h>

#include "support.h"

static const char CONFIG[] =
    "apiVersion: shop/v1\n"
    "kind: route\n"
    "metadata:\n"
    "  {name: web, namespace: shop, uid: u1,\n"
    "   labels: {tier: edge, app: web}, annotations: {by: me}}\n"
    "spec: {port: 80}\n"
    "--- {kind: route, metadata: {name: cart, namespace: shop, labels: {app: cart}}}\n"
    "--- {kind: route, metadata: {name: wiki, namespace: docs}}\n"
    "--- {kind: rule, metadata: {name: a, namespace: rule.x}}\n"
    "--- {kind: rule, metadata: {name: a.rule, namespace: x}}\n";

static void a_resource_is_found_in_three_ways(const liveconf_snapshot *snapshot) {
    const liveconf_resource *web = liveconf_snapshot_get(snapshot, "route", "shop", "web"), *found;
    liveconf_key key = {str("route"), str("shop"), {"website", 3}};
    CHECK(web && liveconf_snapshot_get_key(snapshot, &key) == web);
    OK(liveconf_snapshot_find(snapshot, "web.route.shop", &found));
    CHECK(found == web);

    CHECK(!liveconf_snapshot_get(snapshot, "route", "", "web"));
    CHECK(liveconf_last_status() == LIVECONF_OK);
    FAILS(liveconf_snapshot_find(snapshot, "x.route", &found), LIVECONF_NOT_FOUND, "x.route");
    FAILS(liveconf_snapshot_find(snapshot, "a.rule.rule.x", &found), LIVECONF_BAD_ARGUMENT,
          "ambiguous");
}

static bool selects(const liveconf_snapshot *snapshot, liveconf_selector selector,
                    const char *names) {
    liveconf_iter *iter;
    OK(liveconf_snapshot_list(snapshot, &selector, &iter));
    return lists(iter, names);
}

static void selectors_narrow_a_list(const liveconf_snapshot *snapshot) {
    CHECK(selects(snapshot, (liveconf_selector){0}, "wiki cart web a a.rule "));
    CHECK(selects(snapshot, (liveconf_selector){.kind = "route", .ns = "shop"}, "cart web "));
    CHECK(selects(snapshot, (liveconf_selector){.name = "a"}, "a "));
    CHECK(selects(snapshot, (liveconf_selector){.name_prefix = "w"}, "wiki web "));
    CHECK(selects(snapshot, (liveconf_selector){.labels = "app,tier!=edge"}, "cart "));
    liveconf_iter *iter;
    FAILS(liveconf_snapshot_list(snapshot, &(liveconf_selector){.labels = "a in ("}, &iter),
          LIVECONF_BAD_ARGUMENT, "label selector");
}

static void filling_skips_nothing_and_copies_no_body(const liveconf_snapshot *snapshot) {
    liveconf_iter *iter;
    liveconf_entry entries[2];
    OK(liveconf_snapshot_list(snapshot, NULL, &iter));
    CHECK(liveconf_iter_fill(iter, NULL, 0) == 0 && liveconf_iter_fill(iter, entries, 2) == 2);
    CHECK(liveconf_iter_fill(iter, entries, 2) == 2);
    const liveconf_resource *web = liveconf_snapshot_get(snapshot, "route", "shop", "web");
    CHECK(liveconf_resource_body(entries[0].resource).data == liveconf_resource_body(web).data);
    CHECK(entries[0].body.data == liveconf_resource_body(web).data);
    CHECK(spells(entries[0].body, "{\"spec\":{\"port\":80}}"));
    CHECK(liveconf_iter_fill(iter, entries, 2) == 1 && liveconf_iter_fill(iter, entries, 2) == 0);
    CHECK(!liveconf_iter_next(iter));
    liveconf_iter_free(iter);
}

static void a_resource_lends_its_parts(const liveconf_resource *web) {
    liveconf_key key = liveconf_resource_key(web);
    CHECK(spells(key.kind, "route") && spells(key.ns, "shop") && spells(key.name, "web"));

    liveconf_metadata metadata = liveconf_resource_metadata(web);
    CHECK(spells(metadata.api_version, "shop/v1") && spells(metadata.other, "{\"uid\":\"u1\"}"));
    CHECK(spells(metadata.origin, "config/rules.yaml") && metadata.line == 1);
    CHECK(!metadata.sensitive && metadata.expires == 0);
    CHECK(memcmp(metadata.digest, (uint8_t[32]){0}, 32) != 0);

    liveconf_text json;
    OK(liveconf_resource_to_json(web, &json));
    CHECK(strlen(json.data) == json.len && strstr(json.data, "\"kind\":\"route\""));
    liveconf_text_free(json);
}

static void labels_and_annotations_are_apart(const liveconf_resource *web) {
    liveconf_str value;
    OK(liveconf_resource_label(web, "tier", &value));
    CHECK(spells(value, "edge"));
    OK(liveconf_resource_annotation(web, "by", &value));
    CHECK(spells(value, "me"));
    FAILS(liveconf_resource_label(web, "by", &value), LIVECONF_NOT_FOUND, "no label by");
    FAILS(liveconf_resource_annotation(web, "app", &value), LIVECONF_NOT_FOUND,
          "no annotation app");

    liveconf_pair first;
    CHECK(liveconf_resource_labels(web, NULL, 0) == 2);
    CHECK(liveconf_resource_labels(web, &first, 1) == 2);
    CHECK(spells(first.name, "app") && spells(first.value, "web"));
    CHECK(liveconf_resource_annotations(web, &first, 1) == 1 && spells(first.name, "by"));
}

static const char JSON[] = "{\"a.b\":\"x\\n\\u00e9\",\"big\":18446744073709551615,\"half\":0.5,"
                           "\"list\":[-1,true,null],\"map\":{\"k\":1,\"l\":[2],\"m\":3}}";

static void fields_are_read_by_type(void) {
    liveconf_str json = str(JSON), raw;
    liveconf_text text;
    int64_t integer;
    uint64_t natural;
    double number;
    bool truth;
    OK(liveconf_json_get(json, "map.l", &raw));
    CHECK(equals(raw, "[2]") && raw.data == strstr(JSON, "[2]"));
    OK(liveconf_json_string(json, "[\"a.b\"]", &text));
    CHECK(strcmp(text.data, "x\n\xc3\xa9") == 0);
    liveconf_text_free(text);
    OK(liveconf_json_int64(json, "list[0]", &integer));
    OK(liveconf_json_uint64(json, "big", &natural));
    OK(liveconf_json_double(json, "half", &number));
    OK(liveconf_json_bool(json, "list[1]", &truth));

    FAILS(liveconf_json_get(json, "list[3]", &raw), LIVECONF_NOT_FOUND, "no field list[3]");
    FAILS(liveconf_json_string(json, "half", &text), LIVECONF_WRONG_TYPE, "half is not a string");
    FAILS(liveconf_json_int64(json, "big", &integer), LIVECONF_WRONG_TYPE, "big");
    FAILS(liveconf_json_uint64(json, "list[0]", &natural), LIVECONF_WRONG_TYPE, "unsigned");
    FAILS(liveconf_json_double(json, "map", &number), LIVECONF_WRONG_TYPE, "a number");
    FAILS(liveconf_json_bool(json, "list[2]", &truth), LIVECONF_WRONG_TYPE, "a boolean");
    CHECK(integer == -1 && natural == UINT64_MAX && number == 0.5 && truth);
}

static bool append_until_an_array(void *seen, liveconf_str key, liveconf_str value) {
    strncat(strcat(strcat(seen, key.data), "="), value.data, value.len);
    return value.data[0] != '[';
}

static void arrays_and_objects_are_visited(void) {
    char seen[64] = "";
    size_t count;
    OK(liveconf_json_each(str(JSON), "list", append_until_an_array, seen));
    OK(liveconf_json_each(str(JSON), "map", append_until_an_array, seen));
    CHECK(strcmp(seen, "=-1=true=nullk=1l=[2]") == 0);
    OK(liveconf_json_count(str(JSON), "", &count));
    CHECK(count == 5);
    FAILS(liveconf_json_count(str(JSON), "half", &count), LIVECONF_WRONG_TYPE, "an array or");
}

int main(void) {
    liveconf_store *store = open_synced(CONFIG);
    liveconf_snapshot *snapshot = snapshot_of(store);
    liveconf_store_free(store);
    CHECK(liveconf_snapshot_count(snapshot) == 5 && liveconf_snapshot_revision(snapshot) == 1);
    CHECK(liveconf_snapshot_health(snapshot) == LIVECONF_HEALTH_LIVE);
    a_resource_is_found_in_three_ways(snapshot);
    selectors_narrow_a_list(snapshot);
    filling_skips_nothing_and_copies_no_body(snapshot);

    /* An iterator outlives its snapshot, and a clone outlives both. */
    liveconf_iter *iter;
    liveconf_resource *web;
    OK(liveconf_snapshot_list(snapshot, &(liveconf_selector){.name = "web"}, &iter));
    liveconf_snapshot_free(snapshot);
    OK(liveconf_resource_clone(liveconf_iter_next(iter), &web));
    liveconf_iter_free(iter);
    a_resource_lends_its_parts(web);
    labels_and_annotations_are_apart(web);
    liveconf_resource_free(web);

    fields_are_read_by_type();
    arrays_and_objects_are_visited();
}
