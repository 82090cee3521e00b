//! The request that each engine's HTTP API takes. Each holds the callback's body byte for byte.

use data_encoding::BASE64;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use url::Url;

use crate::model::orchestrator::Orchestrator;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A POST, before it is signed.
pub struct Request {
    pub url: Url,
    pub body: Vec<u8>,
}

/// Resolves an awakeable with the body.
pub fn restate(entry: &Orchestrator, awakeable_id: &str, body: Vec<u8>) -> Request {
    Request { url: url_under(entry, &["restate", "awakeables", awakeable_id, "resolve"]), body }
}

/// Signals a workflow with the body. Temporal drops a signal whose `request_id` it has seen.
pub fn temporal(
    entry: &Orchestrator,
    workflow_id: &str,
    signal: &str,
    run_id: Option<&str>,
    request_id: &str,
    body: Vec<u8>,
) -> Request {
    let mut after = format!(r#""}}]}},"requestId":{}"#, json!(request_id));
    if let Some(run_id) = run_id {
        let execution = json!({ "workflowId": workflow_id, "runId": run_id });
        after += &format!(r#","workflowExecution":{execution}"#);
    }
    let path =
        ["api", "v1", "namespaces", &entry.namespace, "workflows", workflow_id, "signal", signal];
    // The gateway of Temporal's UI server refuses the shorthand, `{"input": [body]}`.
    let encoding = BASE64.encode(b"json/plain");
    let mut request =
        format!(r#"{{"input":{{"payloads":[{{"metadata":{{"encoding":"{encoding}"}},"data":""#);
    request.reserve_exact(BASE64.encode_len(body.len()) + after.len() + 1);
    BASE64.encode_append(&body, &mut request);
    let body = (request + &after + "}").into_bytes();
    Request { url: url_under(entry, &path), body }
}

/// Sends a signal whose data is the body.
pub fn inngest(entry: &Orchestrator, signal: &str, body: Vec<u8>) -> Request {
    let before = format!(r#"{{"signal":{},"data":"#, json!(signal));
    let body = [before.as_bytes(), &body, b"}"].concat();
    Request { url: url_under(entry, &["v1", "signals"]), body }
}

fn url_under(entry: &Orchestrator, segments: &[&str]) -> Url {
    let mut url = entry.url.clone();
    let mut path = url.path().trim_end_matches('/').to_owned();
    for segment in segments {
        path.push('/');
        path.extend(utf8_percent_encode(segment, SEGMENT));
    }
    url.set_path(&path);
    url
}
