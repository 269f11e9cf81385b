//! Gives the shared library its soname.

use std::path::PathBuf;

const SONAME: &str = "libliveconf.so.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // `nodelete`, because thread-local destructors may still point into the library after dlclose.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME},-z,nodelete");

    // A program that is linked in the build folder looks for the library there by its soname.
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    if let Some(build_folder) = out.ancestors().nth(3) {
        // It fails if the link is there already.
        let _ = std::os::unix::fs::symlink("libliveconf.so", build_folder.join(SONAME));
    }
}
