//! The runtime's own hashing and signature checks, several times faster than WASM. It is
//! `node:crypto` and not WebCrypto because it is synchronous: a body then never waits in WASM's memory.

use wasm_bindgen::prelude::*;

use crate::base::limits::KIB;

/// Below these, the call costs more than it saves. Node's HMAC sets up a stream each time.
const HASH_BYTES: usize = 3 * KIB;
const HMAC_BYTES: usize = 6 * KIB;

#[wasm_bindgen]
extern "C" {
    type Crypto;
    #[wasm_bindgen(js_namespace = process, js_name = getBuiltinModule, catch)]
    fn builtin_module(name: &str) -> Result<Crypto, JsValue>;
    #[wasm_bindgen(method, js_name = createHash, catch)]
    fn create_hash(this: &Crypto, algorithm: &str) -> Result<Hasher, JsValue>;
    #[wasm_bindgen(method, js_name = createHmac, catch)]
    fn create_hmac(this: &Crypto, algorithm: &str, key: &[u8]) -> Result<Hasher, JsValue>;
    #[wasm_bindgen(method, js_name = createVerify, catch)]
    fn create_verify(this: &Crypto, algorithm: &str) -> Result<Hasher, JsValue>;

    type Hasher;
    #[wasm_bindgen(method, catch)]
    fn update(this: &Hasher, bytes: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn digest(this: &Hasher) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn verify(this: &Hasher, key: &str, signature: &[u8]) -> Result<JsValue, JsValue>;
}

thread_local! {
    static CRYPTO: Option<Crypto> = builtin_module("node:crypto").ok();
}

/// `None` when WASM should do it instead. `algorithm` is as Node names it.
pub fn native_hash(algorithm: &str, parts: &[&[u8]]) -> Option<Vec<u8>> {
    digest(parts, HASH_BYTES, |crypto| crypto.create_hash(algorithm))
}

/// `None` when WASM should do it instead. `algorithm` is as Node names it.
pub fn native_hmac(algorithm: &str, key: &[u8], parts: &[&[u8]]) -> Option<Vec<u8>> {
    digest(parts, HMAC_BYTES, |crypto| crypto.create_hmac(algorithm, key))
}

/// Whether `signature` is the key's, by RSA with PKCS #1 v1.5, or by ECDSA in DER. `None` when the
/// runtime cannot say, and WASM should.
pub fn native_verify(hash: &str, pem: &str, parts: &[&[u8]], signature: &[u8]) -> Option<bool> {
    fed(parts, |crypto| crypto.create_verify(hash))?.verify(pem, signature).ok()?.as_bool()
}

/// `None` for a message of less than `least_bytes`.
fn digest(
    parts: &[&[u8]],
    least_bytes: usize,
    start: impl Fn(&Crypto) -> Result<Hasher, JsValue>,
) -> Option<Vec<u8>> {
    if parts.iter().map(|part| part.len()).sum::<usize>() < least_bytes {
        return None;
    }
    fed(parts, start)?.digest().ok()
}

/// `None` in a deployment that has turned Node compatibility off.
fn fed(parts: &[&[u8]], start: impl Fn(&Crypto) -> Result<Hasher, JsValue>) -> Option<Hasher> {
    let hasher = CRYPTO.with(|crypto| start(crypto.as_ref()?).ok())?;
    parts.iter().try_for_each(|part| hasher.update(part)).ok().map(|()| hasher)
}
