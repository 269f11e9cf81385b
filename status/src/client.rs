//! Asks a running program for its report.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use http::header::HOST;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::{runtime, task, time};

const MOST_BYTES: usize = 256 << 20;
const MOST_QUOTED: usize = 200;

type Failure = Box<dyn Error + Send + Sync>;

/// The body of `/status` at `HOST:PORT`.
pub fn fetch(address: &str, timeout: Duration) -> Result<String, Failure> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async { time::timeout(timeout, get(address)).await });
    // A name may still be resolving.
    runtime.shutdown_background();
    outcome.map_err(|_| format!("no answer within {timeout:?}"))?
}

async fn get(address: &str) -> Result<String, Failure> {
    let socket = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = http1::handshake(socket).await?;
    task::spawn(connection);
    let request = http::Request::get("/status").header(HOST, address).body(Empty::<Bytes>::new());
    let (head, body) = sender.send_request(request?).await?.into_parts();
    let body = Limited::new(body, MOST_BYTES).collect().await?.to_bytes();
    let body = String::from_utf8_lossy(&body);
    if !head.status.is_success() {
        let start = body[..body.floor_char_boundary(MOST_QUOTED)].trim();
        return Err(format!("{}: {start}", head.status).into());
    }
    Ok(body.into())
}
