//! Tells a cluster that was started afresh from the old one, however far its index has come.

use std::collections::HashMap;
use std::sync::Arc;

use liveconf_core::FaultCode;
use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::api::Api;
use crate::failure::Failure;
use crate::query::Scope;

/// By region, with when each was asked for. It is locked while asking: one answer serves all.
pub type Identities = Mutex<HashMap<String, (Instant, Arc<Identity>)>>;

/// The keys that sign workload identities. Snapshots keep them, and so does a rotation for a time.
#[derive(Default, Deserialize)]
pub struct Identity {
    keys: Vec<SigningKey>,
}

#[derive(Deserialize, PartialEq)]
struct SigningKey {
    kid: String,
}

impl Identity {
    pub fn is_other_than(&self, old: &Self) -> bool {
        let are_known = !self.keys.is_empty() && !old.keys.is_empty();
        are_known && !self.keys.iter().any(|key| old.keys.contains(key))
    }
}

impl Api {
    /// As it was no earlier than `since`. It has no keys if Nomad will not say, as before 1.7.
    pub async fn identity(
        &self,
        scope: &Scope,
        since: Option<Instant>,
    ) -> Result<Arc<Identity>, Failure> {
        let mut known = self.identities.lock().await;
        if let Some((_, identity)) = known.get(&scope.region).filter(|it| Some(it.0) >= since) {
            return Ok(identity.clone());
        }
        let asked = Instant::now();
        let body = match self.get(scope.signing_keys()).await {
            Ok(page) => page.body,
            Err(failure) if failure.is_general && failure.code == FaultCode::Unavailable => {
                return Err(failure);
            }
            Err(_) => None,
        };
        let identity = body.and_then(|body| serde_json::from_slice(&body).ok());
        let identity = Arc::<Identity>::new(identity.unwrap_or_default());
        known.insert(scope.region.clone(), (asked, identity.clone()));
        Ok(identity)
    }
}
