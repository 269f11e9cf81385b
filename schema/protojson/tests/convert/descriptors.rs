//! Loading descriptors.

use std::fs;

use liveconf_protojson::{load, load_with_includes};
use prost::Message;
use prost_reflect::prost_types::FileDescriptorSet;

use crate::ALL;

#[test]
fn a_descriptor_set_may_leave_out_the_well_known_types() {
    let ours = ALL.parent_pool().file_descriptor_protos().filter(|file| file.package() == "test");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, FileDescriptorSet { file: ours.cloned().collect() }.encode_to_vec()).unwrap();
    assert!(load(&file).unwrap().get_message_by_name("test.All").is_some());
}

#[test]
fn imports_come_from_include_folders_and_errors_have_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.proto");
    fs::write(&path, "syntax = 'proto3';\nimport 'all.proto';\nmessage A { test.All a = 1; }")
        .unwrap();
    let error = load(&path).unwrap_err().to_string();
    assert!(error.contains("a.proto:2:") && error.contains("all.proto"), "{error}");
    let pool = load_with_includes(&path, &["tests/convert".into()]).unwrap();
    assert!(pool.get_message_by_name("A").is_some());
}
