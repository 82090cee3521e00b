//! Every answer of the API, and the body of a callback.
//!
//! These types are the one definition of the wire format. The OpenAPI file and the client's types
//! are generated from them, so their doc comments are written for the API's users. Fields are sent
//! in the order in which they are declared.

mod alerts;
mod approvals;
mod callbacks;
mod deliveries;
mod endpoints;
mod explain;
mod groups;
mod keys;
mod orchestrators;
mod overview;
mod paging;
mod repairs;
mod results;
#[cfg(not(target_arch = "wasm32"))]
pub mod schema;
mod search;
mod service;
mod stats;
mod streams;
mod values;
mod waiters;

pub use self::alerts::*;
pub use self::approvals::*;
pub use self::callbacks::*;
pub use self::deliveries::*;
pub use self::endpoints::*;
pub use self::explain::*;
pub use self::groups::*;
pub use self::keys::*;
pub use self::orchestrators::*;
pub use self::overview::*;
pub use self::paging::*;
pub use self::repairs::*;
pub use self::results::*;
pub use self::search::*;
pub use self::service::*;
pub use self::stats::*;
pub use self::streams::*;
pub use self::values::*;
pub use self::waiters::*;
