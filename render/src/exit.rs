//! How a run can end.

/// consul-template's exit codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Success = 0,
    Interrupted = 12,
    BadUsage = 13,
    RunFailed = 14,
    BadConfig = 15,
}
