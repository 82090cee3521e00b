//! The routes that make, list and delete keys, and the one that says which key is calling.

use std::collections::BTreeSet;

use data_encoding::HEXLOWER;
use serde::Deserialize;

use crate::base::error::{Code, Error, Result};
use crate::base::input::{bad_name, check_length, is_name};
use crate::base::limits::{KEY_ENDPOINTS, NAME_CHARS, PAGE_MAX, REFERENCE_CHARS};
use crate::base::runtime::random;
use crate::edge::api::body::read_body;
use crate::edge::api::lookup::declared_id;
use crate::edge::api::paging::{AFTER, SIZE, cursor, encode_cursor, page_size};
use crate::edge::api::query::Parameter;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::{ask_registry, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::{IssuedKey, Scope};
use crate::model::api::{
    Always, Caller, CreatedKey, Date, DeletedKey, Key, KeyId, KeyTerms, Page, Pagination, Role,
};
use crate::model::ids::Kind;
use crate::model::key_cache::hash;
use crate::model::messages::registry;

/// [`SIZE`], for a page of keys.
pub const KEYS_SIZE: Parameter = Parameter { description: "100 by default.", ..SIZE };

/// What a new key is called, what it may do and where.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeyRequest {
    /// What to know it by. Several keys may share a name.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = NAME_CHARS)))]
    name: String,
    /// `read` looks and changes nothing, `run` creates and follows waiters, and `listen` takes a
    /// relay's callbacks.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("enum" = ["read", "run", "listen"])))]
    role: String,
    /// Limits it to this tenant's endpoints.
    tenant_id: Option<String>,
    /// Limits it to these endpoints. A `wh_` id is stored as its endpoint's declared id.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = KEY_ENDPOINTS)))]
    endpoints: Option<Vec<String>>,
    /// For the role `listen`, and required there: the relay whose callbacks it takes.
    relay: Option<String>,
}

pub async fn create(cx: &RequestContext<'_, impl EdgeRuntime>, _: Args) -> Reply {
    let KeyRequest { name, role, tenant_id, endpoints, relay } = read_body(cx).await?;
    check_length("name", &name, NAME_CHARS)?;
    let role = checked_role(&role, relay.as_deref())?;
    let scope = match (tenant_id, endpoints) {
        (None, None) => Scope::All,
        (tenant_id, _) if role == Role::Listen => {
            let field = if tenant_id.is_some() { "tenantId" } else { "endpoints" };
            let problem = "is not for a listen key, which takes all of its relay's callbacks. \
                           Give those endpoints a relay of their own";
            return Err(Error::invalid(field, problem));
        }
        (Some(id), None) => {
            check_length("tenantId", &id, REFERENCE_CHARS).map(|()| Scope::Tenant(id))?
        }
        (None, Some(ids)) => Scope::Endpoints(declared_ids(cx, ids).await?),
        (Some(_), Some(_)) => {
            return Err(Error::invalid("endpoints", "takes the place of tenantId: give only one"));
        }
    };
    let key = cx.settings.id_key.get()?.mint_key(&random(cx.runtime));
    let id = KeyId(format!("key_{}", HEXLOWER.encode(&random::<10>(cx.runtime))));
    let issued =
        IssuedKey { id, hash: hash(&key), name, role, scope, relay, created_at: cx.runtime.now() };
    let summary = shown(&issued);
    ask_registry::<()>(cx, &registry::Command::AddKey(issued)).await?;
    Ok(serde_json::to_vec(&CreatedKey { summary, key })?)
}

fn checked_role(role: &str, relay: Option<&str>) -> Result<Role> {
    let role = [Role::Read, Role::Run, Role::Listen].into_iter().find(|it| it.to_string() == role);
    match (role, relay) {
        (None, _) => Err(Error::invalid("role", "must be read, run or listen")),
        (Some(Role::Listen), None) => Err(Error::invalid("relay", "is required for a listen key")),
        (Some(Role::Listen), Some(relay)) if !is_name(relay) => Err(bad_name("relay")),
        (Some(role @ Role::Listen), _) | (Some(role), None) => Ok(role),
        (Some(_), Some(_)) => Err(Error::invalid("relay", "is only for a listen key")),
    }
}

/// A declared id need not name an endpoint yet.
async fn declared_ids(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    ids: Vec<String>,
) -> Result<BTreeSet<String>> {
    if !(1..=KEY_ENDPOINTS).contains(&ids.len()) {
        let problem = format!("must have 1 to {KEY_ENDPOINTS} ids. For all, leave it out");
        return Err(Error::invalid("endpoints", problem));
    }
    let declared = ids.into_iter().enumerate().map(async |(index, id)| {
        let field = format!("endpoints[{index}]");
        if !is_name(&id) {
            return Err(bad_name(&field));
        }
        if !id.starts_with(Kind::Endpoint.prefix()) {
            return Ok(id);
        }
        declared_id(cx, &id).await.map_err(|error| match error.code {
            Code::WebhookEndpointNotFound => Error::invalid(&field, "no endpoint has this id"),
            _ => error,
        })
    });
    pooled(declared).await.into_iter().collect()
}

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let size = page_size(&query, PAGE_MAX)?.unwrap_or(PAGE_MAX);
    let list = registry::Command::ListKeys { before: cursor(&query, &AFTER)?, count: size + 1 };
    let mut keys: Vec<(i64, IssuedKey)> = ask_registry(cx, &list).await?;
    let has_more = keys.len() > size;
    keys.truncate(size);
    let next = keys.last().filter(|_| has_more).map(|(number, _)| encode_cursor(number));
    let data = keys.iter().map(|(_, key)| shown(key)).collect();
    Ok(serde_json::to_vec(&Page {
        data,
        pagination: Pagination { next, previous: None },
        total: None,
    })?)
}

pub async fn delete(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (id, now) = (KeyId(args.id), cx.runtime.now());
    let hash: Option<String> =
        ask_registry(cx, &registry::Command::DeleteKey { id: id.clone(), now }).await?;
    let hash = hash.ok_or_else(|| Code::NotFound.error("No key has this id."))?;
    cx.keys.note(&hash, Ok(None), now);
    Ok(serde_json::to_vec(&DeletedKey { deleted: Always, id })?)
}

pub async fn current(cx: &RequestContext<'_, impl EdgeRuntime>, _: Args) -> Reply {
    let own = |name, role| Caller { id: None, terms: terms(name, role, &Scope::All) };
    let caller = match (cx.issued_key().map(shown), cx.role()) {
        (Some(Key { id, terms, .. }), _) => Caller { id: Some(id), terms },
        (None, Some(Role::Operator)) => own("HOOKWAIT_API_KEY", Role::Operator),
        (None, _) => own("HOOKWAIT_WAITER_KEY", Role::Run),
    };
    Ok(serde_json::to_vec(&caller)?)
}

fn shown(key: &IssuedKey) -> Key {
    Key {
        id: key.id.clone(),
        terms: terms(&key.name, key.role, &key.scope),
        relay: key.relay.clone(),
        created_at: Date(key.created_at),
    }
}

fn terms(name: &str, role: Role, scope: &Scope) -> KeyTerms {
    KeyTerms {
        name: name.to_owned(),
        role,
        tenant_id: scope.tenant_id().cloned(),
        endpoints: scope.endpoints().map(|ids| ids.iter().cloned().collect()),
    }
}
