//! Follows a standby to the active node.

use std::sync::Arc;

use liveconf_plugin_support::http::{Client, Endpoint, Error, Reply, Request, header};

use super::connect;
use crate::Context;

impl Context {
    /// Sends a request, and once more to the node that a standby points to.
    pub(super) async fn follow(&self, request: &Request) -> Result<Reply, Error> {
        let reply = self.api.client.send(request).await?;
        if self.settings.disable_redirects || !matches!(reply.status.as_u16(), 307 | 308) {
            return Ok(reply);
        }
        let location = reply.headers.get(header::LOCATION).and_then(|it| it.to_str().ok());
        let node = target(&self.settings.endpoint, location.unwrap_or_default());
        let client = node.and_then(|node| self.client_for(node)).map_err(Error::Unreachable)?;
        client.send(request).await
    }

    fn client_for(&self, node: Endpoint) -> Result<Arc<Client>, String> {
        let mut active = self.api.active.lock();
        if let Some((_, client)) = active.as_ref().filter(|(known, _)| *known == node) {
            return Ok(client.clone());
        }
        let client = Arc::new(connect(self.host, &self.settings, node.clone())?);
        *active = Some((node, client.clone()));
        Ok(client)
    }
}

/// Only the node is taken from a redirect. The request stays the same.
fn target(from: &Endpoint, location: &str) -> Result<Endpoint, String> {
    let node = Some(location)
        .filter(|it| it.starts_with("http://") || it.starts_with("https://"))
        .and_then(|it| Endpoint::parse(it.split_once("/v1/")?.0, false).ok())
        .ok_or("it redirects to something that is not a Vault node")?;
    if from.secure && !node.secure {
        return Err(format!(
            "it redirects to {node}, and a token is not sent on from HTTPS to HTTP"
        ));
    }
    Ok(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_leads_only_to_a_node_that_is_no_less_secure() {
        let follow =
            |from, to| target(&Endpoint::parse(from, false).unwrap(), to).map(|it| it.to_string());
        assert_eq!(follow("https://a", "https://b:8200/v1/x?y").unwrap(), "https://b:8200");
        assert_eq!(follow("http://a", "https://b/edge/v1/x").unwrap(), "https://b/edge");
        assert!(follow("https://a", "http://a/v1/x").unwrap_err().contains("HTTPS to HTTP"));
        for location in ["", "/v1/x", "//b/v1/x", "unix:///s/v1/x", "https://b/login"] {
            assert!(follow("http://a", location).is_err(), "{location}");
        }
    }
}
