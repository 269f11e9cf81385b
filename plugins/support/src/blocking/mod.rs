//! The rules of blocking queries: long polls that return when an index moves.

mod budget;
mod cursor;
mod pace;

use std::time::Duration;

pub use budget::Budget;
pub use cursor::Cursor;
pub use pace::Pace;

use crate::http::Request;

/// Makes a request block until the index passes `index`, or for `wait`.
pub fn block(request: Request, index: u64, wait: Duration) -> Request {
    let text = match wait.subsec_millis() {
        0 => format!("{}s", wait.as_secs()),
        _ => format!("{}ms", wait.as_millis()),
    };
    let mut request = request.param("index", &index.to_string()).param("wait", &text);
    // The server adds up to a sixteenth, at random.
    request.hold = wait + wait / 16;
    request
}
