//! The template functions that touch the outside, a file for each subject. They reach the state of
//! their run through [`Host`](crate::host::Host).

mod consul;
mod decode;
mod environment;
mod files;
mod grammar;
mod nomad;
mod plugin;
mod sockaddr;
mod spew;

use liveconf_template::{Error, Functions};

/// consul-template's functions that need a server, by server.
const UNSUPPORTED: [(&str, &str); 1] = [("Vault", "pkiCert secret secrets")];

/// Every function that a rendered template may call, besides Go's builtins.
pub fn functions() -> Functions {
    let mut functions = Functions::standard();
    consul::register(&mut functions);
    environment::register(&mut functions);
    files::register(&mut functions);
    nomad::register(&mut functions);
    plugin::register(&mut functions);
    sockaddr::register(&mut functions);
    spew::register(&mut functions);
    functions
}

/// Tells a function that needs a server from a misspelt one. Compiling reads no data, so nothing
/// is withheld.
pub fn describe_compile_error(error: &Error) -> String {
    let unknown = error.message().strip_prefix("no function is named ");
    let needs = UNSUPPORTED.iter().find(|(_, names)| names.split(' ').any(|n| Some(n) == unknown));
    match (needs, unknown, error.place()) {
        (Some((server, _)), Some(name), Some(place)) => {
            let message = format!("{name} reads from {server}, which is not supported yet");
            Error::new(message).in_place(place.clone()).to_string()
        }
        _ => error.revealed().to_string(),
    }
}
