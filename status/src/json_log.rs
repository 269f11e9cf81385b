//! Log lines as JSON. The choice is the whole process's, as stderr is.

use std::io::{self, Write};
use std::panic;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use log::Level;
use serde_json::Value;

use crate::Time;

static IS_ON: AtomicBool = AtomicBool::new(false);

/// Chooses whether lines are JSON, a panic's included.
pub fn turn(on: bool) {
    static HOOK: Once = Once::new();
    IS_ON.store(on, Ordering::Relaxed);
    if on {
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                match line(Level::Error, "panic", &panic.to_string()) {
                    Some(line) => drop(io::stderr().write_all(line.as_bytes())),
                    None => usual(panic),
                }
            }));
        });
    }
}

/// Whether lines are JSON.
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// One object and a newline, if lines are JSON.
pub fn line(level: Level, component: &str, message: &str) -> Option<String> {
    is_on().then(|| {
        let (time, level) = (String::from(Time::now()), level.as_str().to_lowercase());
        let [component, message] = [component, message].map(Value::from);
        format!(
            r#"{{"time":"{time}","level":"{level}","component":{component},"message":{message}}}"#
        ) + "\n"
    })
}
