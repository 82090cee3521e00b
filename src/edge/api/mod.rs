//! The routes that need a key.
//!
//! To add one, write its handler in `handlers` and its row in `table`, then run
//! `npm run generate`. The row's roles, query parameters and body are enforced before the handler
//! runs, and the same row is its entry in the OpenAPI file. A key's scope goes with each message to
//! an endpoint's object, which enforces it. The routes that open a WebSocket are in `sockets`.

mod auth;
mod body;
mod bulk;
mod by_name;
mod handlers;
mod lookup;
mod members;
mod merge;
mod paging;
mod pass;
mod query;
mod quota;
mod route;
mod selection;
mod slices;
mod sockets;
mod summaries;
mod table;
mod targets;
mod whole;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use matchit::Router;
use percent_encoding::percent_decode_str;

use self::body::{NoFields, read_body};
pub use self::lookup::ENDPOINT;
use self::query::Query;
pub use self::query::{Parameter, ParameterKind};
use self::route::Args;
pub use self::route::{Answer, Body, Route, Shape, Tag};
pub use self::table::ROUTES;
use crate::base::error::{Code, Error, Result};
use crate::base::http::Response;
use crate::edge::callers::Caller;
use crate::edge::context::RequestContext;
use crate::edge::routing::{no_route, wrong_method};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Role;
use crate::model::hidden_urls::hidden;

/// The rows that share a path, each with its place in the table.
type Rows = Vec<(usize, &'static Route)>;

/// From a path to its rows. An isolate that serves only ingest never builds it.
static ROUTER: LazyLock<Result<Router<Rows>>> = LazyLock::new(|| {
    let mut by_path: BTreeMap<&str, Rows> = BTreeMap::new();
    for (index, route) in ROUTES.iter().enumerate() {
        by_path.entry(route.path).or_default().push((index, route));
    }
    let mut router = Router::new();
    for (path, rows) in by_path {
        router.insert(path, rows).map_err(Error::unavailable)?;
    }
    Ok(router)
});

/// Answers a request for `path`, which is as the table writes it.
pub(super) async fn serve(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    path: &str,
) -> Result<Response> {
    if sockets::is_handshake(cx) {
        return Box::pin(sockets::serve(cx, path)).await;
    }
    // First, so that a caller without a key learns nothing of the routes.
    let caller = cx.act_for(Box::pin(auth::identify(cx, auth::bearer(cx))).await?);
    sockets::refuse_plain_request(path)?;
    let (rows, id) = find(path)?;
    let response = match rows.iter().find(|(_, route)| route.method == cx.request.method) {
        Some((index, route)) => {
            // Boxed, so that a long poll does not carry the state of reading a body.
            let args = Box::pin(admit(cx, caller, route, id)).await?;
            let handler = table::handlers().get(*index).ok_or_else(no_route)?;
            let answer = handler(cx, args).await?;
            let masked = (caller.role() == Role::Read).then(|| hidden(&answer)).flatten();
            Response::with_body(200, route.answer.content_type(), masked.unwrap_or(answer))
        }
        None => wrong_method(&rows.iter().map(|(_, route)| route.method).collect::<Vec<_>>()),
    };
    Ok(response.header("cache-control", "no-store"))
}

/// The rows that serve `path`, and its parameter, which is empty if they have none.
fn find(path: &str) -> Result<(&'static Rows, &str)> {
    let router = ROUTER.as_ref().map_err(Error::clone)?;
    let found = router.at(path.trim_end_matches('/')).map_err(|_| no_route())?;
    match found.params.iter().next() {
        Some((_, "")) => Err(no_route()),
        parameter => Ok((found.value, parameter.map_or("", |(_, id)| id))),
    }
}

/// Holds a request to what its row allows.
async fn admit(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    caller: &Caller,
    route: &Route,
    id: &str,
) -> Result<Args> {
    if !route.is_open_to(caller.role()) {
        return Err(refusal(caller));
    }
    let query = Query::parse(cx.url.query, route.query)?;
    if matches!(route.body, Body::Empty) {
        let NoFields {} = read_body(cx).await?;
    }
    Ok(Args { id: percent_decode_str(id).decode_utf8_lossy().into_owned(), query })
}

fn refusal(caller: &Caller) -> Error {
    let limit = match (caller, caller.role()) {
        (Caller::Run, _) => "The waiter key can only create, read, wait on and cancel waiters",
        (_, Role::Run) => "A run key can only create, read, wait on and cancel waiters",
        (_, Role::Read) => "A read key changes nothing, and does not see keys",
        (_, Role::Listen | Role::Operator) => "A listen key can only take its relay's callbacks",
    };
    Code::Unauthorized.error(format!("{limit}. Use the API key."))
}
