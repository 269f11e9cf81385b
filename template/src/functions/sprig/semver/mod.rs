//! Versions and constraints as the Masterminds library has them.

mod constraint;
mod version;

use constraint::Constraint;
use version::Version;

use crate::call::Cached;
use crate::{Functions, Value};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "semver" => |text: &[u8]| Version::parse(text).map(Value::object),
        "semverCompare" => |constraint: Cached<Constraint>, version: &[u8]| {
            Version::parse(version).map(|version| constraint.allows(&version))
        },
    }
}
