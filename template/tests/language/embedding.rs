//! What a program that embeds the engine can add and choose.

use std::cell::Cell;
use std::rc::Rc;

use liveconf_template::call::{Cached, Compile, Dict, Rest};
use liveconf_template::{
    Context, Functions, Kind, Object, Options, Result, Template, Type, Value, method,
};

use crate::{fixture, render_with};

fn compile(source: &str, functions: &Functions) -> Template {
    Template::compile("t", source, functions, &Options::default()).unwrap()
}

#[test]
fn the_host_outlives_a_run_and_locals_do_not() {
    fn note(context: &mut Context, keys: Rest<&[u8]>) -> Result<usize> {
        context.host::<Vec<Vec<u8>>>()?.extend(keys.iter().map(|key| key.to_vec()));
        *context.local::<usize>() += 1;
        Ok(*context.local())
    }
    let mut functions = Functions::new();
    functions.add("note", note);
    let template = compile(r#"{{ note "a" }}{{ or 0 (note "b") (note "skipped") }}"#, &functions);
    let (mut read, mut out) = (Vec::<Vec<u8>>::new(), Vec::new());
    for _ in 0..2 {
        template.run(&Value::Nil, &mut read, &mut out).unwrap();
    }
    assert_eq!((&out[..], &read.concat()[..]), (&b"1212"[..], &b"abab"[..]));
    assert!(template.render(&Value::Nil).is_err());
}

#[test]
fn a_disabled_function_compiles_and_fails_only_when_called() {
    let mut functions = fixture::functions();
    functions.disable(|name| name == "str");
    let template = compile("{{ if . }}{{ str `x` }}{{ end }}{{ int 1 }}", &functions);
    assert_eq!(template.render(&false.into()).unwrap(), b"2");
    assert_eq!(template.render(&true.into()).unwrap_err().message(), "str: function is disabled");
}

#[test]
fn an_added_function_hides_a_builtin() {
    let mut functions = Functions::new();
    functions.add("eq", |_: &Value, _: &Value| "mine");
    assert_eq!(compile("{{ eq 1 1 }}", &functions).render(&Value::Nil).unwrap(), b"mine");
}

#[test]
fn a_call_site_compiles_each_string_once_across_runs() {
    thread_local!(static COMPILED: Cell<usize> = const { Cell::new(0) });
    struct Length(usize);
    impl Compile for Length {
        fn compile(source: &[u8]) -> Result<Self> {
            COMPILED.set(COMPILED.get() + 1);
            Ok(Self(source.len()))
        }
    }
    let mut functions = Functions::new();
    functions.add("length", |length: Cached<Length>| length.0);
    let template = compile("{{ range .ls }}{{ length . }}{{ length `ab` }}{{ end }}", &functions);
    for _ in 0..3 {
        assert_eq!(template.render(&fixture::data()).unwrap(), b"1232");
    }
    assert_eq!(COMPILED.get(), 3);
}

#[test]
fn custom_delimiters_take_trim_markers_and_comments() {
    let options =
        Options { left_delimiter: "«".into(), right_delimiter: "%>".into(), ..Options::default() };
    let output = render_with("{{ a }} «- .i -%> b«/* c */%>«.t%>", &options).unwrap();
    assert_eq!(output, b"{{ a }}42btrue");
}

#[test]
fn execute_template_returns_the_output_and_keeps_the_place_of_an_error() {
    let source = "{{ define `t` }}<{{ len . }}>{{ end }}a{{ executeTemplate `t` . | len }}";
    let template = compile(source, &Functions::standard());
    assert_eq!(template.render(&"text".into()).unwrap(), b"a3");
    assert_eq!(template.render(&true.into()).unwrap_err().place().unwrap().column, 21);
}

#[test]
fn cycles_fail_to_print_and_are_freed_when_the_run_ends() {
    struct Witness(Rc<()>);
    static WITNESS: Type = Type::new("test.Witness", Kind::Struct(&[]))
        .methods(&[method!("Count", |witness: &Witness| Rc::strong_count(&witness.0))]);
    impl Object for Witness {
        fn ty(&self) -> &'static Type {
            &WITNESS
        }
    }
    let alive = Rc::new(());
    let held = alive.clone();
    let mut functions = fixture::functions();
    functions.add("witness", move || Value::object(Witness(held.clone())));
    functions.add("dict", || liveconf_template::Map::new(&liveconf_template::types::DICT));
    functions
        .add("set", |map: Dict, key: &[u8], value: &Value| map.insert(key, value).map(|()| ""));
    let data = fixture::data();
    let source = "{{ $a := dict }}{{ $b := dict }}{{ set $a `w` witness }}{{ set $a `b` (list $b) }}\
        {{ set $b `a` $a }}{{ set $.m `me` $.m }}{{ set $.m `kept` $.ms }}{{ $a.w.Count }}{{ $a }}";
    let mut out = Vec::new();
    let error = compile(source, &functions).run(&data, &mut (), &mut out).unwrap_err();
    assert!(out.starts_with(b"3") && error.message().contains("holds itself"));
    assert_eq!(Rc::strong_count(&alive), 2);
    let after = compile("{{ .m.me }} {{ .m.kept }}", &functions).render(&data).unwrap();
    assert_eq!(after, b"<no value> map[a:b]");
}
