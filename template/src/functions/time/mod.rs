//! Go's `time.Time` and `time.Duration`, as Rust types and as template values.
//!
//! ```
//! use liveconf_template::time::{Duration, RFC3339, Time, Zone};
//!
//! let time = Time::parse(RFC3339, b"2024-02-28T12:00:00+01:00", &Zone::Utc)?;
//! assert_eq!(time.plus(Duration::parse(b"36h")?).format(b"Jan _2 15:04"), b"Mar  1 00:00");
//! # Ok::<(), liveconf_template::Error>(())
//! ```

mod calendar;
mod duration;
mod instant;
mod layout;
mod methods;
mod parse;
mod zone;

pub use duration::Duration;
pub use instant::Time;
pub use layout::{RFC3339, RFC3339_NANO};
pub use methods::{DURATION, TIME};
pub use zone::Zone;

use crate::{Error, Functions, Result, call::Rest};

pub(super) fn register(functions: &mut Functions) {
    functions.add("timestamp", timestamp);
}

fn timestamp(layout: Rest<&[u8]>) -> Result<Vec<u8>> {
    let now = Time::now();
    match *layout {
        [] => Ok(now.format(RFC3339)),
        [b"unix"] => Ok(now.unix().to_string().into_bytes()),
        [layout] => Ok(now.format(layout)),
        _ => Err(Error::new("takes at most one layout")),
    }
}
