//! Any two texts are read or refused by each template function that has a parser of its own.

#![no_main]

use libfuzzer_sys::fuzz_target;
use liveconf_fuzz::allow_parser_panics;
use liveconf_template::{Functions, Limits, List, Options, Template};

const CALLS: [&str; 13] = [
    "parseJSON $a | toJSON",
    "parseYAML $a | toYAML",
    "parseYAML $a | toTOML",
    "toYAML $a",
    "regexReplaceAll $a $b $b",
    "sprig_regexSplit $a $b -1",
    "(sprig_mustToDate $a $b).Format $a",
    "sprig_durationRound $a",
    "sprig_semverCompare $a $b",
    "sprig_urlParse $a | sprig_urlJoin",
    "print (sprig_b32dec $a) (sprig_b64dec $b)",
    "print (sprig_float64 $a) (sprig_int64 $b)",
    "spew_sprintf $a $b .",
];

thread_local! {
    static TEMPLATES: [Template; CALLS.len()] = {
        let limits = Limits { bytes: 1 << 16, memory: 1 << 20, ..Limits::default() };
        let (functions, options) = (Functions::standard(), Options { limits, ..Options::default() });
        CALLS.map(|call| {
            let source = ["{{ $a := index . 0 }}{{ $b := index . 1 }}{{ ", call, " }}"].concat();
            Template::compile("t", source, &functions, &options).unwrap()
        })
    };
}

fuzz_target!(init: allow_parser_panics(), |input: &[u8]| {
    let Some((&call, texts)) = input.split_first() else { return };
    let mut texts = texts.splitn(2, |&byte| byte == 0);
    let dot = List::strings([(); 2].map(|()| texts.next().unwrap_or_default())).into();
    TEMPLATES.with(|all| match all[usize::from(call) % all.len()].render(&dot) {
        Ok(output) => assert!(output.len() <= 1 << 16),
        Err(error) => assert!(error.place().is_some()),
    });
});
