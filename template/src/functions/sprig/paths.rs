//! Go's rules for paths with slashes, which are the system's too. Nothing reads the disk.

use crate::Functions;

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "base" | "osBase" => base,
        "dir" | "osDir" => |path: &[u8]| clean(split_name(path).0),
        "clean" | "osClean" => clean,
        "ext" | "osExt" => extension,
        "isAbs" | "osIsAbs" => |path: &[u8]| path.starts_with(b"/"),
    }
}

fn split_name(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}

fn base(path: &[u8]) -> &[u8] {
    names(path).next_back().unwrap_or(if path.is_empty() { b"." } else { b"/" })
}

fn extension(path: &[u8]) -> &[u8] {
    let (_, name) = split_name(path);
    &name[memchr::memrchr(b'.', name).unwrap_or(name.len())..]
}

fn clean(path: &[u8]) -> Vec<u8> {
    let rooted = path.starts_with(b"/");
    let mut kept: Vec<&[u8]> = Vec::new();
    for name in names(path) {
        match name {
            b"." => {}
            b".." if kept.pop_if(|last| *last != b"..").is_some() || rooted => {}
            _ => kept.push(name),
        }
    }
    match kept.join(&b'/') {
        joined if rooted => [b"/", &joined[..]].concat(),
        joined if joined.is_empty() => b".".to_vec(),
        joined => joined,
    }
}
