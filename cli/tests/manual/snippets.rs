//! Config files, templates and C code in the pages.

use std::fs;

use tempfile::TempDir;

use crate::pages::check_blocks;
use crate::{LIVECONF, in_repository, isolated, outcome};

#[test]
fn config_files_are_accepted() {
    check_blocks(
        // Consul's ACL policies are HCL too.
        |block| block.language == "hcl" && !block.text.contains("policy = "),
        |block| {
            let folder = TempDir::new().unwrap();
            fs::write(folder.path().join("render.hcl"), &block.text).unwrap();
            for template in block.text.split('"').filter(|text| text.ends_with(".tpl")) {
                fs::write(folder.path().join(template.trim_start_matches('/')), "").unwrap();
            }
            let flags = ["render", "-config", "render.hcl", "-parse-only"];
            outcome(isolated(LIVECONF, folder.path()).args(flags)).map(drop)
        },
    );
}

#[test]
fn templates_pass_lint() {
    check_blocks(
        // An error message starts with its place, and may quote a template.
        |block| {
            matches!(&*block.language, "" | "text")
                && block.text.contains("{{")
                && !block.text.contains(".tpl:")
        },
        |block| {
            let folder = TempDir::new().unwrap();
            fs::write(folder.path().join("in.tpl"), &block.text).unwrap();
            outcome(isolated(LIVECONF, folder.path()).args(["lint", "in.tpl"])).map(drop)
        },
    );
}

#[test]
fn c_and_cpp_compile() {
    check_blocks(
        |block| matches!(&*block.language, "c" | "cpp"),
        |block| {
            let (compiler, standard, headers) = match &*block.language {
                "c" => ("cc", "-std=c99", "#include <liveconf.h>\n#include <stdio.h>"),
                _ => ("c++", "-std=c++17", "#include <liveconf.hpp>\n#include <iostream>"),
            };
            let folder = TempDir::new().unwrap();
            let file = folder.path().join("main").with_extension(&block.language);
            fs::write(&file, format!("{headers}\nint main(void) {{\n{}}}\n", block.text)).unwrap();
            let mut command = isolated(compiler, folder.path());
            command.args([standard, "-fsyntax-only", "-Wall", "-Werror", "-I"]);
            outcome(command.arg(in_repository("include")).arg(file)).map(drop)
        },
    );
}
