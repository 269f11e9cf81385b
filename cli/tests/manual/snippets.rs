//! Config files, templates, data and code in the pages.

use std::fs;

use liveconf_core::document::{Budget, split};
use serde_json::Value;
use tempfile::TempDir;

use crate::pages::{Page, check_blocks};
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

#[test]
fn json_and_yaml_parse() {
    check_blocks(
        |block| block.language == "json",
        |block| block.text.parse::<Value>().map(drop).map_err(|error| error.to_string()),
    );
    check_blocks(
        |block| block.language == "yaml",
        |block| {
            let parsed = split(&block.text).map(|source| source.to_json(&Budget::default()));
            parsed.collect::<Result<Vec<_>, _>>().map(drop).map_err(|error| error.to_string())
        },
    );
}

#[test]
fn fixtures_are_accepted() {
    let render = |fixtures: &str| {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("data.yaml"), fixtures).unwrap();
        fs::write(folder.path().join("in.tpl"), r#"{{ keyExists "a" }}"#).unwrap();
        let flags = "render -once -dry -source consul=data.yaml -template in.tpl".split(' ');
        outcome(isolated(LIVECONF, folder.path()).args(flags)).map(drop)
    };
    assert!(render("{kind: ConsulService, metadata: {name: a}, spec: [{prot: 80}]}").is_err());
    check_blocks(
        |block| block.language == "yaml" && block.text.starts_with("kind:"),
        |block| render(&block.text),
    );
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let included = fs::read_to_string(in_repository("schema/src/lib.rs")).unwrap();
    for page in Page::all() {
        let name = page.path.file_name().unwrap().display();
        let has_rust = page.blocks.iter().any(|block| block.language.starts_with("rust"));
        assert_eq!(included.contains(&format!("/{name}\")")), has_rust, "{name}");
    }
}
