//! PEM blocks within other text, which may have indented them.

use base64::prelude::{BASE64_STANDARD, Engine};
use liveconf_template::Str;

pub const CERTIFICATE: &str = "CERTIFICATE";
/// How the label of every kind of key ends.
pub const KEY: &str = "PRIVATE KEY";

pub struct Block {
    pub label: String,
    pub der: Vec<u8>,
}

/// Those that are whole, in order.
pub fn blocks(text: &[u8]) -> Vec<Block> {
    let block = |rest: &str| {
        let (label, rest) = rest.split_once("-----")?;
        let (body, _) = rest.split_once(&format!("-----END {label}-----"))?;
        // A JSON string has its line ends escaped.
        let body = body.replace("\\n", "").replace(char::is_whitespace, "");
        Some(Block { label: label.into(), der: BASE64_STANDARD.decode(body).ok()? })
    };
    String::from_utf8_lossy(text).split("-----BEGIN ").skip(1).filter_map(block).collect()
}

impl Block {
    /// As Go writes it.
    pub fn to_text(&self) -> Str {
        let lines = self.der.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n");
        let (label, body) = (&self.label, lines.collect::<String>());
        format!("-----BEGIN {label}-----\n{body}-----END {label}-----\n").into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_block_survives_its_surroundings(
            der in prop::collection::vec(any::<u8>(), 0..200),
            noise in "(-----BEGIN |-----END |-----|[A-Z \n\u{feff}]){0,8}\n",
            line_end in "\n|\r\n|\n    |\n\n|\\\\n",
        ) {
            let text = Block { label: KEY.into(), der: der.clone() }.to_text();
            let text = text.to_string_lossy().replace('\n', &line_end);
            let found = blocks(format!("{noise}{text}{noise}").as_bytes());
            prop_assert!(found.iter().any(|it| it.label == KEY && it.der == der));
        }
    }
}
