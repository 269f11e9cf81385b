//! One value for equal JSON. Thousands of instances have the same few nodes, tags and weights.

use std::cell::RefCell;

use foldhash::HashMap;
use liveconf_template::{Result, Type, Value};

/// Past this the table starts again, so that what nothing uses any more does not pile up.
const MOST_BYTES: usize = 512 << 10;
/// Counted for each entry besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
struct Table {
    /// By the address of the type, then by the text.
    values: HashMap<*const Type, HashMap<Box<str>, Value>>,
    bytes: usize,
}

thread_local!(static TABLE: RefCell<Table> = RefCell::default());

/// What `read` gave for this type and text before, or gives now.
pub fn share(ty: &'static Type, json: &str, read: impl FnOnce() -> Result<Value>) -> Result<Value> {
    let ty = std::ptr::from_ref(ty);
    if let Some(known) = TABLE.with_borrow(|table| table.values.get(&ty)?.get(json).cloned()) {
        return Ok(known);
    }
    let value = match read()? {
        Value::Map(map) => map.frozen().into(),
        other => other,
    };
    TABLE.with_borrow_mut(|table| {
        if table.bytes > MOST_BYTES {
            *table = Table::default();
        }
        table.bytes += ENTRY_BYTES + json.len();
        table.values.entry(ty).or_default().insert(json.into(), value.clone());
    });
    Ok(value)
}
