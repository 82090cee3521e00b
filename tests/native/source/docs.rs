//! `docs/providers.md` ends in tables that are made from the presets.

use hookwait::base::time::format_duration;
use hookwait::source::catalog::{self, PresetSummary};

use crate::generated::{self, REGENERATE};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/providers.md");

#[test]
fn the_table_of_providers_is_current() {
    let marker = format!("<!-- The rest is made from src/source/presets by: {REGENERATE} -->\n");
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (prose, _) = page.split_once(&marker).unwrap();
    generated::assert_current("docs/providers.md", &format!("{prose}{marker}{}", tables()));
}

fn tables() -> String {
    let presets: String = catalog::entries().map(preset_row).collect();
    let filters: String = catalog::entries().filter_map(filter_row).collect();
    format!(
        "
## Presets

| Preset | Where the secret is | What the signature covers | What identifies a duplicate | Retries | Rests on |
|---|---|---|---|---|---|
{presets}
## Final statuses

A waiter with [its own URL](sources.md#progress-reports) and no `filter` gets this one.

| Preset | Filter |
|---|---|
{filters}"
    )
}

fn preset_row(preset: PresetSummary) -> String {
    let retries = retries(&preset);
    let window = preset.window_ms.map(|ms| format!(", for {}", format_duration(ms)));
    let PresetSummary { name, secret, proof, duplicates, evidence, .. } = preset;
    let duplicates = duplicates + &window.unwrap_or_default();
    format!("| `{name}` | {secret} | {proof} | {duplicates} | {retries} | {evidence} |\n")
}

fn retries(preset: &PresetSummary) -> String {
    let afresh = if preset.signed_afresh { ", signed afresh" } else { "" };
    match preset.retries_ms {
        Some(0) => "none".to_owned(),
        Some(ms) => format_duration(ms) + afresh,
        None => format!("length not known{afresh}"),
    }
}

fn filter_row(preset: PresetSummary) -> Option<String> {
    Some(format!("| `{}` | `{}` |\n", preset.name, preset.final_status_filter?.replace('|', "\\|")))
}
