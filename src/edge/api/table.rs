//! Every route of the API: a row that describes it, and the handler that serves it.

use super::handlers::callbacks::{self, DESTINATION, DRY_RUN, RedeliverRequest};
use super::handlers::definition::{EndpointChanges, EndpointRequest};
use super::handlers::deliveries::{self, CANCEL_CALLBACKS, FROM, PERIOD, TARGET_ID, TO, WHERE};
use super::handlers::erasures::{self, ErasureRequest};
use super::handlers::explain;
use super::handlers::groups::{self, GroupRequest};
use super::handlers::keys::{self, KEYS_SIZE, KeyRequest};
use super::handlers::new_waiter::WaiterRequest;
use super::handlers::overview::{self, HEALTH, NAME};
use super::handlers::repairs::{self, CancelWaitersRequest, RematchRequest, ResolveRequest};
use super::handlers::search::{self, TEXT};
use super::handlers::secrets::{self, RotateSecretRequest, SetSecretRequest};
use super::handlers::test_events::{self, SignRequest};
use super::handlers::waiters::{
    self, AFTER_EVENT, AttachRequest, ENDED, PEEK, TAG, WAIT, WAIT_FOR_EVENT,
};
use super::handlers::{description, endpoints, metrics, orchestrators, reseal};
use super::lookup::ENDPOINT;
use super::paging::{AFTER, BEFORE, ENDPOINTS_SIZE, SIZE};
use super::query::STATUS;
use super::route::Tag::{Callbacks, Deliveries, Endpoints, Keys, Service, Waiters};
use super::route::{Answer, Handler, Route, json};
use super::selection::TENANT;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{self, Role};
use crate::source::SignedRequest;

/// Splits the table in two, since handlers depend on the runtime's type and rows do not.
macro_rules! table {
    ($(($route:expr, $handler:path $(,)?)),* $(,)?) => {
        /// Every route that needs a key.
        pub static ROUTES: &[Route] = &[$($route),*];

        /// The handler of each of [`ROUTES`], in the same order.
        pub fn handlers<R: EdgeRuntime>() -> &'static [Handler<R>] {
            &[$(|cx, args| Box::pin($handler(cx, args))),*]
        }
    };
}

table![
    (
        Route::new("GET", "/endpoints", json::<api::Page<api::Endpoint>>())
            .named(Endpoints, "listEndpoints", "List endpoints by declared id")
            .open_to(&[Role::Read])
            .query(&[TENANT, ENDPOINTS_SIZE, AFTER]),
        endpoints::list
    ),
    (
        Route::new("GET", "/overview", json::<api::Overview>())
            .named(Endpoints, "getOverview", "List endpoints with their counts and health")
            .open_to(&[Role::Read])
            .query(&[TENANT, NAME, HEALTH, SIZE, AFTER]),
        overview::get
    ),
    (
        Route::new("PUT", "/endpoints/{endpoint}", json::<api::Endpoint>())
            .named(Endpoints, "putEndpoint", "Create or update an endpoint")
            .description(
                "Replaces every field but the secret. A declared id is 1 to 128 of \
                 `A-Za-z0-9_.:-` and does not start with `wh_`."
            )
            .body::<EndpointRequest>(),
        endpoints::put
    ),
    (
        Route::new("PATCH", "/endpoints/{endpoint}", json::<api::Endpoint>())
            .named(Endpoints, "patchEndpoint", "Change some of an endpoint's fields")
            .body::<EndpointChanges>(),
        endpoints::patch
    ),
    (
        Route::new("GET", "/endpoints/{endpoint}", json::<api::Endpoint>())
            .named(Endpoints, "getEndpoint", "Read an endpoint")
            .open_to(&[Role::Read]),
        endpoints::get
    ),
    (
        Route::new("DELETE", "/endpoints/{endpoint}", json::<api::DeletedEndpoint>())
            .named(Endpoints, "deleteEndpoint", "Delete an endpoint")
            .description(
                "Closes its URLs and cancels its live waiters, whose callbacks still go out."
            ),
        endpoints::delete
    ),
    (
        Route::new("PUT", "/endpoints/{endpoint}/secret", json::<api::SecretState>())
            .named(Endpoints, "setSecret", "Set the signing secret")
            .body::<SetSecretRequest>(),
        secrets::set
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/rotate-secret", json::<api::RevealedSecret>())
            .named(Endpoints, "rotateSecret", "Generate a signing secret")
            .description("Refused where the provider chooses the secret, or it is a public key.")
            .body::<RotateSecretRequest>(),
        secrets::rotate
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/confirm-secret", json::<api::RevealedSecret>())
            .named(Endpoints, "confirmSecret", "Adopt the secret that the provider offered"),
        secrets::confirm
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/disable", json::<api::Endpoint>()).named(
            Endpoints,
            "disableEndpoint",
            "Stop taking deliveries and new waiters"
        ),
        endpoints::disable
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/enable", json::<api::Endpoint>()).named(
            Endpoints,
            "enableEndpoint",
            "Take deliveries and new waiters again"
        ),
        endpoints::enable
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/sign", json::<SignedRequest>())
            .named(Endpoints, "signTestEvent", "Sign a test event as the provider would")
            .description("Stores and sends nothing: the caller posts the answer.")
            .body::<SignRequest>(),
        test_events::sign
    ),
    (
        Route::new("GET", "/endpoints/{endpoint}/stats", json::<api::Stats>())
            .named(Endpoints, "getStats", "Read an endpoint's counts")
            .open_to(&[Role::Read]),
        endpoints::stats
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/waiters", json::<api::CreatedWaiter>())
            .named(Waiters, "createWaiter", "Create a waiter")
            .open_to(&[Role::Run])
            .body::<WaiterRequest>()
            .may_refuse(),
        waiters::create
    ),
    (
        Route::new("POST", "/groups", json::<api::CreatedWaiter>())
            .named(Waiters, "createGroup", "Create a waiter that waits for other waiters")
            .description("Its id works on every `/waiters/{waiter}` route.")
            .open_to(&[Role::Run])
            .body::<GroupRequest>()
            .may_refuse(),
        groups::create
    ),
    (
        Route::new("GET", "/endpoints/{endpoint}/waiters", json::<api::Page<api::WaiterSummary>>())
            .named(Waiters, "listWaiters", "List an endpoint's waiters, newest first")
            .open_to(&[Role::Read])
            .query(&[TENANT, STATUS, TAG, SIZE, AFTER, BEFORE]),
        waiters::list
    ),
    (
        Route::new("GET", "/waiters", json::<api::Page<api::WaiterSummary>>())
            .named(Waiters, "listAllWaiters", "List the waiters of all endpoints, newest first")
            .open_to(&[Role::Read])
            .query(&[ENDPOINT, TENANT, STATUS, TAG, SIZE, AFTER, BEFORE]),
        waiters::list_all
    ),
    (
        Route::new("GET", "/waiters/{waiter}", json::<api::Waiter>())
            .named(Waiters, "getWaiter", "Read a waiter and its result")
            .open_to(&[Role::Read, Role::Run])
            .query(&[WAIT, ENDED, PEEK]),
        waiters::get
    ),
    (
        Route::new("GET", "/waiters/{waiter}/events", json::<api::StreamPage>())
            .named(Waiters, "listStreamEvents", "Read a stream's events, in order")
            .description(
                "Repeat with the last `n` as `after`, until `status` is not `waiting` and \
                 `hasMore` is false."
            )
            .open_to(&[Role::Read, Role::Run])
            .query(&[AFTER_EVENT, WAIT_FOR_EVENT, PEEK]),
        waiters::events
    ),
    (
        Route::new("DELETE", "/waiters/{waiter}", json::<api::Erased>())
            .named(Waiters, "eraseWaiter", "Erase a settled waiter")
            .may_refuse(),
        waiters::erase
    ),
    (
        Route::new("POST", "/waiters/{waiter}/wait", json::<api::Waiter>())
            .named(Waiters, "attachTarget", "Attach a target")
            .description(
                "The target is called when the waiter settles, or now if it has. A waiter \
                 takes 10 targets."
            )
            .open_to(&[Role::Run])
            .query(&[WAIT])
            .body::<AttachRequest>()
            .may_refuse(),
        waiters::attach
    ),
    (
        Route::new("POST", "/waiters/{waiter}/cancel", json::<api::Cancellation>())
            .named(Waiters, "cancelWaiter", "Cancel a waiter")
            .open_to(&[Role::Run]),
        waiters::cancel
    ),
    (
        Route::new("GET", "/waiters/{waiter}/explain", json::<api::Explanation>())
            .named(Waiters, "explainWaiter", "Say why a waiter has not resumed")
            .description(
                "It searches the stored deliveries for the waiter's values. While the answer has \
                 `pagination.next`, repeat the request with that as `page[after]`. Each answer \
                 replaces the last."
            )
            .query(&[AFTER])
            .open_to(&[Role::Read]),
        explain::explain
    ),
    (
        Route::new("POST", "/waiters/{waiter}/resolve", json::<api::Waiter>())
            .named(Waiters, "resolveWaiter", "Resume a live waiter by hand")
            .description(
                "Its match and filter are not checked, and no subscriber is called. A repeat \
                 succeeds. Any other waiter that has ended gets `too_late`."
            )
            .body::<ResolveRequest>()
            .may_refuse(),
        repairs::resolve
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/rematch", json::<api::Rematched>())
            .named(
                Waiters,
                "rematchWaiters",
                "Mend paths, and resume waiters whose event is stored"
            )
            .description(
                "No subscriber is called. While the answer has `pagination.next`, repeat the \
                 request with that as `page[after]`."
            )
            .query(&[AFTER])
            .body::<RematchRequest>()
            .may_refuse(),
        repairs::rematch
    ),
    (
        Route::new("POST", "/endpoints/{endpoint}/waiters/cancel", json::<api::CancelledWaiters>())
            .named(Waiters, "cancelWaiters", "Cancel the live waiters that have a tag")
            .description("It is paged as a rematch is.")
            .query(&[AFTER])
            .body::<CancelWaitersRequest>(),
        repairs::cancel
    ),
    (
        Route::new("POST", "/waiters/{waiter}/redeliver", json::<api::Redelivered>()).named(
            Callbacks,
            "redeliverWaiter",
            "Send a waiter's callbacks again, whatever their status"
        ),
        callbacks::redeliver_waiter
    ),
    (
        Route::new("GET", "/deliveries", json::<api::Page<api::DeliverySummary>>())
            .named(Deliveries, "listDeliveries", "List deliveries, newest first")
            .open_to(&[Role::Read])
            .query(&[ENDPOINT, TENANT, STATUS, WHERE, PERIOD, FROM, TO, SIZE, AFTER, BEFORE]),
        deliveries::list
    ),
    (
        Route::new("GET", "/deliveries/{delivery}", json::<api::Delivery>())
            .named(Deliveries, "getDelivery", "Read a delivery and where it went")
            .open_to(&[Role::Read]),
        deliveries::get
    ),
    (
        Route::new("DELETE", "/deliveries/{delivery}", json::<api::ErasedDelivery>())
            .named(Deliveries, "eraseDelivery", "Erase a delivery, keeping only its dedupe key")
            .description("An original and its replays go together, whichever is named.")
            .query(&[CANCEL_CALLBACKS])
            .may_refuse(),
        deliveries::erase
    ),
    (
        Route::new("GET", "/deliveries/{delivery}/erasure", json::<api::ErasurePreview>())
            .named(Deliveries, "previewErasure", "Say what erasing a delivery would do")
            .open_to(&[Role::Read]),
        deliveries::preview_erasure
    ),
    (
        Route::new("GET", "/search", json::<api::Page<api::SearchHit>>())
            .named(Service, "search", "Find waiters and deliveries by a text, newest first")
            .description("A page may be empty and still have a `pagination.next`.")
            .open_to(&[Role::Read])
            .query(&[TEXT, ENDPOINT, TENANT, SIZE, AFTER, BEFORE]),
        search::search
    ),
    (
        Route::new("POST", "/erasures", json::<api::Erasure>())
            .named(Service, "eraseMatching", "Erase every delivery and waiter that holds a value")
            .description(
                "While the answer has `pagination.next`, repeat the request with that as \
                 `page[after]`, and add up the counts."
            )
            .query(&[AFTER])
            .body::<ErasureRequest>(),
        erasures::erase
    ),
    (
        Route::new("POST", "/deliveries/{delivery}/replay", json::<api::Replay>())
            .named(Deliveries, "replayDelivery", "Send a delivery to subscribers again")
            .description(
                "Makes a new delivery. It never resumes a waiter, and is refused while the event \
                 is still being retried for one of those subscribers."
            )
            .query(&[TARGET_ID])
            .may_refuse(),
        deliveries::replay
    ),
    (
        Route::new("POST", "/deliveries/{delivery}/redeliver", json::<api::Redelivered>())
            .named(Deliveries, "redeliverDelivery", "Send a delivery's unaccepted callbacks now")
            .description("They keep their ids. It is paged as a redelivery by filter is.")
            .query(&[AFTER]),
        callbacks::redeliver_delivery
    ),
    (
        Route::new("GET", "/callbacks", json::<api::Page<api::Callback>>())
            .named(Callbacks, "listCallbacks", "List callbacks, newest first")
            .open_to(&[Role::Read])
            .query(&[ENDPOINT, TENANT, STATUS, DESTINATION, SIZE, AFTER, BEFORE]),
        callbacks::list
    ),
    (
        Route::new("POST", "/callbacks/redeliver", json::<api::Redelivered>())
            .named(Callbacks, "redeliverCallbacks", "Send failed and pending callbacks now")
            .description(
                "Takes its filters in the query or in the body. While the answer has \
                 `pagination.next`, repeat the request with that as `page[after]`."
            )
            .query(&[ENDPOINT, TENANT, STATUS, DESTINATION, DRY_RUN, AFTER])
            .body::<RedeliverRequest>(),
        callbacks::redeliver
    ),
    (
        Route::new("POST", "/callbacks/cancel", json::<api::CancelledCallbacks>())
            .named(Callbacks, "cancelCallbacks", "Call off failed and pending callbacks")
            .description("Takes the filters of a redelivery, and is paged in the same way.")
            .query(&[ENDPOINT, TENANT, STATUS, DESTINATION, DRY_RUN, AFTER])
            .body::<RedeliverRequest>(),
        callbacks::cancel
    ),
    (
        Route::new("GET", "/orchestrators", json::<api::OrchestratorList>()).named(
            Callbacks,
            "listOrchestrators",
            "List the entries of ORCHESTRATORS"
        ),
        orchestrators::list
    ),
    (
        Route::new("POST", "/orchestrators/{orchestrator}/probe", json::<api::Probe>())
            .named(Callbacks, "probeOrchestrator", "Check that a named engine can be reached")
            .description(
                "Calls it once as a callback would, for a run that does not exist. An `http` \
                 engine gets a signed `waiter.cancelled` with `\"probe\": true`, a made-up \
                 `waiterId` and an empty list of `waiters`, and should answer 2xx."
            ),
        orchestrators::probe
    ),
    (
        Route::new("POST", "/keys", json::<api::CreatedKey>())
            .named(Keys, "createKey", "Make a key")
            .description("The key is in this answer alone. Only its hash is stored.")
            .body::<KeyRequest>(),
        keys::create
    ),
    (
        Route::new("GET", "/keys", json::<api::Page<api::Key>>())
            .named(Keys, "listKeys", "List keys, newest first")
            .query(&[KEYS_SIZE, AFTER]),
        keys::list
    ),
    (
        Route::new("DELETE", "/keys/{key}", json::<api::DeletedKey>())
            .named(Keys, "deleteKey", "Delete a key")
            .description("It stops working within 10 seconds, in requests that are held too."),
        keys::delete
    ),
    (
        Route::new("GET", "/keys/current", json::<api::Caller>())
            .named(Keys, "getCurrentKey", "Read the calling key's name, role and scope")
            .open_to(&[Role::Read, Role::Run]),
        keys::current
    ),
    (
        Route::new("POST", "/keys/reseal", json::<api::Resealed>())
            .named(Service, "reseal", "Seal stored secrets with the current master key")
            .description(
                "Repeat with `page[after]` set to `pagination.next` until `done`. While any \
                 endpoint still has the old key, the answer is 503."
            )
            .query(&[reseal::KEY, AFTER]),
        reseal::reseal
    ),
    (
        Route::new("GET", "/metrics", Answer::Metrics)
            .named(Service, "getApiMetrics", "The same as /metrics")
            .open_to(&[Role::Read])
            .query(&[ENDPOINT, TENANT]),
        metrics::get
    ),
    (
        Route::new("GET", "/openapi.json", json::<serde_json::Map<String, serde_json::Value>>())
            .named(Service, "getApiDescription", "The same as /openapi.json, behind the key")
            .open_to(&[Role::Read]),
        description::get
    ),
];
