//! Keeps the files that are generated from the Rust code current.

use std::{env, fs, path::Path};

/// The command that rewrites every generated file.
pub const REGENERATE: &str = "npm run generate";

/// Asserts that the file at `path`, from the repository's root, holds `text`, or writes it when
/// `HOOKWAIT_UPDATE_DOCS` is set. End the calling test's name in `is_current`, so that
/// [`REGENERATE`] runs it.
pub fn assert_current(path: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("HOOKWAIT_UPDATE_DOCS").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
    }
    // Git may check a file out with Windows line endings.
    let held = fs::read_to_string(&file).unwrap_or_default().replace("\r\n", "\n");
    assert!(held == text, "{path} is stale. Run: {REGENERATE}");
}
