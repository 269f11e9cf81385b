//! Protobuf-typed specs, and validation by schema.

use std::mem::MaybeUninit;

use liveconf_schema::{Error, ProtobufSpec, Schemas, protojson};

use crate::options::liveconf_options;
use crate::pointers::{CText, given, output};
use crate::resource::liveconf_resource;
use crate::status::liveconf_status::{LiveconfBadArgument, LiveconfNotFound};
use crate::status::{Failure, Outcome, fallible, liveconf_status};
use crate::text::liveconf_str;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(LiveconfBadArgument, error)
    }
}

fn edit(
    options: Option<&mut liveconf_options>,
    change: impl FnOnce(Schemas) -> Outcome<Schemas>,
) -> liveconf_status {
    fallible(|| {
        let schemas = &mut given(options, "options")?.schemas;
        *schemas = change(schemas.clone())?;
        Ok(())
    })
}

/// Mirrors a kind and converts each spec to protobuf, for liveconf_resource_protobuf(). An update
/// that does not convert is a fault, and the last valid version stays.
///
/// `descriptor_set` is a serialized FileDescriptorSet. `message` is a full name, or null for the
/// message that is named like the kind, or the only one.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_protobuf(
    options: Option<&mut liveconf_options>,
    kind: CText,
    descriptor_set: liveconf_str,
    message: CText,
) -> liveconf_status {
    edit(options, |schemas| {
        let (kind, message) = (kind.text("kind")?, message.text_or_empty("message")?);
        let pool = protojson::from_bytes(descriptor_set.bytes("descriptor_set")?);
        Ok(schemas.message_in(kind, &pool.map_err(Error::from)?, message)?)
    })
}

/// As liveconf_options_add_protobuf(), from a .proto file or a descriptor set that is read now.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_protobuf_file(
    options: Option<&mut liveconf_options>,
    kind: CText,
    path: CText,
    message: CText,
) -> liveconf_status {
    edit(options, |schemas| {
        let (kind, message) = (kind.text("kind")?, message.text_or_empty("message")?);
        Ok(schemas.message_in_file(kind, path.path("path")?, message)?)
    })
}

/// Holds resources to a CRD file, JSON Schema, .proto file or descriptor set, which is read now.
///
/// `kind` is the one kind that it is for, or null for those that the file names.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_schema_file(
    options: Option<&mut liveconf_options>,
    kind: CText,
    path: CText,
) -> liveconf_status {
    edit(options, |schemas| match kind.text_or_empty("kind")? {
        "" => Ok(schemas.file(path.path("path")?)?),
        kind => Ok(schemas.file_for(kind, path.path("path")?)?),
    })
}

/// Makes a field that a schema does not know refuse its resource. Otherwise it is a warning.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_set_strict(
    options: Option<&mut liveconf_options>,
) -> liveconf_status {
    edit(options, |schemas| Ok(schemas.strict(true)))
}

/// The spec in the protobuf wire format, or LIVECONF_NOT_FOUND if its kind has no message.
///
/// It was converted when the resource arrived, and is borrowed like the body.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_protobuf(
    resource: Option<&liveconf_resource>,
    out: Option<&mut MaybeUninit<liveconf_str>>,
) -> liveconf_status {
    output(out, || {
        let resource = &given(resource, "resource")?.0;
        let spec = resource.spec::<ProtobufSpec>().ok_or_else(|| {
            Failure::new(
                LiveconfNotFound,
                format_args!("{} has no protobuf message", resource.key()),
            )
        })?;
        Ok(liveconf_str::of_bytes(spec.bytes()))
    })
}
