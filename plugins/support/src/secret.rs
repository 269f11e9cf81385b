//! A token that may be rotated.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use http::HeaderValue;
use liveconf_core::backend::{Credential, secret_text};
use parking_lot::Mutex;

/// A burst of requests reads the file once.
const FRESH_FOR: Duration = Duration::from_millis(250);

/// A secret for a header: a fixed value, or the content of a file.
pub struct Secret {
    file: Option<PathBuf>,
    last: Mutex<(Option<Instant>, Vec<u8>)>,
}

impl Secret {
    /// One that never changes.
    pub fn fixed(value: impl Into<Vec<u8>>) -> Self {
        Self { file: None, last: Mutex::new((None, secret_text(&value.into()))) }
    }

    /// One that follows a file, which need not exist yet.
    pub fn in_file(file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), last: Mutex::default() }
    }

    /// The present value. While the file is missing or empty, as in mid-rotation, the last stays.
    pub fn header(&self) -> Result<HeaderValue, String> {
        let (read_at, value) = &mut *self.last.lock();
        if let Some(file) = &self.file
            && read_at.is_none_or(|at| at.elapsed() > FRESH_FOR)
        {
            // Going on without a token would get the anonymous view, which is often empty.
            let fresh = std::fs::read(file).map_err(|error| error.to_string()).and_then(|fresh| {
                let fresh = secret_text(&fresh);
                if fresh.is_empty() { Err("it is empty".into()) } else { Ok(fresh) }
            });
            match fresh {
                Ok(fresh) => *value = fresh,
                Err(cause) if value.is_empty() => {
                    return Err(format!("cannot read the token file {}: {cause}", file.display()));
                }
                Err(_) => {}
            }
            *read_at = Some(Instant::now());
        }
        let mut header = HeaderValue::from_bytes(value)
            .map_err(|_| "the token holds characters that a header cannot")?;
        header.set_sensitive(true);
        Ok(header)
    }
}

impl From<&Credential> for Secret {
    fn from(credential: &Credential) -> Self {
        Self { file: credential.file.clone(), ..Self::fixed(credential.value.clone()) }
    }
}
