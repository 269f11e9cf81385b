//! What errors say, where they point, and what they keep back.

use liveconf_template::{MissingKey, Options};

use crate::{render, render_with};

#[test]
fn an_error_shows_its_line_and_counts_columns_in_characters() {
    let error = render("first\r\n\té {{ prnt 1 }}\r\nlast").unwrap_err();
    let expected = "\
t.tpl:2:7: no function is named prnt; did you mean print?
     é {{ prnt 1 }}
          ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn mistakes_are_named_and_placed() {
    for (source, expected) in [
        ("{{ .p.Nmae }}", "1:6: type *main.Rec has no field or method Nmae; did you mean Name?"),
        ("{{ .rec.port }}", "1:8: type main.Rec has no field or method port; did you mean Port?"),
        ("{{ .rec.Zebra }}", "1:8: type main.Rec has no field or method Zebra"),
        (
            "{{ $item := 1 }}{{ $itme }}",
            "1:20: no variable $itme is declared here; did you mean $item?",
        ),
        ("{{ rnage . }}", "1:4: no function is named rnage; did you mean range?"),
        (
            r#"{{ define "row" }}{{ end }}{{ template "rows" }}"#,
            r#"1:40: no template is named "rows"; did you mean row?"#,
        ),
        ("{{ str .i }}", "1:8: str: expected string, but was given int"),
        ("{{ .n | str }}", "1:9: str: expected string, but was given no value"),
        ("{{ .p.Add 1 .neg }}", "1:13: Add: expected int, but was given int64"),
        ("{{ .p.Add 1 }}", "1:6: Add: takes 2 arguments, but was given 1"),
        ("{{ eq .i .f }}", "1:4: eq: incompatible types for comparison: int and float64"),
        ("{{ print (index .ls 2) }}", "1:11: index: the index is out of range"),
        ("{{ .np.Name }}", "1:7: cannot read .Name of a nil *main.Rec"),
        ("{{ range .s }}{{ end }}", "1:10: cannot range over a value of type string"),
        ("a\n{{ if 1 }}\nb", "2:4: this if has no end"),
        ("{{ end }}", "1:4: this end belongs to no open block"),
        ("{{ (1 }}", "1:7: expected a closing parenthesis, but found }}"),
        ("x {{ 1", "1:3: this action is never closed"),
        ("{{ .a-b }}", "1:4: a name cannot hold a dash; use index for such a key"),
        ("{{ /* c */ }}", "1:4: a comment must start right at the opening delimiter"),
    ] {
        let error = render(source).unwrap_err().to_string();
        assert_eq!(error.lines().next().unwrap(), format!("t.tpl:{expected}"), "{source}");
    }
}

#[test]
fn data_shows_only_when_the_error_is_revealed() {
    let strict = Options { missing_key: MissingKey::Error, ..Options::default() };
    for (source, data) in [("{{ fail }}", "hunter2"), ("{{ .nums }}", "did you mean num?")] {
        let error = render_with(source, &strict).unwrap_err();
        assert!(!format!("{error} {error:?}").contains(data));
        assert!(error.revealed().to_string().contains(data));
    }
}

#[test]
fn a_long_line_is_cut_to_the_neighbourhood_of_the_mistake() {
    let filler = "x".repeat(10_000);
    let error = render(format!("{filler}{{{{ fail }}}}{filler}")).unwrap_err();
    assert_eq!(error.place().unwrap().column, 10_004);
    let text = error.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert!(text.len() < 300);
    assert_eq!(lines[1].find("fail"), lines[2].find('^'));
}
