//! The template functions that touch the outside, a file for each subject. They reach the state of
//! their run through [`Host`](crate::host::Host).

mod consul;
mod decode;
mod emit;
mod environment;
mod files;
mod grammar;
mod nomad;
mod plugin;
mod resources;
mod sockaddr;
mod spew;
pub mod vault;

use liveconf_template::Functions;

pub use self::files::Overwritten;

/// Every function that a rendered template may call, besides Go's builtins.
pub fn functions() -> Functions {
    let mut functions = Functions::standard();
    consul::register(&mut functions);
    emit::register(&mut functions);
    environment::register(&mut functions);
    files::register(&mut functions);
    nomad::register(&mut functions);
    plugin::register(&mut functions);
    resources::register(&mut functions);
    sockaddr::register(&mut functions);
    spew::register(&mut functions);
    vault::register(&mut functions);
    functions
}

/// Those of them that only ask Consul, Vault or Nomad.
pub fn server_functions() -> Functions {
    let mut functions = Functions::new();
    consul::register(&mut functions);
    nomad::register(&mut functions);
    vault::register(&mut functions);
    functions
}
