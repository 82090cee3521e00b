//! What a row of the route table says.

use futures_util::future::LocalBoxFuture;

use super::query::{Parameter, Query};
use crate::base::error::Result;
use crate::edge::context::RequestContext;
use crate::model::api::Role;

/// One method on one path: who may call it, what it takes and what it answers.
pub struct Route {
    /// In upper case.
    pub method: &'static str,
    /// Under `/api/v1/webhooks`, with one `{parameter}` at most.
    pub path: &'static str,
    /// Who may call it, besides the operator.
    pub roles: &'static [Role],
    /// The query parameters that it takes. Any other is refused.
    pub query: &'static [Parameter],
    /// What its request's body holds.
    pub body: Body,
    /// What its 200 holds.
    pub answer: Answer,
    /// Whether it can answer 422 to a request that is well formed.
    pub may_refuse: bool,
    /// Its `operationId`, which generated clients name their methods by.
    pub operation_id: &'static str,
    /// The heading that it is listed under.
    pub tag: Tag,
    /// What it does, in a line.
    pub summary: &'static str,
    /// What else a caller must know.
    pub description: Option<&'static str>,
}

/// What a request's body holds.
#[derive(Clone, Copy)]
pub enum Body {
    /// It is not read, as the route is a GET.
    Unread,
    /// Nothing, or an object with no fields.
    Empty,
    /// JSON, which the handler reads once it has checked the path.
    Json(Shape),
}

/// What a route's 200 holds.
#[derive(Clone, Copy)]
pub enum Answer {
    /// JSON of one type.
    Json(Shape),
    /// Prometheus text.
    Metrics,
}

impl Answer {
    /// Its `content-type` header.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json(_) => "application/json",
            Self::Metrics => "text/plain; version=0.0.4; charset=utf-8",
        }
    }
}

/// A heading of the OpenAPI file.
#[derive(Debug, Clone, Copy)]
pub enum Tag {
    /// Endpoints and their secrets.
    Endpoints,
    /// Creating, reading and ending waiters.
    Waiters,
    /// What is sent to targets.
    Callbacks,
    /// The events that have been received.
    Deliveries,
    /// Keys with a role and a scope.
    Keys,
    /// The deployment as a whole.
    Service,
}

/// The Rust type of a body or an answer, kept for the OpenAPI file. In the Worker it is nothing.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Gives the type's JSON Schema.
    #[cfg(not(target_arch = "wasm32"))]
    pub schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
}

#[cfg(not(target_arch = "wasm32"))]
const fn shape<T: schemars::JsonSchema>() -> Shape {
    Shape { schema: schemars::SchemaGenerator::subschema_for::<T> }
}

#[cfg(target_arch = "wasm32")]
#[expect(clippy::extra_unused_type_parameters, reason = "only the native build reads the type")]
const fn shape<T>() -> Shape {
    Shape {}
}

#[cfg(not(target_arch = "wasm32"))]
use schemars::JsonSchema as Described;
#[cfg(target_arch = "wasm32")]
use std::marker::Sized as Described;

impl Route {
    /// Starts a row: for operators alone, with no query and no body.
    pub(super) const fn new(method: &'static str, path: &'static str, answer: Answer) -> Self {
        Self {
            method,
            path,
            roles: &[],
            query: &[],
            body: if matches!(method.as_bytes(), b"GET") { Body::Unread } else { Body::Empty },
            answer,
            may_refuse: false,
            operation_id: "",
            tag: Tag::Service,
            summary: "",
            description: None,
        }
    }

    pub(super) const fn named(
        self,
        tag: Tag,
        operation_id: &'static str,
        summary: &'static str,
    ) -> Self {
        Self { tag, operation_id, summary, ..self }
    }

    pub(super) const fn description(self, description: &'static str) -> Self {
        Self { description: Some(description), ..self }
    }

    pub(super) const fn open_to(self, roles: &'static [Role]) -> Self {
        Self { roles, ..self }
    }

    /// Whether a key that has this role may call it.
    pub fn is_open_to(&self, role: Role) -> bool {
        role == Role::Operator || self.roles.contains(&role)
    }

    pub(super) const fn query(self, query: &'static [Parameter]) -> Self {
        Self { query, ..self }
    }

    pub(super) const fn body<T: Described>(self) -> Self {
        Self { body: Body::Json(shape::<T>()), ..self }
    }

    pub(super) const fn may_refuse(self) -> Self {
        Self { may_refuse: true, ..self }
    }
}

/// The answer of a route that sends a `T`.
pub const fn json<T: Described>() -> Answer {
    Answer::Json(shape::<T>())
}

/// What a handler is given from the request's URL.
pub struct Args {
    /// The path's parameter, decoded. Empty if the path has none.
    pub id: String,
    pub query: Query,
}

/// The bytes of a route's 200. An object's answer is passed on unparsed, as it can be 14 MiB.
pub type Reply = Result<Vec<u8>>;

/// A handler, boxed so that all of them have one type.
pub type Handler<R> = for<'a> fn(&'a RequestContext<'a, R>, Args) -> LocalBoxFuture<'a, Reply>;
