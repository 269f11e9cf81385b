//! The committed headers are what cbindgen makes of the sources.

use std::path::Path;

fn check(source: &str, header: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let config = cbindgen::Config::from_file(root.join(source).join("cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(root.join(source).join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let path = root.join("include").join(header);
    if std::env::var_os("LIVECONF_UPDATE_HEADERS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let hint = "run: LIVECONF_UPDATE_HEADERS=1 cargo test -p liveconf-ffi --test headers";
    assert!(std::fs::read(&path).unwrap() == generated, "{header} is out of date; {hint}");
}

#[test]
fn the_host_header_is_current() {
    check("ffi", "liveconf.h");
}

#[test]
fn the_plugin_header_is_current() {
    check("core/abi", "liveconf_plugin.h");
}
