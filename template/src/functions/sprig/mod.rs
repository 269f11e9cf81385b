//! The hermetic functions of sprig 3.3.0, under the prefix `sprig_`.

/// Adds functions, each under all its names. Most `must` forms are only another name: Go turns
/// the panic of the plain form into the same error.
macro_rules! declare {
    ($functions:ident: $($($name:literal)|+ => $function:expr,)*) => {$(
        let function = $function;
        $($functions.add(concat!("sprig_", $name), function);)+
    )*};
}

mod case;
mod convert;
mod crypto;
mod dates;
mod defaults;
mod dicts;
mod encodings;
mod equality;
mod layout;
mod lists;
mod numbers;
mod paths;
mod patterns;
mod reflection;
mod semver;
mod strings;
mod urls;

use crate::Functions;

pub(super) fn register(functions: &mut Functions) {
    case::register(functions);
    convert::register(functions);
    crypto::register(functions);
    dates::register(functions);
    defaults::register(functions);
    dicts::register(functions);
    encodings::register(functions);
    layout::register(functions);
    lists::register(functions);
    numbers::register(functions);
    paths::register(functions);
    patterns::register(functions);
    reflection::register(functions);
    semver::register(functions);
    strings::register(functions);
    urls::register(functions);
}

/// Go's way to say how many results are wanted: a negative count means all.
fn at_most(count: isize) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
