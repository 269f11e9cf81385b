//! Any format prints within the limits, and the same whether it was compiled or not.

#![no_main]

#[path = "../../template/tests/language/fixture.rs"]
mod fixture;

use libfuzzer_sys::fuzz_target;
use liveconf_template::format::quote;
use liveconf_template::{Limits, Options, Template};

const OPERANDS: [&str; 12] =
    ["0", "-7", "300", "1.5", "1e21", "2i", "true", "nil", "`é\n\"`", "`\u{7f}`", ".", "'x'"];

fuzz_target!(|bytes: &[u8]| {
    let Some((picks, format)) = bytes.split_first_chunk::<4>() else { return };
    let picked = picks.iter().filter_map(|pick| OPERANDS.get(usize::from(pick % 16)).copied());
    let operands = picked.collect::<Vec<_>>().join(" ");
    let mut literal = Vec::new();
    quote(&mut literal, format);

    let limits = Limits { bytes: 1 << 16, memory: 1 << 20, ..Limits::default() };
    let options = Options { limits, ..Options::default() };
    let print = |before: &str, after: &str| {
        let source = [before.as_bytes(), &literal, after.as_bytes(), operands.as_bytes(), b" }}"];
        let template = Template::compile("t", source.concat(), &fixture::functions(), &options);
        template.unwrap().render(&fixture::data()).ok()
    };
    let (compiled, computed) = (print("{{ printf ", " "), print("{{ printf (print ", ") "));
    assert!(compiled.as_ref().is_none_or(|output| output.len() <= limits.bytes));
    // The data is made anew for each, so its addresses may differ.
    if !operands.split(' ').any(|operand| operand == ".") {
        assert_eq!(compiled, computed);
    }
});
