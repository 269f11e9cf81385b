//! Turns panics into messages at the boundaries that they must not cross.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work`, and describes its panic if it has one. Nothing is printed.
///
/// A formatted panic message can quote any value, so only a literal one is passed on.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    // A hook cannot be set while unwinding, as when a panicking host drops its store.
    if !std::thread::panicking() {
        HOOK.call_once(install_quiet_hook);
    }
    let was_catching = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    outcome.map_err(|payload| {
        let location = LOCATION.try_with(RefCell::take).unwrap_or_default();
        match payload.downcast_ref::<&str>() {
            Some(message) => format!("panicked{location}: {message}"),
            None => format!("panicked{location}"),
        }
    })
}

/// Panics outside [`catch_panic`] still go to the program's own hook.
fn install_quiet_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CATCHING.get() {
            previous(info);
        } else if let Some(location) = info.location() {
            let _ = LOCATION.try_with(|slot| slot.replace(format!(" at {location}")));
        }
    }));
}
