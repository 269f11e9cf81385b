//! Whole templates against the output of consul-template.

use std::fs;

use liveconf_template::{Functions, Options, Template, Value};

use crate::zone::in_zone;

const UNKNOWN_FUNCTION: [&str; 3] =
    ["err-unknown-function.tpl", "sprig-err-left-out.tpl", "sprig-err-no-prefix.tpl"];

#[test]
fn every_case_renders_or_fails_as_in_consul_template() {
    in_zone("UTC", "cases::every_case_renders_or_fails_as_in_consul_template", check_cases);
}

fn check_cases() {
    let functions = Functions::standard();
    let folder =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/language/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let templates: Vec<_> = paths.filter(|path| path.extension() == Some("tpl".as_ref())).collect();
    assert!(templates.len() > 60);
    for path in templates {
        let name = path.file_name().unwrap().to_str().unwrap();
        let result =
            Template::compile(name, fs::read(&path).unwrap(), &functions, &Options::default())
                .and_then(|template| template.render(&Value::Nil));
        match (result, fs::read(path.with_extension("out"))) {
            (Ok(output), Ok(expected)) => {
                assert_eq!(
                    output.escape_ascii().to_string(),
                    expected.escape_ascii().to_string(),
                    "{name}"
                );
            }
            (Ok(_), Err(_)) => panic!("{name} should fail"),
            (Err(error), Ok(_)) => panic!("{error}"),
            (Err(error), Err(_)) => {
                let lacks_function = error.message().starts_with("no function");
                assert_eq!(lacks_function, UNKNOWN_FUNCTION.contains(&name), "{error}");
            }
        }
    }
}
