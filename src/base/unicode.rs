//! Unicode normalisation. The Worker asks the runtime, which spares the bundle the tables.

/// `text` in normal form KD.
pub fn nfkd(text: &str) -> String {
    #[cfg(target_arch = "wasm32")]
    return js_sys::JsString::from(text).normalize("NFKD").into();
    #[cfg(not(target_arch = "wasm32"))]
    return icu_normalizer::DecomposingNormalizerBorrowed::new_nfkd().normalize(text).into_owned();
}
