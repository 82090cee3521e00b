//! What is known of one provider: a row in a table of presets.

use strum::IntoStaticStr;

use super::given::{Given, Setting};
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
    /// The options that a config must give.
    pub required: &'static [Setting],
    describe: Describe,
    /// Beside `toleranceSeconds`, which every preset with a timestamp takes.
    settings: &'static [Setting],
}

#[derive(Clone, Copy)]
enum Describe {
    Alone(fn() -> Source),
    From(fn(&Given) -> Source),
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

/// A row. `describe` builds the source, and runs only when the preset is used.
pub const fn preset(
    name: &'static str,
    provisioning: Provisioning,
    evidence: Evidence,
    retries: Retries,
    setup: &'static str,
    describe: fn() -> Source,
) -> Preset {
    Preset {
        name,
        provisioning,
        setup,
        evidence,
        retries,
        required: &[],
        describe: Describe::Alone(describe),
        settings: &[],
    }
}

/// The row of a provider that signs for all its customers with the same keys. It cannot be used
/// without the `required` options, which name the user's account.
pub const fn pinned(
    name: &'static str,
    provisioning: Provisioning,
    evidence: Evidence,
    retries: Retries,
    setup: &'static str,
    required: &'static [Setting],
    describe: fn(&Given) -> Source,
) -> Preset {
    let row = preset(name, provisioning, evidence, retries, setup, Source::default);
    Preset { required, describe: Describe::From(describe), ..row }
}

impl Preset {
    /// Names the options that the preset takes.
    pub(super) const fn takes(self, settings: &'static [Setting]) -> Self {
        Self { settings, ..self }
    }

    /// The source, before any option is applied.
    pub fn source(&self) -> Source {
        self.source_from(&Given::default())
    }

    /// The source for one account, before the options that any preset may take are applied.
    pub fn source_from(&self, given: &Given) -> Source {
        let described = match self.describe {
            Describe::Alone(describe) => describe(),
            Describe::From(describe) => describe(given),
        };
        let Self { name, provisioning, setup, .. } = *self;
        let mut source = Source { name, provisioning, setup: setup.into(), ..described };
        self.retries.cover(&mut source);
        source
    }

    /// The options that the preset takes, as a config spells them.
    pub fn option_names(&self) -> Vec<&'static str> {
        let tolerance = self.source().timestamp().map(|_| Setting::ToleranceSeconds);
        tolerance.iter().chain(self.required).chain(self.settings).map(Into::into).collect()
    }
}
