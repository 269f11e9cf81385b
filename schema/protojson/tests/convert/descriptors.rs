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

#[test]
fn a_file_and_its_imports_may_be_saved_on_windows() {
    let folder = tempfile::tempdir().unwrap();
    let (main, import) = (folder.path().join("a.proto"), folder.path().join("b.proto"));
    let utf16 = "\u{feff}syntax = 'proto3';\r\nmessage B {}\r\n".encode_utf16();
    fs::write(&import, Vec::from_iter(utf16.flat_map(u16::to_le_bytes))).unwrap();
    let text = "\u{feff}syntax = 'proto3';\r\nimport 'b.proto';\r\nmessage A { B b = 1; }\r\n";
    fs::write(&main, text).unwrap();
    assert!(load(&main).unwrap().get_message_by_name("B").is_some());

    fs::write(&import, b"\n\xff").unwrap();
    let error = load(&main).unwrap_err().to_string();
    assert!(error.contains("b.proto: line 2: the text is not valid UTF-8"), "{error}");
}

#[test]
fn a_namesake_in_an_include_folder_is_not_read_in_a_files_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.proto");
    fs::write(&path, "syntax = 'proto3';").unwrap();
    let error = load_with_includes(&path, &["tests/convert".into()]).unwrap_err().to_string();
    assert!(error.contains("shadowed by") && error.contains("convert/all.proto"), "{error}");
}
