//! PEM blocks, read as leniently as Go does: other text may come before and after.

use crate::functions::base64;
use crate::functions::text::cut;

/// The label and content of the first block.
pub(super) fn decode(text: &[u8]) -> Option<(&[u8], Vec<u8>)> {
    let (_, text) = cut(text, b"-----BEGIN ")?;
    let (label, text) = cut(text, b"-----")?;
    let (body, _) = cut(text, &[b"-----END ", label, b"-----"].concat())?;
    let digits: Vec<u8> = body.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    Some((label, base64::STANDARD.decode(&digits).ok()?))
}

pub(super) fn encode(label: &str, content: &[u8]) -> crate::Result<String> {
    const BYTES_PER_LINE: usize = 48;
    let mut out = format!("-----BEGIN {label}-----\n");
    for line in content.chunks(BYTES_PER_LINE) {
        out += &base64::STANDARD.encode(line, &crate::Limits::default())?;
        out.push('\n');
    }
    Ok(out + &format!("-----END {label}-----\n"))
}
