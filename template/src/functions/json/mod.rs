//! Go's `encoding/json`, and the functions made of it.

mod read;
mod write;

pub(crate) use read::{Numbers, unmarshal, unmarshal_as};
pub(crate) use write::{Style, marshal};

use crate::{Context, Functions, Map, Result, Value, types};

pub(super) fn register(functions: &mut Functions) {
    functions.add("parseJSON", parse_json);
    for (name, style) in [
        ("toJSON", Style::COMPACT),
        ("toJSONPretty", Style::PRETTY),
        ("toUnescapedJSON", Style::COMPACT.unescaped()),
        ("toUnescapedJSONPretty", Style::PRETTY.unescaped()),
    ] {
        functions.add(name, move |context: &mut Context, value: &Value| {
            marshal(value, style, context.limits())
        });
    }
}

fn parse_json(context: &mut Context, text: &[u8]) -> Result<Value> {
    if text.is_empty() {
        return Ok(Map::new(&types::DICT).into());
    }
    unmarshal(text, context.limits())
}
