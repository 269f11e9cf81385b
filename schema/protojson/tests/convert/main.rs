//! Both directions, on a message that has a field of every sort.

mod descriptors;
mod oracle;
mod rules;
mod wire;

use std::sync::LazyLock;

use liveconf_protojson::{MessageDescriptor, decode, encode, load};

static ALL: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let pool = load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/convert/all.proto")).unwrap();
    pool.get_message_by_name("test.All").unwrap()
});

/// The canonical form of `json`, by way of the wire format.
fn round_trip(json: &str) -> String {
    decode(&encode(json, &ALL).unwrap().bytes, &ALL).unwrap().json
}
