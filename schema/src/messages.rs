//! Finds the protobuf message for a kind.

use itertools::Itertools;
use liveconf_protojson::{DescriptorPool, MessageDescriptor};

/// The messages that a kind can be named after.
pub(crate) fn candidates(pool: &DescriptorPool) -> impl Iterator<Item = MessageDescriptor> {
    pool.all_messages()
        .filter(|message| !message.is_map_entry() && message.package_name() != "google.protobuf")
}

pub(crate) fn ambiguity<'a>(
    kind: &str,
    messages: impl IntoIterator<Item = &'a MessageDescriptor>,
) -> String {
    let names = messages.into_iter().map(MessageDescriptor::full_name).sorted().join(", ");
    format!("the kind {kind} could be any of {names}; name its message")
}

/// The message with this full name.
pub(crate) fn named(pool: &DescriptorPool, name: &str) -> Result<MessageDescriptor, String> {
    pool.get_message_by_name(name).ok_or_else(|| {
        let last_part = name.rsplit('.').next().unwrap_or(name);
        match candidates(pool).find(|message| message.name().eq_ignore_ascii_case(last_part)) {
            Some(near) => format!("there is no message {name}; did you mean {}?", near.full_name()),
            None => format!("there is no message {name}"),
        }
    })
}

/// The message that is named like the kind, or else the only one that is not nested in another.
pub(crate) fn for_kind(pool: &DescriptorPool, kind: &str) -> Result<MessageDescriptor, String> {
    let mut found =
        candidates(pool).filter(|it| it.name().eq_ignore_ascii_case(kind)).collect_vec();
    if found.is_empty() {
        found.extend(candidates(pool).filter(|message| message.parent_message().is_none()));
    }
    match &found[..] {
        [] => Err("it defines no message".into()),
        [only] => Ok(only.clone()),
        several => Err(ambiguity(kind, several)),
    }
}
