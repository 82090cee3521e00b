//! All that the core asks of the world. `cloudflare` provides it in production, and the tests
//! provide it in virtual time.
//!
//! Methods that take a `Vec<u8>` and return a future must let go of it before they return.
//! WASM memory never shrinks, so no large body stays in it across an await.

use std::ops::Range;

use serde_json::{Value, json};

use super::allowance::Allowance;
use super::limits::INGEST_SLICE_NS;

/// What synchronous code may use.
pub trait Host {
    /// Milliseconds since 1970. In production it moves only after I/O.
    fn now(&self) -> i64;
    /// Fills `bytes` from a source that is fit for secrets.
    fn fill_random(&self, bytes: &mut [u8]);
    /// Writes one line to the deployment's log. Use [`log`] to build it.
    fn write_log(&self, line: &str);

    /// How much work one slice of ingest does. With less, a small fan-out takes several turns too.
    fn slice_ns(&self) -> i64 {
        INGEST_SLICE_NS
    }
}

/// What asynchronous code may use besides. Each role's own trait adds to it.
pub trait Runtime: Host + 'static {
    /// Waits for `ms`. Dropping the future cancels the timer.
    fn sleep(&self, ms: i64) -> impl Future<Output = ()>;
    /// The long polls that this isolate holds, for its edge and all of its objects.
    fn long_polls(&self) -> Allowance;
}

/// Bytes that the runtime holds, copied in only while synchronous code needs them.
pub trait Bytes: 'static {
    /// How many there are.
    fn size(&self) -> usize;
    /// Copies a range in.
    fn read(&self, range: Range<usize>) -> Vec<u8>;

    /// Copies them all in.
    fn read_all(&self) -> Vec<u8> {
        self.read(0..self.size())
    }
}

impl Bytes for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.get(range).unwrap_or_default().to_vec()
    }
}

/// Random bytes that are fit for a secret or a nonce.
pub fn random<const N: usize>(host: &dyn Host) -> [u8; N] {
    let mut bytes = [0; N];
    host.fill_random(&mut bytes);
    bytes
}

/// Logs one JSON line. `fields` is an object, and never holds a payload or a secret.
pub fn log(host: &dyn Host, level: &str, event: &str, mut fields: Value) {
    if let Some(fields) = fields.as_object_mut() {
        fields.insert("level".into(), json!(level));
        fields.insert("event".into(), json!(event));
    }
    host.write_log(&fields.to_string());
}

/// Gives `work` a time limit. `None` if it has not finished after `ms`.
pub async fn within<T>(
    runtime: &impl Runtime,
    ms: i64,
    work: impl Future<Output = T>,
) -> Option<T> {
    use futures_util::future::{Either, select};
    match select(std::pin::pin!(work), std::pin::pin!(runtime.sleep(ms))).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}
