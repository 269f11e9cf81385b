//! YAML as Go's yaml.v2 reads and writes it.

mod key_order;
mod quoting;
mod read;
mod write;

use crate::Functions;

pub(super) fn register(functions: &mut Functions) {
    functions.add("parseYAML", read::parse_yaml);
    functions.add("toYAML", write::to_yaml);
}
