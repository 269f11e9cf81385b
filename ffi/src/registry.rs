//! Where backends come from.

use std::mem::MaybeUninit;

use liveconf_core::Registry;

use crate::pointers::{CText, Context, create, free, given};
use crate::status::{fallible, liveconf_status};
use crate::text::{liveconf_str, terminated};

/// Finds the backend for a URL: in the folders that were added, then in LIVECONF_PLUGIN_PATH, then
/// near the library and the program, then among those that are linked in.
pub struct liveconf_registry(pub Registry);

/// Receives a backend's name, and the path of its library or "linked in".
pub type liveconf_backend_fn =
    Option<extern "C" fn(context: Context, name: liveconf_str, location: liveconf_str)>;

/// Makes a registry with the standard search. You need one only to add folders or list backends.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_registry_new(
    out: Option<&mut MaybeUninit<*mut liveconf_registry>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_registry(liveconf_bundled::registry())))
}

/// Adds a folder of plugins.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_registry_add_plugin_dir(
    registry: Option<&mut liveconf_registry>,
    folder: CText,
) -> liveconf_status {
    fallible(|| {
        let registry = &mut given(registry, "registry")?.0;
        *registry = registry.clone().plugin_dir(folder.path("folder")?);
        Ok(())
    })
}

/// Calls `visit` for each backend that a URL can select. Nothing is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_registry_each_backend(
    registry: Option<&liveconf_registry>,
    visit: liveconf_backend_fn,
    context: Context,
) -> liveconf_status {
    fallible(|| {
        let (registry, visit) = (given(registry, "registry")?, given(visit, "visit")?);
        for backend in registry.0.backends().iter().filter(|backend| !backend.shadowed) {
            let (name, location) = (terminated(&backend.name), terminated(&backend.location));
            visit(
                context,
                liveconf_str::of_terminated(&name),
                liveconf_str::of_terminated(&location),
            );
        }
        Ok(())
    })
}

/// Frees a registry. Stores that were opened with it are not affected.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_registry_free(registry: Option<Box<liveconf_registry>>) {
    free(registry);
}
