//! Putting new paths in a waiter's match.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Limit, Result};
use crate::base::sql::FAR;
use crate::endpoint::room::remove;
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::waiters::match_keys;
use crate::event::{Json, Path};
use crate::model::checks::check_paths_are_kept;
use crate::model::messages::endpoint::{RawJson, Rematch};
use crate::model::partition::Partitioning;

/// What a rematch makes of a set of match paths.
pub enum Renamed {
    /// It is not meant: it has none of the old paths, or no path at all.
    NotMeant,
    /// Two of them would become one, and then one of the values would go unchecked.
    Clashes,
    /// The path to read in place of each, in the same order.
    To(Vec<Path>),
}

/// Works that out for these paths.
pub fn of<'a>(request: &Rematch, paths: impl Iterator<Item = &'a Path> + Clone) -> Renamed {
    let rename = &request.rename;
    if !paths.clone().any(|path| rename.is_empty() || rename.contains_key(path)) {
        return Renamed::NotMeant;
    }
    let new: Vec<_> = paths.map(|path| rename.get(path).unwrap_or(path).clone()).collect();
    if BTreeSet::from_iter(&new).len() < new.len() { Renamed::Clashes } else { Renamed::To(new) }
}

/// Refuses, before any waiter is changed, paths that a create would be refused.
///
/// A shape whose waiters all move gives up its slot, so an endpoint at its limit can still be
/// mended. Until they have moved, it is past the limit by that shape.
pub fn check(tx: &mut Tx, request: &Rematch) -> Result<()> {
    check_paths_are_kept(tx.state.parsed.source()?, "rename", request.rename.values())?;
    if let Some(Partitioning { by, .. }) = &tx.config().definition.partition
        && request.rename.get(by).is_some_and(|new| new != by)
    {
        let problem = format!(
            "the endpoint is partitioned by {by}, so an event that lacks it never reaches its \
             waiter. Resolve the waiters with their events, and create another endpoint"
        );
        return Err(Error::invalid("rename", problem));
    }
    remove::unused_shapes(tx)?;
    let before: BTreeSet<_> =
        tx.state.shapes.iter().map(|it| BTreeSet::from_iter(it.paths.clone())).collect();
    let mut after = if request.tag.is_some() { before.clone() } else { BTreeSet::new() };
    after.extend(before.iter().map(|paths| match of(request, paths.iter()) {
        Renamed::To(new) => BTreeSet::from_iter(new),
        Renamed::NotMeant | Renamed::Clashes => paths.clone(),
    }));
    let limit = *tx.settings.shapes.get()?;
    if after.len() as i64 > limit && !after.is_subset(&before) {
        return Err(Limit::Shapes.error(format!(
            "This endpoint's live waiters would use more than {limit} distinct sets of match \
             paths. Mend all the waiters that have the path, whatever their tags, or raise \
             WEBHOOK_WAITER_MAX_SHAPES."
        )));
    }
    Ok(())
}

/// Gives a waiter its new `paths`. One that is still waiting is found by them from now on.
pub fn apply(tx: &mut Tx, request: &Rematch, mut waiter: Waiter, paths: &[Path]) -> Result<()> {
    let details = &mut waiter.details;
    if paths.iter().eq(details.expected.keys()) {
        return Ok(());
    }
    let expected = paths.iter().cloned().zip(details.expected.values().cloned()).collect();
    let former = std::mem::replace(&mut details.expected, expected);
    details.created_with.get_or_insert(former);
    let written = details.written_match.take();
    details.written_match = written.map(|it| rewritten(&it, &request.rename)).transpose()?;
    waiters::save_details(tx.db, &waiter)?;
    if waiter.is_waiting() {
        let key = match_keys::of_waiter(tx, &waiter.details.expected, FAR)?;
        waiters::save_match_key(tx.db, waiter.seq, &key)?;
        tx.volatile.renamed_waiters += 1;
    }
    Ok(())
}

/// The match as the API shows it, with each value as it was written.
fn rewritten(written: &RawJson, rename: &BTreeMap<Path, Path>) -> Result<RawJson> {
    let member = |(name, value): (std::borrow::Cow<str>, Json)| {
        let new = Path::parse(&name).ok().and_then(|path| rename.get(&path));
        let name = new.map_or_else(|| name.to_string(), Path::to_string);
        format!("{}:{}", serde_json::Value::from(name), value.text())
    };
    let members = Json::trusted(written.get()).members().into_iter().flatten();
    let members: Vec<_> = members.map(member).collect();
    Ok(serde_json::value::RawValue::from_string(format!("{{{}}}", members.join(",")))?)
}
