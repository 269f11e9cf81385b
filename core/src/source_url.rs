//! The URL of a source, and the secrets in it.

use std::cmp::Reverse;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use crate::registry::plugin_for;

/// What would not stay part of a path if it were left as it is.
const PATH_SYNTAX: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#');

/// A query parameter is secret if its name ends in one of these.
const SECRET_PARAMETERS: [&str; 7] =
    ["token", "password", "passwd", "secret", "key", "auth", "credential"];

/// Where a store's data comes from. It displays with its credentials redacted.
///
/// A bare path means `fs://`.
///
/// ```
/// use liveconf_core::SourceUrl;
///
/// assert_eq!(SourceUrl::from("my?config").to_string(), "fs://my%3Fconfig");
/// let url = SourceUrl::from("consul://me:pw@host/app?token=abc&dc=1");
/// assert_eq!(url.to_string(), "consul://***@host/app?token=***&dc=1");
/// ```
#[derive(Clone)]
pub struct SourceUrl {
    text: String,
    /// Each secret piece of `text`, with what is shown in its place.
    secrets: Vec<(String, String)>,
}

impl SourceUrl {
    /// The scheme, in lower case.
    pub fn scheme(&self) -> &str {
        self.text.split("://").next().unwrap_or_default()
    }

    /// The name of the plugin that the scheme selects, such as `k8s` for `kube://`.
    pub fn plugin(&self) -> &str {
        plugin_for(self.scheme())
    }

    /// The whole URL, credentials included.
    pub fn expose(&self) -> &str {
        &self.text
    }

    /// Hides the URL's credentials wherever `text` repeats them.
    pub(crate) fn redact(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, (secret, shown)| text.replace(secret, shown))
    }
}

impl From<&str> for SourceUrl {
    fn from(text: &str) -> Self {
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
        };
        match text.split_once("://") {
            Some((scheme, rest)) if is_scheme(scheme) => {
                let text = format!("{}://{rest}", scheme.to_ascii_lowercase());
                Self { secrets: find_secrets(&text, rest), text }
            }
            _ => Path::new(text).into(),
        }
    }
}

impl From<&Path> for SourceUrl {
    fn from(path: &Path) -> Self {
        let path = percent_encode(path.as_os_str().as_bytes(), PATH_SYNTAX);
        Self { text: format!("fs://{path}"), secrets: Vec::new() }
    }
}

impl From<&PathBuf> for SourceUrl {
    fn from(path: &PathBuf) -> Self {
        path.as_path().into()
    }
}

impl From<String> for SourceUrl {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for SourceUrl {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

fn find_secrets(url: &str, after_scheme: &str) -> Vec<(String, String)> {
    // A password with a raw `/` or `?` makes the URL invalid, and must be hidden all the same.
    let authority = match url::Url::parse(url) {
        Ok(_) => after_scheme.split(['/', '?', '#']).next().unwrap_or_default(),
        Err(_) => after_scheme,
    };
    let user = authority.rsplit_once('@').filter(|_| !url.starts_with("fs://"));
    let user = user.map(|(user, _)| (format!("{user}@"), "***@".to_owned()));

    let query = after_scheme.split_once('?').map_or("", |(_, query)| query);
    let parameters = query.split('&').filter_map(|parameter| {
        let (name, value) = parameter.split_once('=')?;
        let lower = name.to_ascii_lowercase();
        let secret = !value.is_empty() && SECRET_PARAMETERS.iter().any(|end| lower.ends_with(end));
        secret.then(|| (parameter.to_owned(), format!("{name}=***")))
    });
    // Longest first: hiding `key=a` within `apikey=abc` would leave `bc` to be seen.
    user.into_iter().chain(parameters).sorted_by_key(|(secret, _)| Reverse(secret.len())).collect()
}

impl fmt::Display for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.redact(self.text.clone()))
    }
}

impl fmt::Debug for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
