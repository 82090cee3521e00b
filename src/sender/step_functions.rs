//! Ending a task of AWS Step Functions: the signed call, and what each of AWS's errors means.

use std::time::{Duration, UNIX_EPOCH};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::runtime::Call;
use super::signing::USER_AGENT;
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::model::aws::AwsAccess;
use crate::model::messages::sender::Verdict;

/// Longer than any name that AWS gives an error.
const ERROR_NAME_CHARS: usize = 64;

/// All that is read of a callback's body.
#[derive(Deserialize)]
struct Ending {
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    name: String,
}

/// The callback's body becomes the task's output, or the cause of an error that `Catch` can name.
pub fn call(
    url: &Url,
    access: &AwsAccess,
    task_token: &str,
    body: &[u8],
    now: i64,
) -> Result<Call> {
    let text = String::from_utf8_lossy(body);
    let (action, request) = match serde_json::from_str::<Ending>(&text)?.error {
        None => ("SendTaskSuccess", json!({ "taskToken": task_token, "output": text })),
        Some(Failure { name }) => {
            ("SendTaskFailure", json!({ "taskToken": task_token, "error": name, "cause": text }))
        }
    };
    let body = serde_json::to_vec(&request)?;
    let mut headers = Headers::from([
        ("content-type".into(), "application/x-amz-json-1.0".into()),
        ("user-agent".into(), USER_AGENT.into()),
        ("x-amz-target".into(), format!("AWSStepFunctions.{action}")),
    ]);
    // The signer's own error could quote a credential.
    let unsigned = || Error::unavailable("The call to AWS could not be signed");
    headers.extend(signature(url, &headers, &body, access, now).ok_or_else(unsigned)?);
    Ok(Call::Aws { url: url.to_string(), headers, body })
}

/// The headers that Signature Version 4 adds.
fn signature(
    url: &Url,
    headers: &Headers,
    body: &[u8],
    access: &AwsAccess,
    now: i64,
) -> Option<Headers> {
    let AwsAccess { region, access_key_id, secret_access_key, session_token } = access;
    let identity =
        Credentials::new(access_key_id, secret_access_key, session_token.clone(), None, "").into();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("states")
        .time(UNIX_EPOCH + Duration::from_millis(now.try_into().ok()?))
        .settings(SigningSettings::default())
        .build();
    let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let request = SignableRequest::new("POST", url.as_str(), headers, SignableBody::Bytes(body));
    let signed = sign(request.ok()?, &params.ok()?.into()).ok()?;
    Some(signed.output().headers().map(|(name, value)| (name.into(), value.into())).collect())
}

/// Nearly every error is a 400, throttling too, so only its name tells them apart. Its message is
/// never shown, since that can quote the task token, the output or the session token.
pub fn verdict(status: u16, error_type: &str) -> Verdict {
    // AWS's JSON protocol allows `namespace#Name:detail`.
    let name = error_type.split(':').next().and_then(|it| it.rsplit('#').next());
    let is_name = |it: &&str| it.len() <= ERROR_NAME_CHARS && it.chars().all(char::is_alphanumeric);
    let name = name.filter(is_name).unwrap_or_default();
    let error = format!("HTTP {status} {name}").trim_end().to_owned();
    match name {
        "TaskTimedOut" | "TaskDoesNotExist" => {
            Verdict::NoSuchRun { error: format!("{error}: the task has ended already") }
        }
        "InvalidToken" => Verdict::Final {
            error: format!("{error}: check that the token is whole, and is from this region"),
        },
        "InvalidOutput" | "ValidationException" => Verdict::Final { error },
        _ => Verdict::retry(error),
    }
}
