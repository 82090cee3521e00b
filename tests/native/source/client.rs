//! The client's source helpers are made from a list of the presets, which is generated here.

use hookwait::source::catalog::{self, PresetSummary};

use crate::generated;

#[test]
fn the_clients_list_of_presets_is_current() {
    let presets: String = catalog::entries().map(member).collect();
    let text = format!(
        "// Generated from src/source/presets by tests/native/source/client.rs. Do not edit.

/** Each preset and the options that it takes, under the name of its helper. */
export const presets = {{
{presets}}} as const;
"
    );
    generated::assert_current("client/core/generated/presets.ts", &text);
}

fn member(PresetSummary { name, options, required_options, .. }: PresetSummary) -> String {
    let required = match required_options.as_slice() {
        [] => String::new(),
        names => format!("    required: {names:?},\n"),
    };
    let helper = helper_name(name);
    format!("  {helper}: {{\n    name: {name:?},\n    options: {options:?},\n{required}  }},\n")
}

/// The preset's name in camel case.
fn helper_name(preset: &str) -> String {
    // This one was published in lower case.
    if preset == "recall-ai" {
        return "recallai".to_owned();
    }
    let mut words = preset.split('-');
    let first = words.next().unwrap().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}
