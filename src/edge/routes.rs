//! The API's routes, and the handler behind each.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::auth::{self, Role};
use super::query::Query;
use super::{OPENAPI, RequestContext, no_route, wrong_method};
use crate::base::error::{Code, Result};
use crate::base::http::Response;
use crate::base::input;
use crate::base::limits::{API_BODY_BYTES, KIB};
use crate::base::runtime::Bytes;
use crate::edge::EdgeRuntime;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::Command;

#[derive(Clone, Copy)]
enum Op {
    ListEndpoints,
    PutEndpoint,
    GetEndpoint,
    DeleteEndpoint,
    SetSecret,
    RotateSecret,
    ConfirmSecret,
    Disable,
    Enable,
    Sign,
    Stats,
    CreateWaiter,
    ListWaiters,
    GetWaiter,
    EraseWaiter,
    Wait,
    Cancel,
    Explain,
    RedeliverWaiter,
    ListDeliveries,
    GetDelivery,
    EraseDelivery,
    Replay,
    ListCallbacks,
    Redeliver,
    Reseal,
    Metrics,
    OpenApi,
}

/// Paths are under [`super::API_PATH`], and have one parameter at most.
#[rustfmt::skip]
const ROUTES: &[(&str, &str, Op)] = &[
    ("GET", "/endpoints", Op::ListEndpoints),
    ("PUT", "/endpoints/{endpoint}", Op::PutEndpoint),
    ("GET", "/endpoints/{endpoint}", Op::GetEndpoint),
    ("DELETE", "/endpoints/{endpoint}", Op::DeleteEndpoint),
    ("PUT", "/endpoints/{endpoint}/secret", Op::SetSecret),
    ("POST", "/endpoints/{endpoint}/rotate-secret", Op::RotateSecret),
    ("POST", "/endpoints/{endpoint}/confirm-secret", Op::ConfirmSecret),
    ("POST", "/endpoints/{endpoint}/disable", Op::Disable),
    ("POST", "/endpoints/{endpoint}/enable", Op::Enable),
    ("POST", "/endpoints/{endpoint}/sign", Op::Sign),
    ("GET", "/endpoints/{endpoint}/stats", Op::Stats),
    ("POST", "/endpoints/{endpoint}/waiters", Op::CreateWaiter),
    ("GET", "/endpoints/{endpoint}/waiters", Op::ListWaiters),
    ("GET", "/waiters/{id}", Op::GetWaiter),
    ("DELETE", "/waiters/{id}", Op::EraseWaiter),
    ("POST", "/waiters/{id}/wait", Op::Wait),
    ("POST", "/waiters/{id}/cancel", Op::Cancel),
    ("GET", "/waiters/{id}/explain", Op::Explain),
    ("POST", "/waiters/{id}/redeliver", Op::RedeliverWaiter),
    ("GET", "/deliveries", Op::ListDeliveries),
    ("GET", "/deliveries/{id}", Op::GetDelivery),
    ("DELETE", "/deliveries/{id}", Op::EraseDelivery),
    ("POST", "/deliveries/{id}/replay", Op::Replay),
    ("GET", "/callbacks", Op::ListCallbacks),
    ("POST", "/callbacks/redeliver", Op::Redeliver),
    ("POST", "/keys/reseal", Op::Reseal),
    ("GET", "/metrics", Op::Metrics),
    ("GET", "/openapi.json", Op::OpenApi),
];

impl Op {
    fn least_role(self) -> Role {
        match self {
            Self::CreateWaiter | Self::GetWaiter | Self::Wait | Self::Cancel => Role::Run,
            _ => Role::Operator,
        }
    }

    fn query_parameters(self) -> &'static [&'static str] {
        match self {
            Self::ListEndpoints => &["size", "after"],
            Self::ListWaiters => &["status", "tag", "size", "after", "before"],
            Self::ListDeliveries => {
                &["endpoint", "status", "period", "from", "to", "size", "after", "before"]
            }
            Self::ListCallbacks => {
                &["endpoint", "status", "destination", "size", "after", "before"]
            }
            Self::Redeliver => &["endpoint", "status", "destination", "after"],
            Self::GetWaiter | Self::Wait => &["wait"],
            Self::Replay => &["targetId"],
            Self::Reseal => &["after"],
            Self::Metrics => &["endpoint"],
            _ => &[],
        }
    }

    fn reads_its_body(self) -> bool {
        use Op::{CreateWaiter, PutEndpoint, Redeliver, RotateSecret, SetSecret, Sign, Wait};
        matches!(
            self,
            PutEndpoint | SetSecret | RotateSecret | Sign | CreateWaiter | Wait | Redeliver
        )
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoFields {}

/// The parameter, empty if the pattern has none, when `path` fits.
fn parameter<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
    let Some((before, rest)) = pattern.split_once('{') else {
        return (pattern == path).then_some("");
    };
    let value = path.strip_prefix(before)?.strip_suffix(rest.split_once('}')?.1)?;
    (!value.is_empty() && !value.contains('/')).then_some(value)
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    pub(super) async fn serve_api(&self, path: &str) -> Result<Response> {
        let role = auth::role(self.settings, &self.request.headers)?;
        let path = path.trim_end_matches('/');
        let fitting = ROUTES
            .iter()
            .filter_map(|(method, pattern, op)| Some((*method, parameter(pattern, path)?, *op)));
        let Some((_, id, op)) = fitting.clone().find(|(method, ..)| *method == self.request.method)
        else {
            let allowed: Vec<_> = fitting.map(|(method, ..)| method).collect();
            return if allowed.is_empty() { Err(no_route()) } else { Ok(wrong_method(&allowed)) };
        };
        if role < op.least_role() {
            return Err(Code::Unauthorized.error(
                "The waiter key can only create, read, wait on and cancel waiters. Use the API key.",
            ));
        }
        let query = Query::parse(self.url.query, op.query_parameters())?;
        if self.request.method != "GET" && !op.reads_its_body() {
            let NoFields {} = self.body().await?;
        }
        let id = percent_decode_str(id).decode_utf8_lossy();
        self.run(op, &id, query).await
    }

    async fn run(&self, op: Op, id: &str, query: Query) -> Result<Response> {
        let json = match op {
            Op::ListEndpoints => self.list_endpoints(&query).await,
            Op::PutEndpoint => self.put_endpoint(id).await,
            Op::GetEndpoint => self.relay(&self.endpoint(id)?, Command::Describe).await,
            Op::DeleteEndpoint => self.delete_endpoint(id).await,
            Op::SetSecret => self.set_secret(id).await,
            Op::RotateSecret => self.rotate_secret(id).await,
            Op::ConfirmSecret => self.confirm_secret(id).await,
            Op::Disable => self.relay(&self.endpoint(id)?, Command::SetActive(false)).await,
            Op::Enable => self.relay(&self.endpoint(id)?, Command::SetActive(true)).await,
            Op::Sign => self.sign(id).await,
            Op::Stats => self.relay(&self.endpoint(id)?, Command::Stats).await,
            Op::CreateWaiter => self.create_waiter(id).await,
            Op::ListWaiters => self.list_waiters(id, &query).await,
            Op::GetWaiter => self.get_waiter(id, &query).await,
            Op::EraseWaiter => self.about(Kind::Waiter, id, Command::EraseWaiter).await,
            Op::Wait => self.attach_target(id, &query).await,
            Op::Cancel => self.about(Kind::Waiter, id, Command::Cancel).await,
            Op::Explain => self.about(Kind::Waiter, id, Command::Explain).await,
            Op::RedeliverWaiter => self.about(Kind::Waiter, id, Command::RedeliverWaiter).await,
            Op::ListDeliveries => self.list_deliveries(&query).await,
            Op::GetDelivery => self.about(Kind::Delivery, id, Command::Delivery).await,
            Op::EraseDelivery => self.about(Kind::Delivery, id, Command::EraseDelivery).await,
            Op::Replay => {
                let only = query.one("targetId")?;
                self.about(Kind::Delivery, id, |delivery| Command::Replay {
                    delivery,
                    subscriber: only.map(str::to_owned),
                })
                .await
            }
            Op::ListCallbacks => self.list_callbacks(&query).await,
            Op::Redeliver => self.redeliver(query).await,
            Op::Reseal => self.reseal(&query).await,
            Op::Metrics => return self.metrics(&query).await,
            Op::OpenApi => Ok(OPENAPI.into()),
        };
        Ok(Response::json(200, json?))
    }

    pub(super) async fn body<T: DeserializeOwned>(&self) -> Result<T> {
        self.body_within(API_BODY_BYTES).await
    }

    pub(super) async fn body_within<T: DeserializeOwned>(&self, limit: usize) -> Result<T> {
        let too_large =
            || Code::PayloadTooLarge.error(format!("The body is over {} KiB.", limit / KIB));
        input::from_body(&self.runtime.read_body(limit).await?.ok_or_else(too_large)?.read_all())
    }
}
