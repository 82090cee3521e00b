//! The routes that create, read, change and delete endpoints.

use super::definition::{EndpointChanges, EndpointRequest};
use crate::base::error::{Error, Result};
use crate::base::input::{bad_name, is_name};
use crate::base::limits::{
    BETWEEN_SLICES_MS, ENDING_WAITERS, ENDPOINTS_PER_REQUEST, INDEX_ROWS, PAGE_DEFAULT,
};
use crate::edge::api::body::read_body;
use crate::edge::api::by_name::Candidates;
use crate::edge::api::lookup::endpoint;
use crate::edge::api::paging::{AFTER, page_size};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::api::{summaries, whole};
use crate::edge::context::RequestContext;
use crate::edge::objects::{
    Addressee, ask, ask_registry, no_endpoint_named, pooled, relay, relay_listed,
};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Always, DeletedEndpoint};
use crate::model::ids::Kind;
use crate::model::messages::directory::EndpointFilter;
use crate::model::messages::endpoint::{Command, Definition, Deletion, StoredDefinition};
use crate::model::messages::registry::{self, Registration};

/// Registrations of deleted endpoints that one list tidies away.
const RETIREMENTS_PER_LIST: usize = 20;
/// Past this many endpoints a page is short unless the caller says, since each one must be woken.
const MANY: i64 = 1_000;

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let (selection, size) = (Selection::of(cx, &query)?, page_size(&query, ENDPOINTS_PER_REQUEST)?);
    let all = EndpointFilter::default();
    let candidates = Candidates::find(cx, &selection, &query, all, ENDPOINTS_PER_REQUEST).await?;
    let existing = candidates.existing();
    let usual = if existing > Some(MANY) { PAGE_DEFAULT } else { ENDPOINTS_PER_REQUEST };
    let whole = async |first: &Addressee, it| whole::endpoint(cx, first, it).await.map(Some);
    let (mut page, absent) =
        candidates.page(cx, size.unwrap_or(usual), || Command::Describe, whole).await?;
    if selection.tenant_id().is_none() {
        pooled(absent.into_iter().take(RETIREMENTS_PER_LIST).map(|entry| retire(cx, entry))).await;
    }
    if query.whole(&AFTER).is_empty() {
        let is_whole = page.pagination.next.is_none();
        page.total = if is_whole { Some(page.data.len() as i64) } else { existing };
    }
    Ok(serde_json::to_vec(&page)?)
}

pub async fn put(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let declared_id = args.id.as_str();
    if !is_name(declared_id) {
        return Err(bad_name("id"));
    }
    if declared_id.starts_with(Kind::Endpoint.prefix()) {
        return Err(Error::invalid(
            "id",
            "cannot start with `wh_`: PUT takes the id that you chose",
        ));
    }
    let (definition, secret) = read_body::<EndpointRequest>(cx).await?.checked(cx.settings, &[])?;
    store(cx, declared_id, definition, secret, None).await
}

pub async fn patch(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let changes: EndpointChanges = read_body(cx).await?;
    let StoredDefinition { declared_id, version, definition } =
        ask(cx, &endpoint(cx, &args.id)?, Command::Definition).await?;
    store(cx, &declared_id, changes.applied_to(definition, cx.settings)?, None, Some(version)).await
}

async fn store(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    declared_id: &str,
    definition: Definition,
    secret: Option<String>,
    if_version: Option<i64>,
) -> Reply {
    cx.settings.id_key.get()?;
    let put = || Command::Put {
        declared_id: declared_id.into(),
        definition: Box::new(definition.clone()),
        secret: secret.clone(),
        if_version,
    };
    let first = Addressee::declared(declared_id);
    let endpoint = relay_listed(cx, first.clone().near(definition.location_hint), put).await?;
    summaries::note_change(cx, declared_id).await;
    whole::endpoint(cx, &first, endpoint).await
}

/// Sends a command that answers with the endpoint.
async fn described(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str, command: Command) -> Reply {
    let first = endpoint(cx, id)?;
    whole::endpoint(cx, &first, relay(cx, &first, command).await?).await
}

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    described(cx, &args.id, Command::Describe).await
}

pub async fn disable(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    described(cx, &args.id, Command::SetActive(false)).await
}

pub async fn enable(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    described(cx, &args.id, Command::SetActive(true)).await
}

pub async fn stats(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    whole::stats(cx, &endpoint(cx, &args.id)?).await
}

pub async fn delete(cx: &RequestContext<'_, impl EdgeRuntime>, Args { id, .. }: Args) -> Reply {
    let deletion: Option<Deletion> = ask(cx, &endpoint(cx, &id)?, Command::Delete).await?;
    let Deletion { id, declared_id, is_unfinished } =
        deletion.ok_or_else(|| no_endpoint_named(&id))?;
    if is_unfinished {
        hasten_deletion(cx, &endpoint(cx, &id)?).await;
    }
    // The endpoint is deleted whatever comes of this. A later list tidies up if it fails.
    let list = registry::Command::ListPartitions(declared_id.clone());
    let entries: Vec<Registration> = ask_registry(cx, &list).await.unwrap_or_default();
    pooled(entries.into_iter().map(|entry| retire(cx, entry))).await;
    summaries::note_change(cx, &declared_id).await;
    Ok(serde_json::to_vec(&DeletedEndpoint { deleted: Always, id: id.into() })?)
}

/// Under the default limit, cancels all of its waiters before the DELETE is answered. `deleted` is
/// named by its `wh_` id, so that a new endpoint of the same name is safe. The alarm does the rest.
async fn hasten_deletion(cx: &RequestContext<'_, impl EdgeRuntime>, deleted: &Addressee) {
    for _ in 1..INDEX_ROWS / ENDING_WAITERS {
        cx.runtime.sleep(BETWEEN_SLICES_MS).await;
        let answer = ask(cx, deleted, Command::Delete).await;
        if !matches!(answer, Ok(Some(Deletion { is_unfinished: true, .. }))) {
            return;
        }
    }
}

/// Drops the registry's entry, if the object agrees that nothing is left to list.
async fn retire(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    Registration { declared_id, ticket }: Registration,
) -> Result<()> {
    if ask(cx, &Addressee::declared(&declared_id), Command::Retire { ticket }).await? {
        ask_registry::<()>(cx, &registry::Command::Forget { declared_id, ticket }).await?;
    }
    Ok(())
}
