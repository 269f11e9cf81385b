//! Loads a plugin library, and checks its table before anything in it is used.

use std::error::Error as _;
use std::mem::offset_of;
use std::path::Path;

use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::type_layout::TypeLayout;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use liveconf_abi as abi;

use super::convert::lend;
use super::export::BLOCKS;
use crate::Error;

/// Gives the plugin's table in this host's shape: a block that the plugin lacks is all nulls.
pub(crate) fn load(path: &Path, name: &str) -> Result<abi::Plugin, Error> {
    open_library(path, name).map_err(|cause| Error::Plugin { path: path.into(), cause })
}

fn open_library(path: &Path, name: &str) -> Result<abi::Plugin, String> {
    // The loader would search its own folders for a bare file name.
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    // SAFETY: this runs the library's code, which is what whoever installed it asked for. Binding
    // at once makes a missing symbol an error here, and not a crash later.
    let library = unsafe { Library::open(Some(&absolute), RTLD_NOW | RTLD_LOCAL) };
    let library = library.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        cause.replace(&format!("{}: ", absolute.display()), "")
    })?;
    // Never unloaded: thread-local destructors and the panic hook may still point into it.
    let library = std::mem::ManuallyDrop::new(library);

    let symbol = format!("liveconf_plugin_{name}");
    // SAFETY: the ABI fixes the type of the symbol with this name.
    let entry = unsafe { library.get::<unsafe extern "C" fn() -> *const abi::Plugin>(&symbol) };
    let entry = entry.map_err(|_| format!("it does not export the entry function {symbol}"))?;
    // SAFETY: the entry function takes nothing, and gives null or a table as long as it claims.
    unsafe { read_table(entry()) }
}

unsafe fn read_table(table: *const abi::Plugin) -> Result<abi::Plugin, String> {
    // SAFETY: a table of any version starts with the header.
    let header = unsafe { table.cast::<abi::Header>().as_ref() };
    let header = *header.ok_or("its entry function returned null")?;
    if header.version != abi::VERSION {
        let (found, ours) = (header.version, abi::VERSION);
        return Err(format!("it was built for ABI version {found}, and this host has {ours}"));
    }
    let (size, least) = (header.size as usize, offset_of!(abi::Plugin, v2));
    if size < least {
        return Err(format!("its function table has {size} bytes, and needs at least {least}"));
    }

    // SAFETY: only blocks that the size covers are read.
    let plugin = unsafe {
        let has_v2 = size >= size_of::<abi::Plugin>();
        let v2 = if has_v2 { (*table).v2 } else { abi::PluginV2 { call: None } };
        abi::Plugin { header, v1: (*table).v1, v2 }
    };
    let abi::PluginV1 { layout, open, subscribe, close, .. } = plugin.v1;
    if open.is_none() || subscribe.is_none() || close.is_none() {
        return Err("its function table lacks open, subscribe or close".into());
    }
    let Some(layout) = layout else { return Ok(plugin) };
    for (block, ours) in BLOCKS {
        // SAFETY: `layout` gives null for a block that it does not know, or else a static layout.
        let theirs = unsafe { layout(lend(block)).cast::<TypeLayout>().as_ref() };
        if theirs.is_some_and(|theirs| check_layout_compatibility(ours, theirs).is_err()) {
            return Err(format!("its layout of {block} differs from this host's; rebuild it"));
        }
    }
    Ok(plugin)
}

#[cfg(test)]
mod tests {
    use std::ffi::c_void;

    use abi_stable::StableAbi;

    use super::*;
    use crate::memory;

    crate::export_backend!(load_test, memory::Source::new().opener());

    fn refusal(edit: impl FnOnce(&mut abi::Plugin)) -> Option<String> {
        let mut table = PLUGIN.table;
        edit(&mut table);
        // SAFETY: the table is at least as long as any edit claims.
        unsafe { read_table(&table) }.err()
    }

    #[test]
    fn our_own_table_passes() {
        assert_eq!(refusal(|_| {}), None);
    }

    #[test]
    fn a_block_with_another_layout_is_refused() {
        #[repr(C)]
        #[derive(StableAbi)]
        struct PluginV2 {
            call: u32,
        }
        extern "C" fn layout(_: abi::Str) -> *const c_void {
            std::ptr::from_ref(PluginV2::LAYOUT).cast()
        }
        let expected = "its layout of HostV1 differs from this host's; rebuild it";
        assert_eq!(refusal(|table| table.v1.layout = Some(layout)).as_deref(), Some(expected));
    }

    #[test]
    fn a_wrong_header_or_a_missing_function_is_refused() {
        assert!(refusal(|table| table.header.version = 2).unwrap().contains("ABI version 2"));
        assert!(refusal(|table| table.header.size = 8).unwrap().contains("has 8 bytes"));
        assert!(refusal(|table| table.v1.close = None).unwrap().contains("lacks"));
    }
}
