//! Builds C and C++ programs against the library, and runs them under the sanitizers.

mod examples;
mod interface;
mod programs;
mod running;
mod toolchain;
