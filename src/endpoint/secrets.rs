//! An endpoint's secrets: set, rotated, sealed, and handed to the edge.

use serde::Serialize;
use serde_json::Value;

use super::Tx;
use super::state::{Config, Secret, Status};
use crate::base::digest::constant_time_eq;
use crate::base::error::{Error, Result};
use crate::base::limits::SECRETS;
use crate::base::runtime::random;
use crate::base::time::format_date;
use crate::model::checks::check_secret;
use crate::model::messages::endpoint::{ActiveVerifier, Definition, VerifierState};
use crate::source::Source;

/// The one option of a source that is itself a secret. It is sealed where it stands.
const SECRET_OPTION: &str = "verifyToken";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SecretSet {
    id: String,
    secret_set: bool,
    /// Only when the caller does not have it already.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_secret_expires_at: Option<String>,
}

impl Tx<'_> {
    /// A PUT's part: it may set the first secret, but never replace one, so that a file which is
    /// applied again cannot undo a rotation.
    pub(super) fn define(
        &self,
        config: &mut Config,
        mut definition: Definition,
        secret: Option<String>,
    ) -> Result<()> {
        let source = Source::parse(&definition.source).map_err(Error::unavailable)?;
        if let Some(Value::String(token)) = definition.source.get_mut(SECRET_OPTION) {
            let stored = config.definition.source.get(SECRET_OPTION).and_then(Value::as_str);
            *token = match stored.filter(|sealed| self.holds(sealed, token)) {
                Some(sealed) => sealed.to_owned(),
                None => self.seal(config, token)?,
            };
        }
        let was_verified = self.config().exists() && !self.state.setup.source()?.own_urls_only();
        let loses_secret = !source.needs_secret() && !config.secrets.is_empty();
        let exposes_waiters = source.own_urls_only() && was_verified && self.live_waiters()? > 0;
        if loses_secret || exposes_waiters {
            return Err(Error::invalid(
                "source",
                "would stop this endpoint checking what it checks now. Delete the endpoint first, \
                 or create another",
            ));
        }
        let is_new_source = definition.source != config.definition.source;
        match (config.secrets.first(), secret) {
            (None, Some(secret)) => {
                config.secrets = vec![Secret { sealed: self.seal(config, &secret)?, until: None }];
            }
            (Some(stored), Some(secret)) if !same(&self.open(&stored.sealed)?, &secret) => {
                return Err(Error::invalid(
                    "secret",
                    "differs from the stored one. Leave it out, or replace the stored one with \
                     PUT .../secret or POST .../rotate-secret",
                ));
            }
            (Some(stored), None)
                if is_new_source && source.key(&self.open(&stored.sealed)?).is_err() =>
            {
                return Err(Error::invalid(
                    "source",
                    "cannot use the stored secret. Set one that it can use with PUT .../secret \
                     first, or create another endpoint",
                ));
            }
            _ => {}
        }
        config.definition = definition;
        Ok(())
    }

    /// With no `given` secret, makes one and returns it.
    pub(super) fn set_secret(
        &mut self,
        given: Option<String>,
        overlap_ms: i64,
    ) -> Result<SecretSet> {
        let setup = self.setup();
        let source = setup.source()?;
        let generated = match given {
            Some(_) => None,
            None => source.generate_secret(&random(self.host)),
        };
        let secret = given.as_ref().or(generated.as_ref()).ok_or_else(|| {
            Error::invalid(
                "secret",
                "cannot be generated for this source: only its provider can issue one",
            )
        })?;
        check_secret(source, secret)?;

        let mut config = setup.config.clone();
        // Dropping this same secret first makes a repeated request change nothing.
        config.secrets.retain(|stored| overlap_ms > 0 && !self.holds(&stored.sealed, secret));
        if config.secrets.len() >= SECRETS {
            let problem =
                format!("{SECRETS} secrets verify already: wait for one to expire, or pass 0");
            return Err(Error::invalid("previousSecretTtlSeconds", problem));
        }
        for earlier in &mut config.secrets {
            earlier.until.get_or_insert(self.now + overlap_ms);
        }
        let previous_secret_expires_at =
            config.secrets.first().and_then(|it| it.until).map(format_date);
        config.secrets.insert(0, Secret { sealed: self.seal(&config, secret)?, until: None });
        self.save_config(Config { updated_at: self.now, ..config.without_offer() })?;
        Ok(SecretSet {
            id: self.endpoint_id()?,
            secret_set: true,
            secret: generated,
            previous_secret_expires_at,
        })
    }

    /// Anyone who knows the URL can offer a secret, so it verifies nothing until it is confirmed.
    pub(super) fn hold_offered_secret(&mut self, secret: &str) -> Result<()> {
        let mut config = self.config().clone();
        match &config.offered_secret {
            None => config.offered_secret = Some(self.seal(&config, secret)?),
            Some(held) if config.is_offer_contested || self.holds(held, secret) => return Ok(()),
            Some(_) => config.is_offer_contested = true,
        }
        // The verifier is unchanged, so its version stays: offers cannot make deliveries wait.
        self.store_config(config)
    }

    /// `None` if different secrets were offered. One may be a stranger's, so all are dropped.
    pub(super) fn confirm_secret(&mut self) -> Result<Option<SecretSet>> {
        let sealed = self.config().offered_secret.as_ref().ok_or_else(|| {
            Error::invalid("secret", "none has been offered. Have the provider send it again")
        })?;
        if self.config().is_offer_contested {
            return self.store_config(self.config().clone().without_offer()).map(|()| None);
        }
        let secret = Some(self.open(sealed)?);
        Ok(Some(SecretSet { secret: secret.clone(), ..self.set_secret(secret, 0)? }))
    }

    /// Runs before every operation, and changes the version: an edge that still holds an expired
    /// secret is then told that it is stale.
    pub(super) fn drop_expired_secrets(&mut self) -> Result<()> {
        let now = self.now;
        let is_live = |secret: &Secret| secret.until.is_none_or(|until| until > now);
        if self.config().secrets.iter().all(is_live) {
            return Ok(());
        }
        let mut config = self.config().clone();
        config.secrets.retain(is_live);
        self.save_config(config)
    }

    /// Returns whether there was anything to seal again.
    pub(super) fn reseal(&mut self) -> Result<bool> {
        let mut config = self.config().clone();
        let mut sealed: Vec<&mut String> =
            config.secrets.iter_mut().map(|it| &mut it.sealed).collect();
        sealed.extend(&mut config.offered_secret);
        if let Some(Value::String(token)) = config.definition.source.get_mut(SECRET_OPTION) {
            sealed.push(token);
        }
        if sealed.is_empty() {
            return Ok(false);
        }
        for value in sealed {
            *value = self.seal(self.config(), &self.open(value)?)?;
        }
        self.store_config(config).map(|()| true)
    }

    pub(super) fn verifier_state(&self) -> Result<VerifierState> {
        let config = self.config();
        let active = (config.status == Status::Active).then(|| {
            Ok::<_, Error>(ActiveVerifier {
                source: self.unsealed_source()?,
                secrets: config
                    .secrets
                    .iter()
                    .map(|it| self.open(&it.sealed))
                    .collect::<Result<_>>()?,
                url_nonce: config.url_nonce.clone(),
                first_waiter: config.first_waiter,
            })
        });
        Ok(VerifierState { version: config.version, active: active.transpose()? })
    }

    pub(super) fn unsealed_source(&self) -> Result<Value> {
        let mut source = self.config().definition.source.clone();
        if let Some(Value::String(token)) = source.get_mut(SECRET_OPTION) {
            *token = self.open(token)?;
        }
        Ok(source)
    }

    fn seal(&self, config: &Config, secret: &str) -> Result<String> {
        self.settings.master_key.get()?.seal(self.host, &config.declared_id, secret)
    }

    fn open(&self, sealed: &str) -> Result<String> {
        self.settings.master_key.get()?.open(&self.config().declared_id, sealed)
    }

    /// False for a value that does not open, so that one under a lost key can be replaced.
    fn holds(&self, sealed: &str, secret: &str) -> bool {
        self.open(sealed).is_ok_and(|stored| same(&stored, secret))
    }
}

fn same(a: &str, b: &str) -> bool {
    constant_time_eq(a.as_bytes(), b.as_bytes())
}
