//! The ways to get a token.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use liveconf_core::backend::{Credential, secret_text};
use liveconf_core::json::{as_text, at_path};
use liveconf_plugin_support::http::{Endpoint, HeaderValue};
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use serde_json::json;

use crate::Context;
use crate::api::{Answer, Call, Failure, Reason};

const MAX_FILE_SIZE: u64 = 64 << 10;
const MAX_REMEMBERED: usize = 32;

/// What each wrapping token gave. It works only once, and a reload may open the store again.
static UNWRAPPED: Mutex<VecDeque<(Endpoint, HeaderValue, HeaderValue)>> =
    Mutex::new(VecDeque::new());

pub enum Source<'a> {
    Nothing,
    Given(Text),
    Login(&'a Login),
}

/// A secret, or where to read it.
#[derive(Clone)]
pub enum Text {
    Fixed(Vec<u8>),
    File(PathBuf),
}

impl From<&Credential> for Text {
    fn from(credential: &Credential) -> Self {
        credential.file.clone().map_or_else(|| Self::Fixed(credential.value.clone()), Self::File)
    }
}

impl Text {
    pub fn read(&self) -> Result<String, Failure> {
        let tidy = |bytes: &[u8]| match &*String::from_utf8_lossy(&secret_text(bytes)) {
            "" => Err("it is empty".to_owned()),
            text => Ok(text.to_owned()),
        };
        let outcome = match self {
            Self::Fixed(bytes) => {
                tidy(bytes).map_err(|cause| format!("cannot use the token: {cause}"))
            }
            Self::File(path) => {
                let mut bytes = Vec::new();
                let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                let file = rustix::fs::open(path, flags, Mode::empty())
                    .map(File::from)
                    .map_err(std::io::Error::from);
                let text = match file
                    .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
                {
                    Ok(size) if size as u64 > MAX_FILE_SIZE => Err("it is over 64 KiB".into()),
                    Ok(_) => tidy(&bytes),
                    Err(error) => Err(error.to_string()),
                };
                text.map_err(|cause| {
                    format!("cannot read the token file {}: {cause}", path.display())
                })
            }
        };
        outcome.map_err(|cause| Failure::new(Reason::Down, cause))
    }
}

/// A login with a Kubernetes service account.
pub struct Login {
    /// Empty for no login.
    pub role: String,
    pub mount: String,
    pub jwt: Option<Text>,
    pub jwt_file: PathBuf,
}

impl Default for Login {
    fn default() -> Self {
        let jwt_file = "/run/secrets/kubernetes.io/serviceaccount/token".into();
        Self { role: String::new(), mount: "kubernetes".into(), jwt: None, jwt_file }
    }
}

/// A token as a header.
pub fn header(token: &str) -> Result<HeaderValue, Failure> {
    let unfit =
        || Failure::new(Reason::Forbidden, "the token holds characters that a header cannot");
    let mut header =
        HeaderValue::from_str(token).ok().filter(|_| token.is_ascii()).ok_or_else(unfit)?;
    header.set_sensitive(true);
    Ok(header)
}

fn issued(answer: &Answer) -> Result<HeaderValue, Failure> {
    let none = || Failure::new(Reason::Forbidden, "the reply holds no token");
    header(&answer.text("auth.client_token").ok_or_else(none)?)
}

/// To the user, a login that Vault rejects is a matter of credentials, whatever its status.
fn as_denial(failure: Failure) -> Failure {
    match failure.reason {
        Reason::Down | Reason::Garbled => failure,
        _ => Failure { reason: Reason::Forbidden, ..failure },
    }
}

impl Context {
    pub(super) async fn log_in(&self, login: &Login) -> Result<(HeaderValue, Answer), Failure> {
        // The file is read each time, since the kubelet rotates it.
        let jwt = login.jwt.clone().unwrap_or_else(|| Text::File(login.jwt_file.clone())).read()?;
        let path = format!("auth/{}/login", login.mount);
        let call = Call::put(&path, json!({ "role": login.role, "jwt": jwt }));
        let outcome =
            self.send(&call, None).await.and_then(|answer| Ok((issued(&answer)?, answer)));
        outcome.map_err(|failure| as_denial(failure).while_trying("log in"))
    }

    /// The token that a given text stands for.
    pub(super) async fn redeem(&self, text: &str) -> Result<HeaderValue, Failure> {
        let given = header(at_path(text, "token").and_then(as_text).as_deref().unwrap_or(text))?;
        if !self.settings.unwrap_token {
            return Ok(given);
        }
        let endpoint = &self.settings.endpoint;
        if let Some((.., token)) =
            UNWRAPPED.lock().iter().find(|it| it.0 == *endpoint && it.1 == given)
        {
            return Ok(token.clone());
        }
        let outcome = self.send(&Call::put("sys/wrapping/unwrap", json!({})), Some(&given)).await;
        let token = outcome.and_then(|answer| issued(&answer));
        let token = token.map_err(|failure| as_denial(failure).while_trying("unwrap the token"))?;
        let mut unwrapped = UNWRAPPED.lock();
        unwrapped.truncate(MAX_REMEMBERED - 1);
        unwrapped.push_front((endpoint.clone(), given, token.clone()));
        Ok(token)
    }
}
