//! Any bytes give errors on lines that exist, or resources that survive being written as JSON.

#![no_main]

use libfuzzer_sys::fuzz_target;
use liveconf_core::Item;
use liveconf_core::document::{Budget, decode, split};
use liveconf_core::json::{Writer, canonicalize, for_each_member};
use liveconf_fuzz::allow_parser_panics;

fuzz_target!(init: allow_parser_panics(), |bytes: &[u8]| {
    let Ok(text) = decode(bytes) else { return };
    let budget = Budget::default();
    for source in split(&text) {
        let start = source.text.as_ptr().addr() - text.as_ptr().addr();
        assert_eq!(source.line as usize, 1 + text[..start].matches('\n').count());
        let lines = source.line..source.line + source.text.lines().count() as u32;
        for result in source.read(&budget) {
            match result {
                Ok(document) => {
                    assert!(lines.contains(&document.item().line));
                    check(&document.item());
                }
                Err(error) => assert!(lines.contains(&error.line) && !error.cause.is_empty()),
            }
        }
    }
});

fn check(item: &Item) {
    assert!(!item.kind.is_empty() && !item.name.is_empty());
    let metadata = if item.metadata.is_empty() { "{}" } else { item.metadata };
    let mut writer = Writer::default();
    for json in [metadata, item.body] {
        writer.clear();
        canonicalize(json, &mut writer).unwrap();
        assert_eq!(writer.as_str(), json);
    }

    let copy = |object, writer: &mut Writer| {
        for_each_member(object, |key, value| {
            writer.key(&key);
            writer.raw(value);
        })
        .unwrap();
    };
    writer.clear();
    writer.begin_object().unwrap();
    write_texts(&mut writer, &[("apiVersion", item.api_version), ("kind", item.kind)]);
    copy(item.body, &mut writer);
    writer.key("metadata");
    writer.begin_object().unwrap();
    write_texts(&mut writer, &[("name", item.name), ("namespace", item.namespace)]);
    write_texts(&mut writer, &[("revision", item.revision)]);
    copy(metadata, &mut writer);
    writer.end_object();
    writer.end_object();

    let results: Vec<_> =
        split(writer.as_str()).flat_map(|it| it.read(&Budget::default())).collect();
    let [Ok(again)] = &results[..] else { panic!("read back as {results:?}") };
    assert_eq!(parts(&again.item()), parts(item));
}

fn write_texts(writer: &mut Writer, members: &[(&str, &str)]) {
    for (key, text) in members {
        writer.key(key);
        writer.string(text);
    }
}

fn parts<'a>(item: &Item<'a>) -> [&'a str; 7] {
    [
        item.api_version,
        item.kind,
        item.namespace,
        item.name,
        item.metadata,
        item.body,
        item.revision,
    ]
}
