//! The one object that holds every tail's socket, and tells each of new deliveries in its scope.
//!
//! An endpoint reports only once it has been asked to, and stops when it is told that nobody cares.
//! So while nobody is tailing, a delivery costs nothing here.

use std::rc::Rc;

use serde_json::json;

use super::connections::{Connection, Connections};
use super::runtime::SenderRuntime;
use super::waiting;
use crate::base::error::{Error, Result};
use crate::base::limits::{ATTEMPT_MS, SLICE_ROWS};
use crate::base::runtime::within;
use crate::base::socket::Socket;
use crate::model::access::Scope;
use crate::model::ids::ObjectName;
use crate::model::messages::connection::{News, Tail};
use crate::model::messages::directory::{Narrowed, Narrowing, Need};
use crate::model::messages::registry::Command;

/// Tells those who want to know, and says whether there were any.
pub async fn announce<R: SenderRuntime>(connections: &Connections<R>, news: &News) -> bool {
    let frame = json!({ "type": "deliveries", "endpoint": news.declared_id }).to_string();
    let mut is_wanted = false;
    for tail in vetted(connections).await {
        let only = tail.pass.tail.as_ref().and_then(|tail| tail.endpoint.as_ref());
        if only.is_none_or(|id| *id == news.declared_id)
            && tail.scope.borrow().includes(&news.declared_id, news.tenant_id.as_deref())
        {
            tail.socket.send_text(&frame);
            is_wanted = true;
        }
    }
    is_wanted
}

/// One whose key is in doubt is closed, since a tail that connects again reads all that it missed.
async fn vetted<R: SenderRuntime>(connections: &Connections<R>) -> Vec<Rc<Connection<R::Socket>>> {
    connections.vet().await;
    let trusted = connections.trusted();
    for tail in connections.all() {
        if !trusted.iter().any(|it| it.socket == tail.socket) {
            connections.refuse(&tail, &Error::unavailable("The key could not be checked"));
        }
    }
    trusted
}

/// Has each endpoint that a new tail covers wait for a nudge, which asks it to report.
pub async fn enlist<R: SenderRuntime>(connections: &Connections<R>) {
    if connections.all().iter().all(|it| it.pass.tail.is_none() || !it.is_new.get()) {
        return;
    }
    for tail in vetted(connections).await.into_iter().filter(|it| it.is_new.take()) {
        let scope = match &tail.pass.tail {
            Some(Tail { endpoint: Some(id) }) => Scope::Endpoints([id.clone()].into()),
            _ => tail.scope.borrow().clone(),
        };
        if let Err(error) = enlist_all(connections, &scope).await {
            connections.refuse(&tail, &error);
        }
    }
}

async fn enlist_all<R: SenderRuntime>(connections: &Connections<R>, scope: &Scope) -> Result<()> {
    let add = |ids: &mut dyn Iterator<Item = &String>| {
        waiting::add_all(&connections.runtime, ids.map(|id| ObjectName::of(id)))
    };
    if let Some(ids) = scope.endpoints() {
        return add(&mut ids.iter());
    }
    let mut next = Some(String::new());
    while let Some(from) = next {
        let narrowing = Some(Narrowing { tenant_id: scope.tenant_id().cloned(), need: Need::All });
        let list = Command::List { from, count: SLICE_ROWS + 1, narrowing };
        let page = within(&connections.runtime, ATTEMPT_MS, connections.ask_registry(&list)).await;
        let Narrowed { endpoints, .. } =
            page.ok_or_else(|| Error::unavailable("The registry did not answer"))??;
        add(&mut endpoints.iter().take(SLICE_ROWS).map(|it| &it.declared_id))?;
        next = endpoints.into_iter().nth(SLICE_ROWS).map(|it| it.declared_id);
    }
    Ok(())
}
