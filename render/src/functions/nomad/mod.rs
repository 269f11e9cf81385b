//! The functions that read from Nomad.

mod services;
#[cfg(test)]
mod tests;
mod values;
mod variables;

use liveconf_template::Functions;

const SOURCE: &str = "nomad";

pub(super) fn register(functions: &mut Functions) {
    services::register(functions);
    variables::register(functions);
}
