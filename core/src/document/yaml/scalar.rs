//! Gives scalars their types by the YAML 1.1 rules that `kubectl` follows.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use liveconf_yaml::Typed;
pub(super) use liveconf_yaml::Typing;

use crate::json::Writer;

pub(super) struct Scalar {
    pub text: String,
    pub typing: Typing,
}

impl Scalar {
    pub fn is_merge_key(&self) -> bool {
        self.typing.is_merge_key(&self.text)
    }

    pub fn is_null(&self) -> bool {
        self.typing.is_null(&self.text)
    }

    /// The text as written, or nothing for a null.
    pub fn into_text(mut self) -> Result<String, &'static str> {
        if self.is_null() {
            self.text.clear();
        } else if self.typing != Typing::Inferred {
            self.resolve()?;
        }
        Ok(self.text)
    }

    /// The scalar as a JSON key.
    pub fn into_key(mut self) -> Result<String, &'static str> {
        Ok(match self.resolve()? {
            Typed::Text => self.text,
            Typed::Null => return Err("a key is empty or null; quote it if it is meant as text"),
            Typed::Bool(value) => value.to_string(),
            Typed::Integer(value) => value.to_string(),
            Typed::Float(value) => float_key(value as f32),
        })
    }

    pub fn write(mut self, writer: &mut Writer) -> Result<(), &'static str> {
        match self.resolve()? {
            Typed::Text => writer.string(&self.text),
            Typed::Null => writer.raw("null"),
            Typed::Bool(value) => writer.raw(if value { "true" } else { "false" }),
            Typed::Integer(value) => writer.integer(value),
            Typed::Float(value) if value.is_finite() => writer.float(value),
            Typed::Float(_) => {
                return Err("JSON has no infinite or undefined numbers; quote the value");
            }
        }
        Ok(())
    }

    /// For `Typed::Text`, the value is then in `self.text`.
    #[inline]
    fn resolve(&mut self) -> Result<Typed, &'static str> {
        if self.typing == Typing::Binary {
            let bytes = BASE64_STANDARD
                .decode(self.text.replace(['\r', '\n'], ""))
                .map_err(|_| "a `!!binary` value is not base64")?;
            self.text = String::from_utf8(bytes)
                .map_err(|_| "a `!!binary` value is not UTF-8; drop the tag to keep the base64")?;
        }
        self.typing.resolve(&self.text)
    }
}

/// `kubectl` writes a fractional key in single precision, with Go's `%g`.
fn float_key(value: f32) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e').and_then(|(m, e)| Some((m, e.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..6)) => value.to_string(),
        Some((mantissa, exponent)) => format!("{mantissa}e{exponent:+03}"),
        None if value.is_nan() => ".nan".into(),
        None => scientific.replace("inf", ".inf"),
    }
}
