//! Other programs, and this one as a process among them.

mod child;
mod command;
mod environment;
mod group;
pub mod init;
mod pid_file;
mod reads;
mod run;
mod signal;
pub mod signals;
mod supervisor;
mod wait;

pub use self::command::Command;
pub use self::environment::{Environment, Generated, Variables};
pub use self::pid_file::PidFile;
pub use self::reads::ChildReads;
pub use self::run::{Failure, capture, end_commands};
pub use self::signal::Signal;
pub use self::supervisor::{ChildSettings, Supervisor};
