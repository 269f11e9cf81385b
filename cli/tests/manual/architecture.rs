//! The table of crates in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use liveconf_testkit::output_of;
use serde_json::Value;

use crate::in_repository;

/// Each crate's folder, with those of the crates that it depends on.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn documented() -> Graph {
    let page = fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.ends_with("| Depends on |")).skip(2);
    let folders = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect();
    let mut graph = Graph::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<BTreeSet<_>> = row.split('|').map(folders).collect();
        graph.extend(cells[1].iter().map(|folder| (folder.clone(), cells[3].clone())));
    }
    graph
}

fn real() -> Graph {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata: Value = output_of(&mut cargo).parse().unwrap();
    let root = metadata["workspace_root"].as_str().unwrap();
    let folder = |path: &Value| {
        Some(path.as_str()?[root.len() + 1..].trim_end_matches("/Cargo.toml").to_owned())
    };
    let entry = |package: &Value| {
        let all = package["dependencies"].as_array().unwrap().iter();
        let ours = all.filter(|it| it["kind"] != "dev").filter_map(|it| folder(&it["path"]));
        (folder(&package["manifest_path"]).unwrap(), ours.collect())
    };
    metadata["packages"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn the_table_has_every_crate_and_just_its_dependencies() {
    assert_eq!(documented(), real());
}
