//! One request being served: what every part of the edge is handed.

use std::cell::{Cell, OnceCell};

use super::bodies::{Budget, Upload};
use super::callers::Caller;
use super::runtime::EdgeRuntime;
use super::sharing::SharedCalls;
use super::whereabouts::Whereabouts;
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::CALLS_PER_REQUEST;
use crate::model::access::{Access, IssuedKey, Scope};
use crate::model::api::Role;
use crate::model::key_cache::KeyCache;
use crate::model::seal::Fingerprints;
use crate::model::settings::Settings;
use crate::source::Refusal;

/// An HTTP request without its body, which is read only once the request has earned it.
pub struct Request {
    /// In upper case.
    pub method: String,
    /// The whole URL, as it was sent.
    pub url: String,
    /// By lower-case name.
    pub headers: Headers,
}

/// A request, with the settings and the runtime that it is served under.
pub struct RequestContext<'a, R> {
    pub settings: &'a Settings,
    pub runtime: &'a R,
    pub request: &'a Request,
    pub url: UrlParts<'a>,
    pub keys: &'a KeyCache,
    /// Set once it is known that a page on any origin may read the answer.
    pub is_open_to_browsers: Cell<bool>,
    pub shared_calls: &'a SharedCalls,
    pub whereabouts: &'a Whereabouts,
    /// Set once a request to the API has shown its key.
    caller: OnceCell<Caller>,
    bodies: &'a Budget,
    /// What `bodies` knows this request's body by.
    body_id: u64,
    calls: Cell<usize>,
}

impl<'a, R: EdgeRuntime> RequestContext<'a, R> {
    pub fn new(
        settings: &'a Settings,
        bodies: &'a Budget,
        keys: &'a KeyCache,
        shared_calls: &'a SharedCalls,
        whereabouts: &'a Whereabouts,
        runtime: &'a R,
        request: &'a Request,
    ) -> Self {
        let url = UrlParts::of(&request.url);
        Self {
            settings,
            runtime,
            request,
            url,
            keys,
            is_open_to_browsers: Cell::new(false),
            shared_calls,
            whereabouts,
            caller: OnceCell::new(),
            bodies,
            body_id: bodies.next_turn(),
            calls: Cell::new(0),
        }
    }

    /// Serves the rest of the request on this caller's behalf.
    pub fn act_for(&self, caller: Caller) -> &Caller {
        self.caller.get_or_init(|| caller)
    }

    /// The role of the request's key. `None` outside the API.
    pub fn role(&self) -> Option<Role> {
        self.caller.get().map(Caller::role)
    }

    /// The request's key, unless it is one of the deployment's own.
    pub fn issued_key(&self) -> Option<&IssuedKey> {
        self.caller.get()?.issued_key()
    }

    /// The endpoints that the request may reach.
    pub fn scope(&self) -> &Scope {
        static ALL: Scope = Scope::All;
        self.issued_key().map_or(&ALL, |key| &key.scope)
    }

    /// What objects must hold the request to, if anything.
    pub fn access(&self) -> Option<Access> {
        self.caller.get()?.access()
    }

    /// Reads the request's body, which may have up to `limit` bytes.
    pub fn upload(
        &self,
        limit: usize,
    ) -> impl Future<Output = std::result::Result<Upload<'a, R>, Refusal>> {
        Upload::read(self.bodies, self.body_id, self.runtime, limit)
    }

    /// Lets any request that needs the memory have this one's body, until [`Upload::keep`].
    pub fn set_body_aside(&self) {
        self.bodies.set_aside(self.body_id);
    }

    /// The origin that the outside world reaches this Worker by.
    pub fn origin(&self) -> Result<&str> {
        Ok(self.settings.public_url.get()?.as_deref().unwrap_or(self.url.origin))
    }

    /// What this isolate's master keys are called, if it has any.
    pub fn fingerprints(&self) -> Option<&Fingerprints> {
        self.settings.master_key.get().ok().map(|key| &key.fingerprints)
    }

    /// How many more calls to objects it may make.
    pub fn calls_left(&self) -> usize {
        CALLS_PER_REQUEST.saturating_sub(self.calls.get())
    }

    /// Whether it has asked an object anything.
    pub fn has_called(&self) -> bool {
        self.calls.get() > 0
    }

    /// Counts a call to an object. It fails before the platform's own limit would, and if it is not
    /// known where objects are.
    pub fn count_call(&self) -> Result<()> {
        self.settings.jurisdiction.get()?;
        self.calls.update(|calls| calls + 1);
        if self.calls.get() > CALLS_PER_REQUEST {
            return Err(Error::unavailable("This request needed too many internal calls"));
        }
        Ok(())
    }
}

/// Cut from the URL as it was sent, since some providers sign those very characters.
pub struct UrlParts<'a> {
    origin: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub path_and_query: &'a str,
}

impl<'a> UrlParts<'a> {
    fn of(url: &'a str) -> Self {
        let third_slash = url.match_indices('/').nth(2);
        let (origin, path_and_query) = third_slash.map_or((url, "/"), |(at, _)| url.split_at(at));
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        Self { origin, path, query, path_and_query }
    }
}
