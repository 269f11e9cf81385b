//! The functions of consul-template and sprig that do no I/O, a file for each subject.

mod control;

use crate::Functions;

pub(crate) fn register(functions: &mut Functions) {
    control::register(functions);
}
