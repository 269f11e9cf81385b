//! Health and faults.

use std::mem::MaybeUninit;

use liveconf_core::{Fault, FaultCode, Status};

use crate::pointers::{create, free, given, output};
use crate::snapshot::liveconf_snapshot;
use crate::status::{Failure, liveconf_status, reading};
use crate::text::{liveconf_str, terminated};

/// How far data can be trusted. Only live and stale data is fit to serve.
#[repr(C)]
#[derive(Default)]
pub enum liveconf_health {
    /// The first load is not over, or a critical kind is absent.
    #[default]
    LiveconfHealthSyncing = 0,
    /// The data is the source's, even if it is empty.
    LiveconfHealthLive = 1,
    /// The source is failing, and the last good data is served.
    LiveconfHealthStale = 2,
    /// The first load had faults, so some data is missing.
    LiveconfHealthIncomplete = 3,
    /// For one subscription: the source does not define its kind.
    LiveconfHealthAbsent = 4,
    /// The store was stopped, and its data no longer changes.
    LiveconfHealthStopped = 5,
}

impl From<Status> for liveconf_health {
    fn from(status: Status) -> Self {
        match status {
            Status::Syncing => Self::LiveconfHealthSyncing,
            Status::Live => Self::LiveconfHealthLive,
            Status::Stale => Self::LiveconfHealthStale,
            Status::Incomplete => Self::LiveconfHealthIncomplete,
            Status::Absent => Self::LiveconfHealthAbsent,
            Status::Stopped => Self::LiveconfHealthStopped,
        }
    }
}

/// The sorts of fault.
#[repr(C)]
pub enum liveconf_fault_code {
    /// The source does not define what was asked for.
    LiveconfFaultAbsent = 1,
    /// The source refuses the credentials, or they lack a right.
    LiveconfFaultDenied = 2,
    /// The source cannot be reached or read at present.
    LiveconfFaultUnavailable = 3,
    /// The data or the request is wrong.
    LiveconfFaultInvalid = 4,
    /// Two resources share a key, and one of them is served.
    LiveconfFaultCollision = 5,
    /// A resource is served although part of it is doubtful, such as an unknown field.
    LiveconfFaultWarning = 6,
    /// The source is itself serving its last good data, which is whole but may be behind.
    LiveconfFaultStale = 7,
}

/// Something that is wrong, until its cause is mended. It holds no secret.
#[repr(C)]
pub struct liveconf_fault {
    /// What sort of fault it is.
    code: liveconf_fault_code,
    /// The line within `place`, from 1; 0 if there is none.
    line: u32,
    /// The file, address or resource at fault.
    place: liveconf_str,
    /// What is wrong.
    cause: liveconf_str,
    /// All of it, as "place:line: cause".
    message: liveconf_str,
}

/// A list of faults, sorted by place.
pub struct liveconf_faults(Vec<(Fault, [String; 3])>);

impl From<Vec<Fault>> for liveconf_faults {
    fn from(faults: Vec<Fault>) -> Self {
        let with_texts = |fault: Fault| {
            let texts = [terminated(&fault.place), terminated(&fault.cause), terminated(&fault)];
            (fault, texts)
        };
        Self(faults.into_iter().map(with_texts).collect())
    }
}

/// How the store was doing when the snapshot was taken.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_health(
    snapshot: Option<&liveconf_snapshot>,
) -> liveconf_health {
    reading(|| Ok(given(snapshot, "snapshot")?.0.health().status.into()))
}

/// How one subscription was doing.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_subscription_health(
    snapshot: Option<&liveconf_snapshot>,
    subscription: u64,
    out: Option<&mut MaybeUninit<liveconf_health>>,
) -> liveconf_status {
    output(out, || Ok(given(snapshot, "snapshot")?.subscription(subscription)?.status().into()))
}

/// Everything that was wrong when the snapshot was taken.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_faults(
    snapshot: Option<&liveconf_snapshot>,
    out: Option<&mut MaybeUninit<*mut liveconf_faults>>,
) -> liveconf_status {
    create(out, || Ok(given(snapshot, "snapshot")?.0.health().faults.into()))
}

/// The number of faults.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_faults_count(faults: Option<&liveconf_faults>) -> usize {
    reading(|| Ok(given(faults, "faults")?.0.len()))
}

/// One fault, whose strings are borrowed from the list.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_faults_get(
    faults: Option<&liveconf_faults>,
    index: usize,
    out: Option<&mut MaybeUninit<liveconf_fault>>,
) -> liveconf_status {
    output(out, || {
        let found = given(faults, "faults")?.0.get(index);
        let (fault, texts) = found.ok_or_else(|| Failure::argument("index", "is past the end"))?;
        let [place, cause, message] =
            texts.each_ref().map(|text| liveconf_str::of_terminated(text));
        let code = match fault.code {
            FaultCode::Absent => liveconf_fault_code::LiveconfFaultAbsent,
            FaultCode::Denied => liveconf_fault_code::LiveconfFaultDenied,
            FaultCode::Unavailable => liveconf_fault_code::LiveconfFaultUnavailable,
            FaultCode::Invalid => liveconf_fault_code::LiveconfFaultInvalid,
            FaultCode::Collision => liveconf_fault_code::LiveconfFaultCollision,
            FaultCode::Stale => liveconf_fault_code::LiveconfFaultStale,
            FaultCode::Warning => liveconf_fault_code::LiveconfFaultWarning,
        };
        Ok(liveconf_fault { code, line: fault.line, place, cause, message })
    })
}

/// Frees a list of faults.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_faults_free(faults: Option<Box<liveconf_faults>>) {
    free(faults);
}
