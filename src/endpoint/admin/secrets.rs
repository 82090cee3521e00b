//! An endpoint's secrets: set, rotated, sealed, and handed to the edge.

use serde_json::Value;

use super::delete;
use crate::base::digest::constant_time_eq;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::SECRETS;
use crate::base::runtime::random;
use crate::base::time::format_date_in_words;
use crate::endpoint::sealing::{self, open_secret as open, seal_secret as seal};
use crate::endpoint::store::config::{Config, Secret, Status};
use crate::endpoint::store::{Table, Tx};
use crate::endpoint::waiters::quota;
use crate::endpoint::{ids, tally};
use crate::model::api::{Always, Date, SecretChange};
use crate::model::checks::check_secret;
use crate::model::messages::endpoint::{
    ActiveVerifier, Command, Definition, Resealing, VerifierState,
};
use crate::model::seal::url_does_not_open;
use crate::source::{Provisioning, Source};

/// The one option of a source that is itself a secret. It is sealed where it stands.
const SECRET_OPTION: &str = "verifyToken";

/// Refuses a PUT whose first secret looks like a slip, before the endpoint is registered. One that
/// is stored already is not judged, so a file that has been applied can be applied again.
pub fn check_first(tx: &Tx, command: &Command) -> Result<()> {
    match command {
        Command::Put { definition, secret: Some(secret), .. } if tx.config().secrets.is_empty() => {
            check_pasted(&Source::parse(&definition.source).map_err(Error::unavailable)?, secret)
        }
        _ => Ok(()),
    }
}

fn check_pasted(source: &Source, secret: &str) -> Result<()> {
    source.slip_in(secret).map_or(Ok(()), |problem| Err(Error::invalid("secret", problem)))
}

/// A PUT's part: it may set the first secret, but never replace one, so that a file which is
/// applied again cannot undo a rotation.
pub fn define(
    tx: &Tx,
    config: &mut Config,
    mut definition: Definition,
    secret: Option<String>,
) -> Result<()> {
    let source = Source::parse(&definition.source).map_err(Error::unavailable)?;
    if let Some(Value::String(token)) = definition.source.get_mut(SECRET_OPTION) {
        let stored = config.definition.source.get(SECRET_OPTION).and_then(Value::as_str);
        *token = match stored.filter(|sealed| holds(tx, sealed, token)) {
            Some(sealed) => sealed.to_owned(),
            None => seal(tx, config, token)?,
        };
    }
    let was_verified = tx.config().exists() && !tx.state.parsed.source()?.own_urls_only();
    let loses_secret = !source.needs_secret() && !config.secrets.is_empty();
    // Another partition may have some, or get one before the change reaches it.
    let may_have_waiters =
        || Ok::<_, Error>(tx.config().last_partition() > 0 || quota::live_waiters(tx)? > 0);
    let exposes_waiters = source.own_urls_only() && was_verified && may_have_waiters()?;
    if loses_secret || exposes_waiters {
        return Err(Error::invalid(
            "source",
            "would stop this endpoint checking what it checks now. Delete the endpoint first, \
             or create another",
        ));
    }
    let changes_kind =
        tx.config().exists() && tx.state.parsed.source()?.is_approval() != source.is_approval();
    if changes_kind && may_have_waiters()? {
        return Err(Error::invalid(
            "source",
            "cannot change to or from approval while waiters are live, or on a partitioned \
             endpoint. Create another endpoint",
        ));
    }
    let is_new_source = definition.source != config.definition.source;
    match (config.secrets.first(), secret) {
        (None, Some(secret)) => {
            config.secrets = vec![Secret { sealed: seal(tx, config, &secret)?, until: None }];
        }
        (Some(stored), Some(secret)) if !same(&open(tx, &stored.sealed)?, &secret) => {
            return Err(Error::invalid(
                "secret",
                "differs from the stored one. Leave it out, or replace the stored one with \
                 PUT .../secret or POST .../rotate-secret",
            ));
        }
        (Some(stored), None)
            if is_new_source && source.key(&open(tx, &stored.sealed)?).is_err() =>
        {
            return Err(Error::invalid(
                "source",
                "cannot use the stored secret. Set one that it can use with PUT .../secret \
                 first, or create another endpoint",
            ));
        }
        _ => {}
    }
    definition.targets_mut().try_for_each(|target| sealing::check_known(tx.settings, target))?;
    seal_definition(tx, config, definition)
}

/// Gives the config this definition, with its targets as they are stored.
pub(super) fn seal_definition(tx: &Tx, config: &mut Config, definition: Definition) -> Result<()> {
    config.definition = definition;
    sealing::replace_lost_key(tx, config)?;
    sealing::seal_definition(tx, config)
}

/// Takes the sealed option out of a source that goes to another partition, which verifies nothing.
pub(super) fn withhold_option(source: &mut Value) {
    source.get_mut(SECRET_OPTION).into_iter().for_each(|token| *token = "withheld".into());
}

/// With no `given` secret, makes one and returns it.
pub fn set(tx: &mut Tx, given: Option<String>, overlap_ms: i64) -> Result<SecretChange> {
    let parsed = tx.parsed_config();
    let source = parsed.source()?;
    let generated = match given {
        Some(_) => None,
        // The provider would never sign with it, and all of its events would be refused.
        None if source.provisioning() == Provisioning::Provider => None,
        None => source.generate_secret(&random(tx.host)),
    };
    let secret = given.as_ref().or(generated.as_ref()).ok_or_else(|| {
        Error::invalid(
            "secret",
            "cannot be generated for this source: its provider chooses it. Set the one that the \
             provider gives you",
        )
    })?;
    check_secret(source, secret)?;
    check_pasted(source, secret)?;

    let mut config = parsed.config.clone();
    // Dropping this same secret first makes a repeated request change nothing.
    config.secrets.retain(|stored| overlap_ms > 0 && !holds(tx, &stored.sealed, secret));
    if config.secrets.len() >= SECRETS {
        let first_expiry = config.secrets.iter().filter_map(|it| it.until).min();
        return Err(Code::InvalidRequest.error(format!(
            "This endpoint already accepts {SECRETS} secrets, which is the most that it can. Have \
             the earlier ones stop at once, or wait until {}, when one of them expires.",
            format_date_in_words(first_expiry.unwrap_or(tx.now))
        )));
    }
    for earlier in &mut config.secrets {
        let problem = "cannot keep a secret that HOOKWAIT_MASTER_KEY does not open: pass 0";
        open(tx, &earlier.sealed)
            .map_err(|_| Error::invalid("previousSecretTtlSeconds", problem))?;
        earlier.until.get_or_insert(tx.now + overlap_ms);
    }
    let previous_secret_expires_at = config.secrets.first().and_then(|it| it.until).map(Date);
    config.secrets.insert(0, Secret { sealed: seal(tx, &config, secret)?, until: None });
    sealing::replace_lost_key(tx, &mut config)?;
    tx.save_config(Config { updated_at: tx.now, ..config.without_offer() })?;
    tally::note_mended(tx);
    Ok(SecretChange {
        id: ids::endpoint(tx)?,
        secret_set: Always,
        secret: generated,
        previous_secret_expires_at,
    })
}

/// Anyone who knows the URL can offer a secret, so it verifies nothing until it is confirmed.
pub fn hold_offered(tx: &mut Tx, secret: &str) -> Result<()> {
    let mut config = tx.config().clone();
    match &config.offered_secret {
        None => config.offered_secret = Some(seal(tx, &config, secret)?),
        Some(held) if config.is_offer_contested || holds(tx, held, secret) => return Ok(()),
        Some(_) => config.is_offer_contested = true,
    }
    // The verifier is unchanged, so its version stays: offers cannot make deliveries wait.
    tx.save_config_keeping_version(config)
}

/// `None` if different secrets were offered. One may be a stranger's, so all are dropped.
pub fn confirm(tx: &mut Tx) -> Result<Option<SecretChange>> {
    let sealed = tx.config().offered_secret.as_ref().ok_or_else(|| {
        Error::invalid("secret", "none has been offered. Have the provider send it again")
    })?;
    if tx.config().is_offer_contested {
        return tx.save_config_keeping_version(tx.config().clone().without_offer()).map(|()| None);
    }
    let secret = Some(open(tx, sealed)?);
    Ok(Some(SecretChange { secret: secret.clone(), ..set(tx, secret, 0)? }))
}

/// Runs before every operation, and changes the version: an edge that still holds an expired
/// secret is then told that it is stale.
pub fn drop_expired(tx: &mut Tx) -> Result<()> {
    let now = tx.now;
    let is_live = |secret: &Secret| secret.until.is_none_or(|until| until > now);
    if tx.config().secrets.iter().all(is_live) {
        return Ok(());
    }
    let mut config = tx.config().clone();
    config.secrets.retain(is_live);
    tx.save_config(config)
}

/// Seals all that the master key seals again, provided that it is the one that the caller means.
pub fn reseal(tx: &mut Tx, key: &str) -> Result<Resealing> {
    let keys = &tx.settings.master_key.get()?.fingerprints;
    if keys.current != key {
        return Err(sealing::not_reached("HOOKWAIT_MASTER_KEY"));
    }
    keys.check_not_behind(tx.config().rotation.as_ref())?;
    if tx.state.is_blank {
        return Ok(Resealing { has_secrets: false, may_have_records: false });
    }
    let mut config = tx.config().clone();
    if keys.previous.is_some() {
        config.rotation = Some(keys.clone());
    }
    let again = |sealed: &str| seal(tx, tx.config(), &open(tx, sealed)?);
    let mut secrets: Vec<_> = config.secrets.iter_mut().map(|it| &mut it.sealed).collect();
    secrets.extend(&mut config.offered_secret);
    let is_first = config.kin.partition == 0;
    if is_first && let Some(Value::String(token)) = config.definition.source.get_mut(SECRET_OPTION)
    {
        secrets.push(token);
    }
    let has_secrets = is_first && !secrets.is_empty();
    for secret in secrets {
        *secret = again(secret)?;
    }
    // An earlier data key was given up when the next was made, and need not open.
    let mut is_needed = config.status != Status::Absent || delete::is_owing(tx)?;
    for data_key in config.data_keys.iter_mut().rev() {
        match again(data_key) {
            Ok(sealed) => *data_key = sealed,
            Err(_) if is_needed => return Err(url_does_not_open()),
            Err(_) => {}
        }
        is_needed = false;
    }
    let may_have_records = config.status != Status::Absent
        || tx.first_row(Table::Waiters)?.is_some()
        || tx.first_row(Table::Deliveries)?.is_some()
        || tx.first_row(Table::Callbacks)?.is_some();
    tx.save_config_keeping_version(config).map(|()| Resealing { has_secrets, may_have_records })
}

pub fn verifier_state(tx: &Tx) -> Result<VerifierState> {
    let config = tx.config();
    let active = (config.status == Status::Active).then(|| {
        Ok::<_, Error>(ActiveVerifier {
            source: unsealed_source(tx)?,
            secrets: config.secrets.iter().map(|it| open(tx, &it.sealed)).collect::<Result<_>>()?,
            url_nonce: config.url_nonce.clone(),
            first_waiter: config.first_waiter,
            partition: config.definition.partition.clone(),
            secrets_until: match config.last_partition() {
                0 => Vec::new(),
                _ => config.secrets.iter().map(|it| it.until).collect(),
            },
        })
    });
    Ok(VerifierState { version: config.version, active: active.transpose()? })
}

pub fn unsealed_source(tx: &Tx) -> Result<Value> {
    let mut source = tx.config().definition.source.clone();
    if let Some(Value::String(token)) = source.get_mut(SECRET_OPTION) {
        *token = open(tx, token)?;
    }
    Ok(source)
}

/// False for a value that does not open, so that one under a lost key can be replaced.
fn holds(tx: &Tx, sealed: &str, secret: &str) -> bool {
    open(tx, sealed).is_ok_and(|stored| same(&stored, secret))
}

fn same(a: &str, b: &str) -> bool {
    constant_time_eq(a.as_bytes(), b.as_bytes())
}
