//! What each path answers.

use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use http::request::Parts;
use http::{Method, StatusCode};
use http_body_util::Full;

use crate::metrics;
use crate::server::{Asker, Depth};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Response = http::Response<Full<Bytes>>;

pub async fn respond(request: &Parts, asker: &Asker) -> Response {
    let path = request.uri.path();
    let depth = match path {
        "/healthz" | "/readyz" => Depth::Readiness,
        "/metrics" | "/status" => Depth::Full,
        _ => return line(StatusCode::NOT_FOUND, "try /healthz, /readyz, /metrics or /status"),
    };
    if ![Method::GET, Method::HEAD].contains(&request.method) {
        let mut response = line(StatusCode::METHOD_NOT_ALLOWED, "use GET");
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
        return response;
    }
    let Some(report) = asker.ask(depth).await else {
        return line(StatusCode::SERVICE_UNAVAILABLE, "stuck: the main loop does not answer");
    };
    let (kind, body) = match (path, &report.reason) {
        ("/metrics", _) => (OPEN_METRICS, metrics::encode(report).ok()),
        ("/status", _) => ("application/json", serde_json::to_string(&*report).ok()),
        ("/readyz", Some(reason)) => return line(StatusCode::SERVICE_UNAVAILABLE, reason),
        _ => return line(StatusCode::OK, "ok"),
    };
    match body {
        Some(body) => response(StatusCode::OK, kind, body),
        None => line(StatusCode::INTERNAL_SERVER_ERROR, "cannot encode the report"),
    }
}

/// It is likely to reach a terminal, by way of `curl`.
fn line(status: StatusCode, text: &str) -> Response {
    response(status, "text/plain; charset=utf-8", text.replace(char::is_control, " ") + "\n")
}

fn response(status: StatusCode, kind: &'static str, body: String) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
