//! What is known of one provider: a row in a table of presets.

use strum::IntoStaticStr;

use super::retries::Retries;
use crate::source::verify::{Provisioning, Source};

/// A provider that an endpoint's `source` can name.
pub struct Preset {
    pub name: &'static str,
    pub provisioning: Provisioning,
    /// Where the secret is found.
    pub setup: &'static str,
    pub evidence: Evidence,
    pub retries: Retries,
    describe: fn() -> Source,
    /// Beside `toleranceSeconds`, which every preset with a timestamp takes.
    settings: &'static [Setting],
}

/// The strongest thing that a preset has been checked against.
#[derive(Clone, Copy, IntoStaticStr)]
pub enum Evidence {
    /// The provider's own package, run in the tests.
    #[strum(to_string = "its package")]
    Sdk,
    /// A signed example that the provider, or the scheme's authors, published.
    #[strum(to_string = "published example")]
    Example,
    /// The provider's documentation or source, read.
    #[strum(to_string = "its docs or source")]
    Docs,
    /// What others who receive its webhooks say.
    #[strum(to_string = "third parties")]
    ThirdParty,
}

/// An option that a config can give beside `preset`.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Setting {
    ToleranceSeconds,
    VerifyToken,
    HeaderPrefix,
    PublicKeyEncoding,
    EndpointId,
    UserId,
    JwksUrl,
}

/// A row. `describe` builds the source, and runs only when the preset is used.
pub const fn preset(
    name: &'static str,
    provisioning: Provisioning,
    evidence: Evidence,
    retries: Retries,
    setup: &'static str,
    describe: fn() -> Source,
) -> Preset {
    Preset { name, provisioning, setup, evidence, retries, describe, settings: &[] }
}

impl Preset {
    /// Names the options that the preset takes.
    pub(super) const fn takes(self, settings: &'static [Setting]) -> Self {
        Self { settings, ..self }
    }

    /// The source, before any option is applied.
    pub fn source(&self) -> Source {
        let Self { name, provisioning, setup, .. } = *self;
        let mut source = Source { name, provisioning, setup: setup.into(), ..(self.describe)() };
        self.retries.cover(&mut source);
        source
    }

    /// The options that the preset takes, as a config spells them.
    pub fn option_names(&self) -> Vec<&'static str> {
        let tolerance = self.source().timestamp().map(|_| Setting::ToleranceSeconds);
        tolerance.into_iter().chain(self.settings.iter().copied()).map(Into::into).collect()
    }
}
