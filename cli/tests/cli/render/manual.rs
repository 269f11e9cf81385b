//! The examples of `docs/render.md` and `examples/templates`.

use std::fs;

use crate::support::{Run, Scratch, in_repository};

#[test]
fn the_function_table_is_true() {
    let page = fs::read_to_string(in_repository("docs/render.md")).unwrap();
    let (_, table) = page.split_once("| Example | Result |\n").unwrap();
    let rows: Vec<_> = table.lines().skip(1).take_while(|line| !line.is_empty()).collect();
    assert_eq!(rows.len(), 9);
    for row in rows {
        let cells = row.trim_end_matches(" |").rsplit(" | ");
        let code: Vec<_> = cells.map(|cell| cell.trim_matches('`').replace(r"\|", "|")).collect();
        let scratch = Scratch::with(&[("in", &code[1]), ("token.txt", "abc")]);
        Run::of(scratch.render_command("-once", &["in:out"]).env("REGION", "eu")).success();
        assert_eq!(scratch.read("out"), code[0], "{row}");
    }
}

#[test]
fn the_example_renders() {
    let template = "examples/templates/nginx.conf.tpl";
    let mut command = Scratch::with(&[]).render_command("-once -dry", &[template]);
    let printed = Run::of(command.current_dir(in_repository(""))).success();
    assert!(printed.starts_with("> \nupstream shop {\n"), "{printed}");
    assert!(printed.contains("server 192.0.2.11:3000 weight=1;\n}\n\nserver {\n    listen 8080;"));
}
