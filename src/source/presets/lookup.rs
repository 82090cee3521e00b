//! Finding and listing presets, across every kind.

use super::kinds;
use super::preset::Preset;

static KINDS: &[&[Preset]] = &[
    kinds::ai::PRESETS,
    kinds::banking::PRESETS,
    kinds::billing::PRESETS,
    kinds::code::PRESETS,
    kinds::commerce::PRESETS,
    kinds::crm::PRESETS,
    kinds::documents::PRESETS,
    kinds::email::PRESETS,
    kinds::generic::PRESETS,
    kinds::identity::PRESETS,
    kinds::infrastructure::PRESETS,
    kinds::media::PRESETS,
    kinds::meetings::PRESETS,
    kinds::messaging::PRESETS,
    kinds::payments::PRESETS,
    kinds::queues::PRESETS,
    kinds::screening::PRESETS,
];

/// Every preset, in the order of their names.
pub fn by_name() -> Vec<&'static Preset> {
    let mut presets: Vec<_> = all().collect();
    presets.sort_unstable_by_key(|preset| preset.name);
    presets
}

/// The preset of this name. Case and punctuation do not count, so that `calCom` and `cal.com` are
/// `cal-com`.
pub fn find(name: &str) -> Option<&'static Preset> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|it| !" -_.".contains(*it)).map(|it| it.to_ascii_lowercase())
    }
    all().find(|preset| letters(preset.name).eq(letters(name)))
}

fn all() -> impl Iterator<Item = &'static Preset> {
    KINDS.iter().copied().flatten()
}
