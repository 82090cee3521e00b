//! Sealing what an endpoint stores: secrets under the master key, and URLs under its own data key.
//!
//! A URL is sealed where it enters the object and opened only to be sent. Settling, timeouts, lists
//! and eviction therefore need no key, and a missing one delays callbacks but loses none. The path
//! of a relay's target counts as a URL, and so does a task token.

use crate::base::error::{Error, Result};
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Config;
use crate::model::relay;
use crate::model::seal::{DataKey, MasterKey, url_does_not_open};
use crate::model::settings::Settings;
use crate::model::target::{Run, SealedUrl, Target, TaskToken};

pub fn seal_secret(tx: &Tx, config: &Config, secret: &str) -> Result<String> {
    key_to_seal_with(tx.settings, config)?.seal(tx.host, &config.declared_id, secret)
}

pub fn open_secret(tx: &Tx, sealed: &str) -> Result<String> {
    tx.settings.master_key.get()?.open(&tx.config().declared_id, sealed)
}

/// A target that the edge has sent, in the form in which it is stored.
pub fn admit(tx: &mut Tx, target: Target) -> Result<Target> {
    check_known(tx.settings, &target)?;
    seal(tx, target)
}

/// Fails for an orchestrator that the edge has and this object has yet to get. Its entry decides
/// whether a callback is batched and carries its event, and that is decided once.
pub fn check_known(settings: &Settings, target: &Target) -> Result<()> {
    if matches!(target, Target::Orchestrator { .. }) && target.orchestrator(settings).is_none() {
        return Err(not_reached(&format!("ORCHESTRATORS.{}", target.destination())));
    }
    Ok(())
}

/// The error for a setting that the edge has, and that this object has not.
pub fn not_reached(setting: &str) -> Error {
    Error::unavailable(format!(
        "The latest {setting} has yet to reach this endpoint, which can take 5 minutes after a change"
    ))
}

/// Seals a plain URL, and gives any other target back. The endpoint's first makes its data key.
pub fn seal(tx: &mut Tx, target: Target) -> Result<Target> {
    if is_plain(&target) && stored_key(tx).is_none() {
        let mut config = tx.config().clone();
        add_key(tx, &mut config)?;
        tx.save_config_keeping_version(config)?;
    }
    seal_under(stored_key(tx), target)
}

/// Seals the URLs of a config that is about to be saved.
pub fn seal_definition(tx: &Tx, config: &mut Config) -> Result<()> {
    let mut definition = config.definition.clone();
    for target in definition.targets_mut().filter(|target| is_plain(target)) {
        if current_key(tx.settings, config).is_none() {
            add_key(tx, config)?;
        }
        *target = seal_under(current_key(tx.settings, config).as_ref(), target.clone())?;
    }
    config.definition = definition;
    Ok(())
}

/// The target as a sender needs it.
pub fn open(tx: &Tx, target: &Target) -> Result<Target> {
    let opened = |bound_to: &str, sealed: &str| {
        let text =
            stored_keys(tx).iter().rev().flatten().find_map(|key| key.open(bound_to, sealed));
        text.ok_or_else(url_does_not_open)
    };
    let omit_event = target.omit_event();
    Ok(match target {
        Target::SealedUrl { url: SealedUrl { origin, sealed }, .. } => {
            let text = opened(origin, sealed)?;
            match origin.strip_prefix(relay::PREFIX) {
                Some(name) => Target::Relay { name: name.into(), path: Some(text), omit_event },
                None => Target::Url { url: text, omit_event },
            }
        }
        Target::Orchestrator {
            name, run: Run::StepFunctions(TaskToken::Sealed(sealed)), ..
        } => {
            let run = Run::StepFunctions(TaskToken::Plain(opened(name, sealed)?));
            Target::Orchestrator { name: name.clone(), run, omit_event }
        }
        _ => target.clone(),
    })
}

pub fn is_plain(target: &Target) -> bool {
    plain_text(target).is_some()
}

/// The part of a target that may be a credential, unless it is sealed already.
fn plain_text(target: &Target) -> Option<&str> {
    match target {
        Target::Url { url, .. } => Some(url),
        Target::Relay { path, .. } => path.as_deref(),
        Target::Orchestrator { run: Run::StepFunctions(TaskToken::Plain(token)), .. } => {
            Some(token)
        }
        Target::SealedUrl { .. } | Target::Orchestrator { .. } => None,
    }
}

/// Whether a URL could be sealed under these settings.
pub fn can_seal(settings: &Settings, config: &Config) -> bool {
    current_key(settings, config).is_some() || check_may_add_key(settings, config).is_ok()
}

/// For when the owner gives the endpoint or its secret again, which is how a lost master key is
/// got over. The data key that it sealed is kept, in case it is found.
pub fn replace_lost_key(tx: &Tx, config: &mut Config) -> Result<()> {
    let is_lost = !config.data_keys.is_empty() && current_key(tx.settings, config).is_none();
    if is_lost && can_seal(tx.settings, config) { add_key(tx, config) } else { Ok(()) }
}

fn key_to_seal_with<'a>(settings: &'a Settings, config: &Config) -> Result<&'a MasterKey> {
    let key = settings.master_key.get()?;
    key.fingerprints.check_not_behind(config.rotation.as_ref()).map(|()| key)
}

/// A master key that does not open the endpoint's secret is likely a mistake that will be undone,
/// and what was sealed under it would then be lost.
fn check_may_add_key(settings: &Settings, config: &Config) -> Result<()> {
    let key = key_to_seal_with(settings, config)?;
    config.secrets.iter().try_for_each(|it| key.open(&config.declared_id, &it.sealed).map(drop))
}

fn add_key(tx: &Tx, config: &mut Config) -> Result<()> {
    check_may_add_key(tx.settings, config)?;
    config.data_keys.push(seal_secret(tx, config, &DataKey::generate(tx.host))?);
    Ok(())
}

fn stored_keys<'a>(tx: &'a Tx) -> &'a [Option<DataKey>] {
    let open = |sealed: &String| data_key(tx.settings, tx.config(), sealed);
    tx.state.parsed.data_keys.get_or_init(|| tx.config().data_keys.iter().map(open).collect())
}

fn stored_key<'a>(tx: &'a Tx) -> Option<&'a DataKey> {
    stored_keys(tx).last()?.as_ref()
}

/// As [`stored_key`], of a config that has yet to be saved.
fn current_key(settings: &Settings, config: &Config) -> Option<DataKey> {
    data_key(settings, config, config.data_keys.last()?)
}

fn data_key(settings: &Settings, config: &Config, sealed: &str) -> Option<DataKey> {
    let text = settings.master_key.get().and_then(|key| key.open(&config.declared_id, sealed));
    text.ok().as_deref().map(DataKey::new)
}

fn seal_under(key: Option<&DataKey>, target: Target) -> Result<Target> {
    let Some(text) = plain_text(&target) else { return Ok(target) };
    let origin = target.destination();
    let sealed = key.ok_or_else(url_does_not_open)?.seal(&origin, text)?;
    Ok(match target {
        Target::Orchestrator { name, omit_event, .. } => {
            let run = Run::StepFunctions(TaskToken::Sealed(sealed));
            Target::Orchestrator { name, run, omit_event }
        }
        _ => {
            Target::SealedUrl { url: SealedUrl { origin, sealed }, omit_event: target.omit_event() }
        }
    })
}
